import type { Envelope, ReportFact } from '../../schemas/fact.js';
import type { Event } from '../../schemas/kubernetes.js';
import { newest } from './known.js';
import { messageReports } from './reports.js';

function firstOccurrenceAt(event: Event): number | null | undefined {
  return event.firstTimestamp ?? event.deprecatedFirstTimestamp ?? event.eventTime;
}

export function lastOccurrenceAt(event: Event): number | undefined {
  return (
    newest([
      event.series?.lastObservedTime,
      event.lastTimestamp,
      event.deprecatedLastTimestamp,
      firstOccurrenceAt(event),
    ]) ??
    event.metadata?.creationTimestamp ??
    undefined
  );
}

export function eventFacts(event: Event, envelope: Envelope): ReportFact[] {
  const { kind, name, namespace, uid } = event.involvedObject ?? event.regarding ?? {};
  if (!kind || !(name || uid)) return [];
  const source = event.source ?? event.deprecatedSource;
  const emitter = source?.component || event.reportingComponent || event.reportingController;
  return messageReports(
    { about: kind, reason: event.reason, text: event.message ?? event.note ?? '' },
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
