// Turns API objects into facts, by the descriptors of their kinds.
import type { Envelope, Fact, ReportFact } from '../../schemas/fact.js';
import { newest, type Observation } from '../../schemas/fact-base.js';
import type { StatusError } from '../../schemas/kinds/descriptor.js';
import { type Event, firstOccurrenceAt, lastOccurrenceAt } from '../../schemas/kinds/event.js';
import {
  descriptorOf,
  KINDS,
  type KubernetesObject,
  type StatefulObject,
} from '../../schemas/kinds/index.js';
import { classifyDriverError } from '../diagnosis/error-class.js';
import { eventMessageFacts, messageReports, report } from './reports.js';

/** The object's own fact, then a Report for each error in its status. An Event has no fact of its own. */
export function objectFacts(object: KubernetesObject, observation: Observation): Fact[] {
  const { envelope, deleted } = observation;
  // A DELETED Event has only expired.
  if (object.kind === 'Event') return deleted ? [] : eventFacts(object, envelope);
  const descriptor = descriptorOf(object);
  const fact = descriptor.toFact(object, observation);
  const errors = deleted ? [] : descriptor.statusErrors(object, fact);
  if (errors.length === 0) return [fact];
  return [fact, ...errors.flatMap((error) => statusReports(object, error, envelope))];
}

/** The newest timestamp in the object that had passed when it was written. */
export function newestPastAt(object: KubernetesObject): number | undefined {
  return newest(
    object.kind === 'Event'
      ? KINDS.Event.pastTimes(object)
      : descriptorOf(object).pastTimes(object),
  );
}

function statusReports(
  { kind, metadata }: StatefulObject,
  error: StatusError,
  envelope: Envelope,
): ReportFact[] {
  const { text, firstAt } = error;
  if ('reason' in error) {
    const message = { about: kind, reason: error.reason, text };
    return messageReports(message, metadata, { envelope, via: 'status', firstAt }) ?? [];
  }
  const { step, lastAt, problem, volume, snapshot, node, driverCall } = error;
  const nodeIds = driverCall?.nodeNames.filter((id): id is string => !!id && id !== node);
  const cause = driverCall && classifyDriverError({ step, message: text }, driverCall.nodeNames);
  return [
    report(
      { envelope, via: 'status', firstAt, lastAt },
      { step, outcome: 'failed', text },
      { node, nodeIds, volume, snapshot, problem, ...cause },
    ),
  ];
}

function eventFacts(event: Event, envelope: Envelope): Fact[] {
  const { kind, name, namespace, uid } = event.involvedObject ?? event.regarding ?? {};
  if (!kind || !(name || uid)) return [];
  const source = event.source ?? event.deprecatedSource;
  const emitter = source?.component || event.reportingComponent || event.reportingController;
  return eventMessageFacts(
    { about: kind, reason: event.reason, text: event.message ?? event.note ?? '' },
    // An older collector leaves the type out.
    event.type ? event.type === 'Warning' : /Fail|Error/.test(event.reason ?? ''),
    { name, uid, namespace: namespace || event.metadata?.namespace },
    {
      envelope,
      via: 'event',
      firstAt: firstOccurrenceAt(event),
      lastAt: lastOccurrenceAt(event),
      count: event.series?.count || event.count || event.deprecatedCount || undefined,
      // Any other emitter's host is where that controller runs, not where the volume is.
      node: emitter === 'kubelet' ? source?.host || event.reportingInstance : undefined,
    },
  );
}
