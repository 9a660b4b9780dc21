// Reduces a recording of one volume to the model's vocabulary.

import { isDeepStrictEqual } from 'node:util';
import type { Index, Pod as ModelPod, Profile } from '../../machines/model/cluster.js';
import type { MessageName } from '../../machines/model/messages.js';
import { type ApiObject, keyOf } from '../../machines/model/objects.js';
import type { KubernetesObject } from '../../schemas/kinds/index.js';
import type { Node } from '../../schemas/kinds/node.js';
import type { Claim } from '../../schemas/kinds/persistent-volume-claim.js';
import type { Pod } from '../../schemas/kinds/pod.js';
import type { Attachment } from '../../schemas/kinds/volume-attachment.js';
import { watchRecordSchema } from '../../schemas/watch-record.js';

/** What an object has become. It is missing once the object is gone. */
export interface Change {
  kind: ApiObject['kind'];
  key: string;
  object?: ApiObject;
}

export interface ObservedChange extends Change {
  /** Its place in the recording, from 1. */
  record: number;
  at: number;
}

export interface Trace {
  profile: Profile;
  changes: ObservedChange[];
}

interface Observation {
  record: number;
  at: number;
  isDeleted: boolean;
  object: KubernetesObject;
}

/** A field that is `undefined` counts as missing. */
export function isSameObject(a: ApiObject | undefined, b: ApiObject | undefined): boolean {
  const stated = (object: object = {}): object =>
    Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
  return isDeepStrictEqual(stated(a), stated(b));
}

function observationsOf(records: readonly unknown[]): Observation[] {
  return records.flatMap((value, place): Observation[] => {
    const record = place + 1;
    const { data } = watchRecordSchema.safeParse(value);
    if (!data?.observedAt) throw new Error(`record ${record} is not a watch record with a time`);
    if (data.type !== 'ADDED' && data.type !== 'MODIFIED' && data.type !== 'DELETED') return [];
    return [
      { record, at: data.observedAt, isDeleted: data.type === 'DELETED', object: data.object },
    ];
  });
}

type Of<Kind> = Extract<KubernetesObject, { kind: Kind }>;

function profileOf(objects: KubernetesObject[]): Profile {
  const all = <Kind>(kind: Kind): Of<Kind>[] =>
    objects.filter((object): object is Of<Kind> => object.kind === kind);
  const claims = all('PersistentVolumeClaim' as const);
  const claimCount = new Set(claims.map(({ metadata }) => metadata.uid)).size;
  if (claimCount !== 1)
    throw new Error(`the model has one claim, and the recording has ${claimCount}`);
  const claim = claims[0]?.spec;
  const source = all('PersistentVolume' as const)[0]?.spec;
  const driver = all('CSIDriver' as const).find(
    ({ metadata }) => metadata.name === source?.csi?.driver,
  );
  const storageClass = all('StorageClass' as const).find(
    ({ metadata }) => metadata.name === claim?.storageClassName,
  );
  const sharing = (['ReadWriteMany', 'ReadWriteOncePod'] as const).find((mode) =>
    claim?.accessModes?.includes(mode),
  );
  const attach = source && !source.csi ? 'inTree' : 'csi';
  return {
    name: 'recorded',
    access: sharing ?? 'ReadWriteOnce',
    attach: driver?.spec?.attachRequired === false ? 'none' : attach,
    waitsForConsumer: storageClass?.volumeBindingMode === 'WaitForFirstConsumer',
    grows: claims.some(
      ({ spec }) => spec?.resources?.requests?.storage !== claim?.resources?.requests?.storage,
    ),
  };
}

/** Numbers the names in the order of their first use. */
function indexer(
  noun: string,
  names: (string | null | undefined)[],
): (name: unknown) => Index | null {
  const used: unknown[] = [...new Set(names.filter(Boolean))];
  if (used.length > 2)
    throw new Error(`the model has two ${noun}, and the recording uses ${used.length}`);
  return (name) => (used.includes(name) ? (used.indexOf(name) as Index) : null);
}

function claimOf({ metadata, spec, status }: Claim, before?: ApiObject): ApiObject {
  const [requested, capacity] = [spec?.resources?.requests?.storage, status?.capacity?.storage];
  const waitsForNode = status?.conditions?.some(({ type }) => type === 'FileSystemResizePending');
  const wasResized = before?.kind === 'PersistentVolumeClaim' && before.resize !== 'none';
  const growing = waitsForNode ? 'node' : 'controller';
  const steady = wasResized ? 'done' : 'none';
  return {
    kind: 'PersistentVolumeClaim',
    phase: status?.phase === 'Bound' ? 'bound' : status?.phase === 'Lost' ? 'lost' : 'pending',
    deleting: Boolean(metadata.deletionTimestamp),
    nodeSelected: Boolean(metadata.annotations?.['volume.kubernetes.io/selected-node']),
    resize: capacity && capacity !== requested ? growing : steady,
  };
}

function podPhase({ spec, status }: Pod): ModelPod['phase'] {
  if (!spec?.nodeName) return 'pending';
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return 'stopped';
  if (status?.phase === 'Running') return 'running';
  const isPulling = status?.containerStatuses?.some(({ state }) =>
    state?.waiting?.reason?.includes('ImagePull'),
  );
  return isPulling ? 'pulling' : 'scheduled';
}

