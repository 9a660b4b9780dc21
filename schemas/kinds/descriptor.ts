// What volstate has to be told about a Kubernetes kind.
import type { z } from 'zod';
import type { Observation } from '../fact-base.js';
import type { Timestamp } from '../kubernetes.js';
import type { Problem, SnapshotRef, Step, VolumeRef } from '../report.js';

export interface Resource {
  /** Empty for the core group. */
  group: string;
  /** Other groups that serve the same objects. The collector does not ask them. */
  otherGroups?: readonly string[];
  version: string;
  /** Served in place of `version` by older clusters, newest first. */
  olderVersions?: readonly string[];
  /** A cluster may not serve it, and an older role does not grant it. */
  isOptional?: true;
  /** As the API's paths and RBAC name it. */
  plural: string;
  /** What kubectl takes besides the kind and the plural. */
  shortNames: readonly string[];
  namespaced: boolean;
  /** The collector lists from the lowest: the smallest collections come first. */
  listOrder: number;
}

export interface Kind<ApiObject> {
  resource: Resource;
  /** Only the fields that volstate reads. Parsing drops the rest, such as a pod's env and args. */
  schema: z.ZodType<ApiObject>;
  /** The object's timestamps that had passed when it was written. They date an undated record. */
  pastTimes(object: ApiObject): Timestamp[];
}

/** A kind whose objects have a state, which becomes a fact. That is every kind but Event. */
export interface StatefulKind<ApiObject, Fact> extends Kind<ApiObject> {
  /** Paths that together only this kind has: the items of a typed List do not state theirs. */
  distinctiveFields: readonly string[];
  factSchema: z.ZodType<Fact>;
  toFact(object: ApiObject, observation: Observation): Fact;
  /** What the status says has gone wrong. Ingest makes a Report of each. */
  statusErrors(object: ApiObject, fact: Fact): StatusError[];
  /** The state in a few phrases, of which the empty ones are left out. */
  text(fact: Fact, listing: Listing | undefined): (string | false | undefined)[];
}

/** A failure whose step is known from the field that holds it. */
interface FailedStep {
  step: Step;
  text: string;
  firstAt?: Timestamp;
  lastAt?: Timestamp;
  problem?: Problem;
  volume?: VolumeRef;
  snapshot?: SnapshotRef;
  node?: string;
  /** Set when the text is a driver's error, with the names of the node that the call was for. */
  driverCall?: { nodeNames: (string | null | undefined)[] };
}

/** A message that is read as an Event with this reason would be. */
interface StatusMessage {
  reason: string;
  text: string;
  firstAt: Timestamp;
}

export type StatusError = FailedStep | StatusMessage;

/** Whether a node lists one volume in `volumesInUse`, and in `volumesAttached`. */
export interface Listing {
  isInUse: boolean;
  isAttached: boolean;
}
