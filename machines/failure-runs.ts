// A volume's failures at one step, followed across the pods that try it in turn. No pod's own timer
// would end if a controller replaces each one sooner.
import type { VolumeRule } from '../schemas/rules.js';
import type { Failure, Mount, Volume } from './actual-state.js';
import { attachFailure, isHeldElsewhere, isLost, refusal } from './attachment-state.js';
import {
  ALWAYS,
  earliest,
  latest,
  matters,
  NEVER,
  RETRY_CAP_MS,
  unansweredUntil,
  unchangedUntil,
} from './evidence.js';
import {
  graceEndsAt,
  isPastMounts,
  mountsProvenAt,
  needsVolume,
  scheduledAt,
} from './pod-state.js';
import type { Timeout } from './timeout.js';

export type RunRule = Extract<
  VolumeRule,
  'mount-stalled' | 'attach-stalled' | 'attached-elsewhere'
>;

interface RunStep {
  /** The failures that this pod met, or that were left on its node. */
  failuresOf(mount: Mount): (Failure | undefined)[];
  /** The failure that keeps this pod waiting now. */
  blocking(mount: Mount): Failure | undefined;
  /** Whether the failure is this rule's. */
  counts(failure: Failure): boolean;
  /** What came before this is no part of the run. */
  restartedAt(volume: Volume): number | undefined;
}

const leftAt = ({ pod }: Mount): number => pod.object?.at ?? pod.seenAt;
const isPlain = ({ problem }: Failure): boolean => !problem || problem === 'transient';

const attachFailures = ({ attachment }: Mount): (Failure | undefined)[] => [
  attachment?.operations.attach?.failure,
  attachment?.operations.abandonedAttach?.failure,
];

const lastAttachAt = ({ attachments }: Volume): number | undefined =>
  latest(...attachments.map((each) => each.attachedAt));

const STEPS: Record<RunRule, RunStep> = {
  'mount-stalled': {
    failuresOf: ({ operations }) => [operations.mount?.failure],
    blocking: ({ operations }) => operations.mount?.failure,
    counts: isPlain,
    restartedAt: ({ mounts }) =>
      latest(
        ...mounts.map(({ pod, operations }) =>
          latest(pod.sandboxedAt ?? mountsProvenAt(pod), operations.mount?.succeededAt),
        ),
      ),
  },
  'attach-stalled': {
    failuresOf: attachFailures,
    blocking: ({ attachment }) => attachment && attachFailure(attachment),
    counts: isPlain,
    restartedAt: lastAttachAt,
  },
  'attached-elsewhere': {
    failuresOf: attachFailures,
    blocking: ({ attachment }) => attachment && refusal(attachment),
    counts: ({ problem }) => problem === 'multiAttach' || problem === 'inUseElsewhere',
    // The holder's grace period is not counted, but neither does it end a wait that is already too long.
    restartedAt: (volume) => {
      const isOverdue =
        volume.findings?.['attached-elsewhere'] && volume.attachments.some(isHeldElsewhere);
      const holders = isOverdue ? [] : volume.mounts.filter(({ pod }) => isPastMounts(pod));
      return latest(
        lastAttachAt(volume),
        ...holders.map((mount) => (needsVolume(mount) ? graceEndsAt(mount) : leftAt(mount))),
      );
    },
  },
};

export interface FailureRun {
  since: number;
  newest: Failure;
  /** The pods that have left, newest first, and those that wait now. */
  left: Mount[];
  waiting: Mount[];
}

