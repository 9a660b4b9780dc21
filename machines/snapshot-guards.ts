// The guards and timeouts that snapshot.ts names. Objects outrank reports.
import { HOUR_MS } from '../schemas/duration.js';
import type { SnapshotContentFact, SnapshotFact } from '../schemas/fact.js';
import type { Failure, Snapshot } from './actual-state.js';
import type { Condition } from './chart.js';
import {
  earliest,
  exists,
  isSnapshot,
  matters,
  repeatedUntil,
  unansweredUntil,
  unchangedUntil,
} from './evidence.js';
import type { Timeout } from './timeout.js';

/** A cloud copies a large disk for this long after the cut, and says nothing meanwhile. */
const UPLOAD_MS = HOUR_MS;

type SnapshotObject = SnapshotFact | SnapshotContentFact;

/** Only the VolumeSnapshot's status lets a restore begin. The content stands in where it is unseen. */
const objectOf = ({ object, content }: Snapshot): SnapshotObject | undefined => object ?? content;

const terminatingObject = ({ object, content }: Snapshot): SnapshotObject | undefined =>
  [object, content].find((each) => exists(each) && each.deletingAt !== undefined);

export function isBeingDeleted(snapshot: Snapshot): boolean {
  if (terminatingObject(snapshot)) return true;
  const isUnseen = !objectOf(snapshot) && !snapshot.objectAbsent;
  return isUnseen && snapshot.operations.snapshotDelete?.failure !== undefined;
}

export const isCut = (snapshot: Snapshot): boolean =>
  objectOf(snapshot)
    ? !!(snapshot.object?.isCut ?? snapshot.content?.isCut)
    : snapshot.operations.snapshot?.idleAt !== undefined;

/** `status.error` outlives its fault, but the cut has cleared the failures from before it. */
const createFailure = ({ operations }: Snapshot): Failure | undefined =>
  operations.snapshot?.failure;

export const snapshotFailure = (snapshot: Snapshot): Failure | undefined =>
  isBeingDeleted(snapshot) ? snapshot.operations.snapshotDelete?.failure : createFailure(snapshot);

export const snapshotGuards = {
  snapshotIsBeingDeleted: isBeingDeleted,
  snapshotIsGone: (snapshot) => snapshot.objectAbsent || objectOf(snapshot)?.deleted === true,
  snapshotIsReady: (snapshot) => {
    const object = objectOf(snapshot);
    const { succeededAt, failure } = snapshot.operations.snapshot ?? {};
    return object ? object.isReady === true : succeededAt !== undefined && !failure;
  },
  snapshotIsCut: isCut,
  snapshotIsRequested: (snapshot) => {
    const { started, failure } = snapshot.operations.snapshot ?? {};
    return (objectOf(snapshot) ?? started ?? failure) !== undefined;
  },
  noSnapshotIsKnown: () => true,
} satisfies Record<string, Condition<Snapshot>>;

const timeoutMs = ({ volume }: Snapshot): number => volume.timeoutsMs['snapshot-stalled'];
const hasFault = (snapshot: Snapshot): boolean => matters(snapshotFailure(snapshot));
const operation = { name: 'snapshot', hasFault } as const;

/** Deleting a snapshot leaves no Event, so Events' silence counts only after a failure. */
const notReadyUntil = (snapshot: Snapshot): number =>
  Math.max(
    unchangedUntil(snapshot.volume.clock, objectOf(snapshot)),
    unansweredUntil(snapshot.volume.clock, createFailure(snapshot)),
  );

export const snapshotTimeouts = {
  cutTimeout: {
    beganAt: (snapshot) => {
      const { started, failure } = snapshot.operations.snapshot ?? {};
      return objectOf(snapshot)?.createdAt ?? earliest(started?.firstAt, failure?.firstAt);
    },
    endsAt: (snapshot, since) => since + timeoutMs(snapshot),
    provenUntil: notReadyUntil,
    isSuspect: (snapshot) => {
      const { started } = snapshot.operations.snapshot ?? {};
      const isLongUnanswered =
        !!started &&
        unansweredUntil(snapshot.volume.clock, started) >= started.firstAt + timeoutMs(snapshot);
      return hasFault(snapshot) || isSnapshot(objectOf(snapshot)) || isLongUnanswered;
    },
    operation,
  },
  readyTimeout: {
    beganAt: (snapshot) =>
      snapshot.object?.cutAt ??
      objectOf(snapshot)?.createdAt ??
      snapshot.operations.snapshot?.idleAt,
    endsAt: (snapshot, since) => {
      const quietEndsAt = since + Math.max(UPLOAD_MS, timeoutMs(snapshot));
      const failure = createFailure(snapshot);
      if (!failure || !matters(failure)) return quietEndsAt;
      return Math.min(quietEndsAt, Math.max(since, failure.firstAt) + timeoutMs(snapshot));
    },
    provenUntil: notReadyUntil,
    isSuspect: hasFault,
    operation,
  },
  snapshotDeleteTimeout: {
    beganAt: (snapshot) =>
      terminatingObject(snapshot)?.deletingAt ?? snapshotFailure(snapshot)?.firstAt,
    endsAt: (snapshot, since) => since + timeoutMs(snapshot),
    provenUntil: (snapshot) =>
      Math.max(
        unchangedUntil(snapshot.volume.clock, terminatingObject(snapshot)),
        repeatedUntil(snapshotFailure(snapshot)),
      ),
    isSuspect: (snapshot) => hasFault(snapshot) || isSnapshot(terminatingObject(snapshot)),
    operation,
  },
} satisfies Record<string, Timeout<Snapshot>>;
