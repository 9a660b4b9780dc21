// The waits in a current list of a cluster that are no finding yet.
import { type Operation, type Progress, progressOf, type Timeout } from '../../machines/timeout.js';
import type { MonitorConfig } from '../../schemas/config.js';
import type { Cache } from './cache/cache.js';
import { timeText } from './cache/open-findings.js';
import type { Instance, VolumeRecord } from './cache/records.js';
import { isSameJson } from './same-json.js';
import { claimOf, instancesOf, namesOf, placeOf } from './subjects.js';

/** An entry of `inProgress` in the JSON of `check --kube`. */
export interface InProgress {
  operation: Operation<unknown>['name'];
  volume: string | null;
  claim: string | null;
  node: string | null;
  pod: string | null;
  since: string | null;
}

export interface Underway {
  shown: InProgress;
  /** Names the volume from one list to the next. */
  key: string;
  isUndated: boolean;
}

const keyOf = (volume: VolumeRecord): string => claimOf(volume) ?? namesOf(volume)[0] ?? '';

/** A wait of unknown age is given the benefit of the doubt in one list, and not in the next. */
export function countsAsProgress(
  { currentList }: MonitorConfig,
  volume: VolumeRecord,
): Progress[] | undefined {
  if (!currentList) return undefined;
  return currentList.lingering.has(keyOf(volume))
    ? ['withinTimeout']
    : ['withinTimeout', 'undated'];
}

function operationsOn(cache: Cache, volume: VolumeRecord): Underway[] {
  const found: Underway[] = [];
  for (const instance of instancesOf(volume)) {
    for (const { delay } of instance.timers ?? []) {
      const timeout = cache.runners[instance.chart].chart.delays.get(delay)
        ?.timeout as Timeout<Instance>;
      const progress = progressOf(timeout, instance, cache.now);
      const isUndated = progress === 'undated';
      if (!timeout.operation || !progress || (isUndated && !timeout.isSuspect?.(instance)))
        continue;
      const beganAt = timeout.beganAt?.(instance);
      const { node = null, pod = null } = placeOf(instance);
      const shown = {
        operation: timeout.operation.name,
        volume: namesOf(volume)[0] ?? null,
        claim: claimOf(volume) ?? null,
        node,
        pod,
        since: beganAt === undefined ? null : timeText(beganAt),
      };
      // Two regions of one chart can wait for the same detach.
      if (!found.some((each) => isSameJson(each.shown, shown)))
        found.push({ shown, key: keyOf(volume), isUndated });
    }
  }
  return found;
}

/** Takes a fleet that has reconciled its whole input. */
export const operationsInProgress = (fleet: { caches(): Cache[] }): Underway[] =>
  fleet
    .caches()
    .flatMap((cache) =>
      [...cache.tables.volumes.values()]
        .filter(({ namespace = '' }) => !cache.config.ignore.namespaces.includes(namespace))
        .flatMap((volume) => operationsOn(cache, volume)),
    );
