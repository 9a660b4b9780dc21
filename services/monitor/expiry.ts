// Live only: lets go of reports whose end no source would ever show.
import { ALWAYS, isWatched } from '../../machines/evidence.js';
import type { Failure, Reported, TrailName, Trails } from '../../machines/knowledge.js';
import { isPastMounts } from '../../machines/pod-state.js';
import { DAY_MS } from '../../schemas/duration.js';
import type { VolumeRecord } from './records.js';
import type { ClusterState } from './state.js';

/** An Event would show the recovery, but nothing would show that the pod or claim was deleted. */
const UNWATCHED_SUBJECT_MS = DAY_MS;

export interface Lapse {
  expired: boolean;
  nextAt: number;
}

export const NO_LAPSE: Lapse = { expired: false, nextAt: ALWAYS };

export function expireReports(state: ClusterState, volume: VolumeRecord, now: number): Lapse {
  if (!state.isLive) return NO_LAPSE;
  const lapse: Lapse = { expired: false, nextAt: ALWAYS };
  const { expiry } = state.config.time;

  const lapsesAt = (report: Reported | Failure, watched: boolean, endsUnseen: boolean): number => {
    const isSaidOnce = 'problem' in report && report.problem === 'multiAttach';
    if (endsUnseen || (report.via === 'log' && !isSaidOnce)) return report.lastAt + expiry;
    return watched
      ? ALWAYS
      : Math.max(report.lastAt, report.receivedAt ?? 0) + UNWATCHED_SUBJECT_MS;
  };
  const expire = (trails: Trails, watched: boolean, endsUnseen: TrailName[] = []): boolean => {
    let changed = false;
    for (const name in trails) {
      const trail = trails[name as TrailName];
      // That a pod is Terminating stays true however long ago it was said.
      if (!(trail?.failure || trail?.started) || name === 'remove') continue;
      for (const part of ['failure', 'started'] as const) {
        const report = trail[part];
        const at = report
          ? lapsesAt(report, watched, endsUnseen.includes(name as TrailName))
          : ALWAYS;
        if (at > now) lapse.nextAt = Math.min(lapse.nextAt, at);
        else [trail[part], changed] = [undefined, true];
      }
    }
    lapse.expired ||= changed;
    return changed;
  };

  const isVolumeWatched = [...volume.claims, ...volume.persistentVolumes].some(isWatched);
  expire(
    volume.trails,
    isVolumeWatched,
    volume.persistentVolumes.some(isWatched) ? [] : ['delete'],
  );
  const watchedNodes = new Set<string | undefined>();
  for (const mount of volume.mounts) {
    const pod = state.tables.pods.get(mount.podId);
    if (!pod) continue;
    const watched = isWatched(pod.object);
    if (watched) watchedNodes.add(pod.node);
    expire(mount.trails, watched, isPastMounts(pod) ? ['mount', 'wait'] : []);
    if (expire(pod.trails, watched)) state.tables.pods.put(pod);
  }
  for (const { trails, object, node } of volume.attachments) {
    expire(trails, isWatched(object) || watchedNodes.has(node));
  }
  return lapse;
}
