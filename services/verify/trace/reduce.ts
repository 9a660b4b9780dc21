// Reduces a recording of one volume to the model's vocabulary.

import { z } from 'zod';
import { type Cluster, emptyCluster, type Profile } from '../../../machines/model/cluster.js';
import { type ApiObject, objectsOf } from '../../../machines/model/objects.js';
import { boundCluster } from '../../../machines/model/protocol.js';
import type { Message } from '../../../machines/model/step.js';
import { SECOND_MS } from '../../../schemas/duration.js';
import { isObjectKind } from '../../../schemas/kinds/index.js';
import { timestampSchema } from '../../../schemas/kubernetes.js';
import { watchRecordSchema } from '../../../schemas/watch-record.js';
import { allOf, type Observation, placesOf, profileOf, requireOneVolume } from './bounds.js';
import { changesOf, ECHOES, type Watch } from './changes.js';
import { EventReader, type Heard } from './events.js';
import { ObjectReader } from './objects.js';
import { ECHO_SKEW_MS, SKEW_MS } from './timing.js';

/** A change or an Event, which a run must make between `fromMs` and `atMs`. */
export interface Evidence extends Pick<Observation, 'record' | 'atMs'> {
  fromMs: number;
  text: string;
}

export interface Trace {
  profile: Profile;
  first: Cluster;
  /** Each in its own order. Only their times order one against another. */
  watches: ReadonlyMap<Watch, Evidence[]>;
  events: (Evidence & Heard)[][];
  /** Whether the Events leave room for a run to say this. */
  allows(message: Message): boolean;
  /** The longest grace period that a pod is deleted with. */
  graceMs: number;
  /** The time of every record, since the first. */
  timesMs: number[];
}

/** A kind that volstate does not read still tells the time. */
const otherKindSchema = z
  .object({
    observedAt: timestampSchema,
    object: z.object({ kind: z.string().refine((kind) => !isObjectKind(kind)) }),
  })
  .transform(({ observedAt }) => ({ observedAt, type: 'HEARTBEAT' as const }));
const recordSchema = z.union([watchRecordSchema, otherKindSchema]);

function parse(records: readonly unknown[]): { observations: Observation[]; timesMs: number[] } {
  const [observations, timesMs]: [Observation[], number[]] = [[], []];
  let startAt: number | undefined;
  for (const [place, value] of records.entries()) {
    const record = place + 1;
    const { data } = recordSchema.safeParse(value);
    if (!data?.observedAt) throw new Error(`record ${record} is not a watch record with a time`);
    startAt ??= data.observedAt;
    const atMs = data.observedAt - startAt;
    timesMs.push(atMs);
    if (data.type === 'ADDED' || data.type === 'MODIFIED' || data.type === 'DELETED')
      observations.push({ record, atMs, isDeleted: data.type === 'DELETED', object: data.object });
  }
  return { observations, timesMs };
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  lists.set(key, [...(lists.get(key) ?? []), item]);
}

/** Throws `OutsideBounds` when the model cannot hold the recording. */
export function reduce(records: readonly unknown[]): Trace {
  const { observations, timesMs } = parse(records);
  requireOneVolume(observations);
  const [profile, places] = [profileOf(observations), placesOf(observations)];
  const isBound = allOf(observations, 'PersistentVolumeClaim')[0]?.status?.phase === 'Bound';
  const first = isBound ? boundCluster() : emptyCluster();
  const [objectReader, eventReader] = [new ObjectReader(places), new EventReader(places)];
  const known: Record<string, ApiObject | undefined> = {
    ...objectsOf({ cluster: first, profile }),
  };
  const watches = new Map<Watch, Evidence[]>();
  for (const observation of observations) {
    const { record, atMs } = observation;
    eventReader.read(observation);
    const { key = '', states = [] } = objectReader.read(observation) ?? {};
    for (const state of states) {
      for (const { watch, text } of changesOf(key, known[key], state)) {
        const fromMs = atMs - (ECHOES.includes(watch) ? ECHO_SKEW_MS : SKEW_MS);
        append(watches, watch, { record, atMs, fromMs, text });
      }
      known[key] = state;
    }
  }
  const events = new Map<string, (Evidence & Heard)[]>();
  for (const heard of eventReader.heard)
    append(events, heard.sayings.join(), { ...heard, fromMs: heard.atMs - ECHO_SKEW_MS });
  const graceSeconds = allOf(observations, 'Pod').map(
    ({ metadata }) => metadata.deletionGracePeriodSeconds ?? 0,
  );
  return {
    profile,
    first,
    watches,
    events: [...events.values()],
    allows: (message) => eventReader.allows(message),
    graceMs: Math.max(0, ...graceSeconds) * SECOND_MS,
    timesMs,
  };
}