export function failureRun(volume: Volume, rule: RunRule): FailureRun | undefined {
  if (volume.abandonedMounts.length === 0) return undefined;
  const { failuresOf, counts, restartedAt } = STEPS[rule];
  if (!volume.mounts.some((mount) => failuresOf(mount).some(Boolean)) || isLost(volume))
    return undefined;
  const gone = volume.abandonedMounts.filter((mount) => !needsVolume(mount));
  if (gone.length === 0) return undefined;
  const waiting = volume.mounts.filter(
    (mount) => mount.pod.node !== undefined && !isPastMounts(mount.pod) && needsVolume(mount),
  );
  // Each pod must have followed the one before it within a back-off.
  let from = earliest(...waiting.map(({ pod }) => scheduledAt(pod))) ?? volume.clock.now;
  const left: Mount[] = [];
  for (const mount of gone.sort((a, b) => leftAt(b) - leftAt(a) || b.id - a.id)) {
    if (leftAt(mount) + RETRY_CAP_MS < from) break;
    left.push(mount);
    from = Math.min(from, scheduledAt(mount.pod) ?? leftAt(mount));
  }
  const after = Math.max(from - RETRY_CAP_MS, restartedAt(volume) ?? NEVER);
  const failures = [...left, ...waiting]
    .flatMap(failuresOf)
    .filter(
      (each): each is Failure => !!each && each.lastAt > after && counts(each) && matters(each),
    );
  const since = Math.max(after, earliest(...failures.map(({ streakAt }) => streakAt)) ?? ALWAYS);
  const [last] = left;
  if (!last || since > leftAt(last)) return undefined;
  const newest = failures.reduce((a, b) => (b.lastAt > a.lastAt ? b : a));
  // Pods that have come and gone for two back-offs without this failure wait for something else.
  const hasMovedOn = (scheduledAt(last.pod) ?? NEVER) > newest.lastAt + 2 * RETRY_CAP_MS;
  return hasMovedOn ? undefined : { since, newest, left, waiting };
}

/** With no pod waiting, a run lasts for as long as another is likely to come. */
export function lapsesAt({ clock }: Volume, run: FailureRun | undefined): number {
  const [last, earlier] = run?.left ?? [];
  if (!run || !last) return NEVER;
  if (run.waiting.length > 0) return ALWAYS;
  if (earlier) return leftAt(last) + RETRY_CAP_MS;
  return last.pod.object?.workload ? leftAt(last) + clock.settleMs : NEVER;
}

export const failsAcrossPods =
  (rule: RunRule) =>
  (volume: Volume, now: number): boolean =>
    now < lapsesAt(volume, failureRun(volume, rule));

export const RUN_RULES = Object.keys(STEPS) as RunRule[];

/** The run goes on once a pod that waits now has failed too. Replacing the pod may have been the cure. */
function successor(run: FailureRun, rule: RunRule): { mount: Mount; failure: Failure } | undefined {
  const { blocking, counts } = STEPS[rule];
  for (const mount of run.waiting) {
    const failure = blocking(mount);
    if (failure && counts(failure) && failure.lastAt >= (scheduledAt(mount.pod) ?? NEVER))
      return { mount, failure };
  }
  return undefined;
}

/** The pod that is leaving now had already waited too long by itself, and its finding goes on. */
const isRaised = ({ left }: FailureRun, rule: RunRule): boolean =>
  left.some(
    (mount) =>
      leftAt(mount) >= mount.volume.clock.now &&
      (mount.findings?.[rule] ?? mount.attachment?.findings?.[rule]),
  );

export const acrossPods = (rule: RunRule): Timeout<Volume> => ({
  isEnteredLate: true,
  beganAt: (volume) => failureRun(volume, rule)?.since,
  endsAt: (volume, since) => {
    const run = failureRun(volume, rule);
    if (run && isRaised(run, rule)) return since;
    const { mount, failure } = (run && successor(run, rule)) ?? {};
    if (!mount || !failure) return ALWAYS;
    const failedAt = Math.max(failure.firstAt, scheduledAt(mount.pod) ?? NEVER);
    return Math.max(since + volume.timeoutsMs[rule], failedAt + volume.clock.settleMs);
  },
  provenUntil: (volume) => {
    const run = failureRun(volume, rule);
    if (run && isRaised(run, rule)) return ALWAYS;
    const { mount, failure } = (run && successor(run, rule)) ?? {};
    return Math.max(
      unchangedUntil(volume.clock, mount?.pod.object),
      unansweredUntil(volume.clock, failure),
    );
  },
});
