// The waits in a current list of a cluster that are no finding yet.
import { attachmentChart } from '../../machines/attachment.js';
import type { Chart, Operation } from '../../machines/chart.js';
import { mountChart } from '../../machines/mount.js';
import { podLabel } from '../../machines/rules/common.js';
import { type ChartState, delayOf, type Progress, progressOf } from '../../machines/step.js';
import { volumeChart } from '../../machines/volume.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { timeText } from './findings.js';
import type { Judged, Observer } from './observer.js';
import type { VolumeRecord } from './records.js';
import { isSameJson } from './same-json.js';
import { claimOf, namesOf } from './subjects.js';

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

const keyOf = (record: VolumeRecord): string => claimOf({ record }) ?? namesOf({ record })[0] ?? '';

/** A wait of unknown age is given the benefit of the doubt in one list, and not in the next. */
export function countsAsProgress(
  { currentList }: MonitorConfig,
  record: VolumeRecord,
): Progress[] | undefined {
  if (!currentList) return undefined;
  return currentList.lingering.has(keyOf(record))
    ? ['withinTimeout']
    : ['withinTimeout', 'undated'];
}

function operationsOn({ state, volume: record, views }: Judged): Underway[] {
  const found: Underway[] = [];
  const look = <Facts>(
    chart: Chart<Facts>,
    instance: object,
    facts: Facts,
    node?: string,
    pod?: string,
  ): void => {
    for (const timer of (instance as ChartState).timers ?? []) {
      const wait = chart.waits[delayOf(timer)];
      const progress = wait && progressOf(wait, facts, state.now);
      if (!wait?.operation || !progress) continue;
      const isUndated = progress === 'undated';
      if (isUndated && !wait.isSuspect?.(facts)) continue;
      const began = wait.began?.(facts);
      const shown = {
        operation: wait.operation.name,
        volume: namesOf({ record })[0] ?? null,
        claim: claimOf({ record }) ?? null,
        node: node ?? null,
        pod: pod ?? null,
        since: began === undefined ? null : timeText(began),
      };
      // Two regions of one chart can wait for the same detach.
      if (!found.some((each) => isSameJson(each.shown, shown)))
        found.push({ shown, key: keyOf(record), isUndated });
    }
  };
  const volume = views.volume(record);
  look(volumeChart, record, volume);
  for (const here of volume.attachments)
    look(attachmentChart, here.known, { volume, here }, here.nodeName);
  for (const mount of volume.mounts)
    look(mountChart, mount.known, views.mount(volume, mount), mount.pod.node, podLabel(mount.pod));
  return found;
}

/** Takes a fleet that has judged its whole input. */
export function operationsInProgress(fleet: { showAll(observer: Observer): void }): Underway[] {
  const found: Underway[] = [];
  fleet.showAll({
    judged(judged) {
      const { state, volume } = judged;
      if (!state.config.ignore.namespaces.includes(volume.namespace ?? ''))
        found.push(...operationsOn(judged));
    },
  });
  return found;
}
