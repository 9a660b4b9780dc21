// The events that the charts are sent.
import type { StateValue } from 'xstate';
import type { Attachment, Detach, Mount, Snapshot, Volume } from './actual-state.js';
import type { Progress } from './timeout.js';

export const CLUSTER_EVENTS = [
  'cluster.podChanged',
  'cluster.claimChanged',
  'cluster.persistentVolumeChanged',
  'cluster.volumeAttachmentChanged',
  'cluster.nodeChanged',
  'cluster.storageClassChanged',
  'cluster.csiDriverChanged',
  'cluster.snapshotChanged',
  'cluster.attributesClassChanged',
  /** A Kubernetes Event or a log line says how an operation went. */
  'cluster.operationReported',
  'cluster.failureRepeated',
  /** Two half-known volumes have turned out to be one. */
  'cluster.namesLinked',
  /** A source has come, come back or listed, so its silence proves more or less than before. */
  'cluster.sourceChanged',
  'cluster.timePassed',
  /** A pod or an attachment of the volume has been gone for long enough to be dropped. */
  'cluster.garbageCollected',
  /** A finite input has ended, so waits that look wrong end as suspected. */
  'cluster.inputEnded',
] as const;
export type ClusterEventType = (typeof CLUSTER_EVENTS)[number];

/**
 * Named for the last change in one second of event time. It carries a level, not an edge: the
 * subject as it stands after all the changes of that second.
 */
export interface ClusterEvent<Subject> {
  type: ClusterEventType;
  subject: Subject;
  /** The start of that second. */
  now: number;
  /** When the change was observed, if not `now`. */
  changedAt?: number;
  /** The change was not seen as it happened: it comes from a list, a snapshot or a backlog. */
  isHistory?: boolean;
  /** No timeout ends before this, since the rest of a list or backlog may still clear it. */
  holdUntil?: number;
  /** The input ends in the present, so waits that stand like this are in progress, not suspect. */
  inProgress?: readonly Progress[];
}

/** The steps of a detach, whose order matters even within a second. Each is sent as it comes. */
export type DetachEvent =
  /** `at` is missing if it happened between two lists, at an unknown time. */
  | { type: 'volumeAttachment.detachBegan' | 'volumesAttached.removed'; at?: number }
  | { type: 'volumeAttachment.restored' | 'volumesInUse.added' }
  | { type: 'volumesAttached.added'; at: number; removedAt?: number; isInUse: boolean }
  | { type: 'detach.forced'; report: NonNullable<Detach['forced']>; wasTriedBefore: boolean }
  | { type: 'attach.succeeded'; at: number }
  /** Another attachment, with this detach, has turned out to be this one. */
  | { type: 'attachment.merged'; detach: Detach };

/** One event for one chart instance. */
export type ChartEvent = {
  /** The same for as long as the instance's state goes on, even if its volume is merged with another. */
  id: number;
  cluster: string;
  /** Where the monitor's own instance is at the end of the event's second. */
  state: StateValue;
} & (
  | { chart: 'volume'; event: ClusterEvent<Volume> }
  | { chart: 'attachment'; event: ClusterEvent<Attachment> | DetachEvent }
  | { chart: 'mount'; event: ClusterEvent<Mount> }
  | { chart: 'snapshot'; event: ClusterEvent<Snapshot> }
);

export interface ChartListener {
  onEvent(event: ChartEvent): void;
  /** The instance is gone, and gets no more events. */
  onEnd?(id: number): void;
}