const COMPLAINTS: [RegExp, MessageName][] = [
  [/unbound immediate/, 'unboundClaim'],
  [/ReadWriteOncePod/, 'claimInUse'],
  [/node affinity/, 'zoneConflict'],
];

function podOf(
  pod: Pod,
  index: Index,
  node: Index | null,
  before?: ApiObject,
): ApiObject | undefined {
  // A grace period of zero is the first half of the write that removes the pod.
  if (pod.metadata.deletionGracePeriodSeconds === 0) return undefined;
  const phase = podPhase(pod);
  const complaint =
    pod.status?.conditions?.find(({ reason }) => reason === 'Unschedulable')?.message ?? '';
  return {
    kind: 'Pod',
    index,
    phase,
    node,
    deleting: Boolean(pod.metadata.deletionTimestamp),
    hasRun: phase === 'running' || (before?.kind === 'Pod' && before.hasRun),
    unschedulable: COMPLAINTS.find(([wording]) => wording.test(complaint))?.[1],
  };
}

function nodeOf({ spec, status }: Node, index: Index): Extract<ApiObject, { kind: 'Node' }> {
  return {
    kind: 'Node',
    index,
    ready: status?.conditions?.find(({ type }) => type === 'Ready')?.status === 'True',
    outOfService: Boolean(
      spec?.taints?.some(({ key }) => key === 'node.kubernetes.io/out-of-service'),
    ),
    inUse: Boolean(status?.volumesInUse?.length),
    listed: Boolean(status?.volumesAttached?.length),
  };
}

function attachmentOf(
  { metadata, status }: Attachment,
  index: Index,
  before?: ApiObject,
): ApiObject | undefined {
  const [attached, deleting] = [Boolean(status?.attached), Boolean(metadata.deletionTimestamp)];
  // The attacher clears `attached` and then its finalizer. To the model that is one step.
  if (deleting && !attached && (before?.kind !== 'VolumeAttachment' || before.attached))
    return undefined;
  const error = status?.detachError
    ? 'detachFailed'
    : status?.attachError
      ? 'attachFailed'
      : undefined;
  return { kind: 'VolumeAttachment', index, attached, deleting, error };
}

class Reducer {
  private readonly known = new Map<string, ApiObject | undefined>();
  private readonly podIndex: (uid: unknown) => Index | null;
  private readonly nodeIndex: (name: unknown) => Index | null;

  constructor(objects: KubernetesObject[]) {
    const pods = objects
      .filter((object) => object.kind === 'Pod')
      .filter(({ spec }) => spec?.volumes?.some((volume) => volume.persistentVolumeClaim));
    const attachments = objects.filter((object) => object.kind === 'VolumeAttachment');
    this.podIndex = indexer(
      'pods',
      pods.map(({ metadata }) => metadata.uid),
    );
    this.nodeIndex = indexer(
      'nodes',
      [...pods, ...attachments].map(({ spec }) => spec?.nodeName),
    );
  }

  /** Nothing, when the vocabulary does not see the change. */
  take({ record, at, isDeleted, object: real }: Observation): ObservedChange[] {
    const change = this.read(real);
    if (!change) return [];
    const object = isDeleted ? undefined : change.object;
    let before = this.known.get(change.key);
    if (object?.kind === 'Node' && !before) {
      // The model's nodes have joined the cluster before it starts.
      if (!object.ready) return [];
      before = { ...object, outOfService: false, inUse: false, listed: false };
    }
    this.known.set(change.key, object);
    return isSameObject(before, object) ? [] : [{ ...change, object, record, at }];
  }

  private read(real: KubernetesObject): Change | undefined {
    const { kind } = real;
    if (kind === 'PersistentVolumeClaim')
      return { kind, key: kind, object: claimOf(real, this.known.get(kind)) };
    if (kind === 'PersistentVolume') {
      const isReleased = real.status?.phase === 'Released' || real.status?.phase === 'Failed';
      return { kind, key: kind, object: { kind, phase: isReleased ? 'released' : 'bound' } };
    }
    if (kind !== 'Pod' && kind !== 'Node' && kind !== 'VolumeAttachment') return undefined;
    const index =
      kind === 'Pod'
        ? this.podIndex(real.metadata.uid)
        : this.nodeIndex(kind === 'Node' ? real.metadata.name : real.spec.nodeName);
    if (index === null) return undefined;
    const key = keyOf({ kind, index } as ApiObject);
    const before = this.known.get(key);
    if (kind === 'Pod')
      return { kind, key, object: podOf(real, index, this.nodeIndex(real.spec?.nodeName), before) };
    return {
      kind,
      key,
      object: kind === 'Node' ? nodeOf(real, index) : attachmentOf(real, index, before),
    };
  }
}

/** Throws when the recording is not of one claim, with at most two pods on two nodes. */
export function reduce(records: readonly unknown[]): Trace {
  const observations = observationsOf(records);
  const objects = observations.map(({ object }) => object);
  const profile = profileOf(objects);
  const reducer = new Reducer(objects);
  return { profile, changes: observations.flatMap((observation) => reducer.take(observation)) };
}
