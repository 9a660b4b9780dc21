import type { AnyTransitionDefinition } from 'xstate';
import type { Instance, VolumeRecord } from './records.js';
import type { ClusterState } from './state.js';
import type { Views } from './views.js';

/** A volume whose charts have just been stepped, and whose findings have been named. */
export interface Judged {
  state: ClusterState;
  volume: VolumeRecord;
  views: Views;
  /** A fact has touched it since it was last judged. */
  hadFacts: boolean;
  /** The transitions that each chart instance took, for those that took any. */
  taken: ReadonlyMap<Instance, AnyTransitionDefinition[]>;
}

/** Watches the monitor at work. It must change nothing. */
export interface Observer {
  /** The fact at `offset` in the log has changed what is known of the volume. */
  touched?(state: ClusterState, volume: VolumeRecord, offset: number): void;
  judged?(judged: Judged): void;
  merged?(state: ClusterState, from: VolumeRecord, into: VolumeRecord): void;
  forgot?(state: ClusterState, volume: VolumeRecord): void;
}
