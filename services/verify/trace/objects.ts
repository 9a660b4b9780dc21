// Reads real objects in the model's vocabulary.
import type { Cluster, Index, Pod as ModelPod } from '../../../machines/model/cluster.js';
import { type ApiObject, keyOf } from '../../../machines/model/objects.js';
import { quantityBytes } from '../../../schemas/kubernetes.js';
import type { Observation, Of, Places } from './bounds.js';
import { attachErrorIn, complaintIn, detachErrorIn } from './wording.js';

type Modelled<Kind> = Extract<ApiObject, { kind: Kind }>;
type Claim = Of<'PersistentVolumeClaim'>;
type SnapshotKind = 'VolumeSnapshot' | 'VolumeSnapshotContent';

const requestedBytes = (claim: Claim | undefined): number =>
  quantityBytes(claim?.spec?.resources?.requests?.storage) ?? 0;

function resizeOf(claim: Claim, first: Claim): Cluster['resize'] {
  if (requestedBytes(claim) === requestedBytes(first)) return 'none';
  const { capacity, conditions } = claim.status ?? {};
  if ((quantityBytes(capacity?.storage) ?? 0) >= requestedBytes(claim)) return 'done';
  return conditions?.some(({ type }) => type === 'FileSystemResizePending') ? 'node' : 'controller';
}

function modifyOf(
  { spec, status }: Claim,
  first: Claim,
): Pick<Modelled<'PersistentVolumeClaim'>, 'modify' | 'modifyError'> {
  const target = spec?.volumeAttributesClassName;
  if (target === first.spec?.volumeAttributesClassName) return {};
  if (target === status?.currentVolumeAttributesClassName) return { modify: 'done' };
  const progress = status?.modifyVolumeStatus?.status;
  if (!progress) return { modify: 'requested' };
  if (progress === 'Pending') return { modify: 'requested', modifyError: 'classMissing' };
  const hasFailed = status?.conditions?.some(({ type }) => type === 'ModifyVolumeError');
  return { modify: 'inProgress', modifyError: hasFailed ? 'modifyFailed' : undefined };
}

function claimOf(claim: Claim, first: Claim, before?: ApiObject): ApiObject {
  const { metadata, status } = claim;
  // A provisioner may hand the claim back to the scheduler after each try. That is part of a retry.
  const wasSelected = before?.kind === 'PersistentVolumeClaim' && before.nodeSelected;
  return {
    kind: 'PersistentVolumeClaim',
    phase: status?.phase === 'Bound' ? 'bound' : status?.phase === 'Lost' ? 'lost' : 'pending',
    deleting: Boolean(metadata.deletionTimestamp),
    nodeSelected:
      wasSelected || Boolean(metadata.annotations?.['volume.kubernetes.io/selected-node']),
    resize: resizeOf(claim, first),
    ...modifyOf(claim, first),
    isSnapshotSource:
      metadata.finalizers?.some((name) => name.endsWith('/pvc-as-source-protection')) || undefined,
  };
}

function podPhase({ spec, status }: Of<'Pod'>): ModelPod['phase'] {
  if (!spec?.nodeName) return 'pending';
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return 'stopped';
  if (status?.phase === 'Running') return 'running';
  const isPulling = status?.containerStatuses?.some(({ state }) =>
    state?.waiting?.reason?.includes('ImagePull'),
  );
  return isPulling ? 'pulling' : 'scheduled';
}

function nodeOf({ spec, status }: Of<'Node'>, index: Index): Modelled<'Node'> {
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
  { metadata, status }: Of<'VolumeAttachment'>,
  index: Index,
  before?: ApiObject,
): ApiObject | undefined {
  const [attached, deleting] = [Boolean(status?.attached), Boolean(metadata.deletionTimestamp)];
  // An attacher may clear `attached` and then its finalizer. To the model that is one step.
  if (deleting && !attached && (before?.kind !== 'VolumeAttachment' || before.attached))
    return undefined;
  const { attachError, detachError } = status ?? {};
  return {
    kind: 'VolumeAttachment',
    index,
    attached,
    deleting,
    error: attachError ? attachErrorIn(attachError.message ?? '') : undefined,
    detachError: detachError ? detachErrorIn(detachError.message ?? '') : undefined,
  };
}

const SNAPSHOT_PHASES: Cluster['snapshot'][] = ['requested', 'bound', 'cut', 'ready'];

/** One write can show several of the model's steps. */
function snapshotsOf(real: Of<SnapshotKind>, before?: ApiObject): ApiObject[] {
  const { kind, metadata, status } = real;
  const known = before?.kind === kind ? before : undefined;
  // The content's status is cleared on its way out.
  if (metadata.deletionTimestamp && known) return [{ ...known, deleting: true }];
  const isBound = real.kind !== 'VolumeSnapshot' || real.status?.boundVolumeSnapshotContentName;
  const reached = status?.readyToUse ? 3 : status?.creationTime ? 2 : isBound ? 1 : 0;
  const from = known ? Math.min(SNAPSHOT_PHASES.indexOf(known.phase) + 1, reached) : reached;
  const error = known?.error ?? (known?.phase === 'cut' ? 'uploadFailed' : 'snapshotFailed');
  return SNAPSHOT_PHASES.slice(from, reached + 1).map((phase) => ({
    kind,
    phase,
    deleting: false,
    error:
      status?.error || (known?.error && phase !== 'ready' && status?.readyToUse)
        ? error
        : undefined,
  }));
}

/** What an object becomes, in turn. It is `undefined` once it is gone. */
export interface Reading {
  key: string;
  kind: ApiObject['kind'];
  states: (ApiObject | undefined)[];
}

export class ObjectReader {
  private readonly known = new Map<string, ApiObject | undefined>();
  private readonly removedPods = new Set<unknown>();
  private firstClaim: Claim | undefined;
  private lastClaim: Claim | undefined;

  constructor(private readonly places: Places) {}

  /** Nothing, for an object that the model does not have. */
  read({ object: real, isDeleted }: Observation): Reading | undefined {
    const index = this.indexOf(real);
    if (index === undefined) return undefined;
    const kind = real.kind as ApiObject['kind'];
    const key = keyOf((index === null ? { kind } : { kind, index }) as ApiObject);
    const states = isDeleted ? [undefined] : this.statesOf(real, index ?? 0, this.known.get(key));
    if (states.length > 0) this.known.set(key, states.at(-1));
    if (real.kind === 'Pod' && !states[0]) this.removedPods.add(real.metadata.uid);
    return { key, kind, states };
  }

  /** Null for a kind of which the model has one. */
  private indexOf(real: Observation['object']): Index | null | undefined {
    const { pods, nodes } = this.places;
    switch (real.kind) {
      case 'Pod':
        return this.removedPods.has(real.metadata.uid) ? undefined : pods.get(real.metadata.uid);
      case 'Node':
        return nodes.get(real.metadata.name);
      case 'VolumeAttachment':
        return nodes.get(real.spec.nodeName);
      default:
        return /^(PersistentVolume|VolumeSnapshot)/.test(real.kind) ? null : undefined;
    }
  }

  private statesOf(
    real: Observation['object'],
    index: Index,
    before: ApiObject | undefined,
  ): Reading['states'] {
    switch (real.kind) {
      case 'PersistentVolumeClaim':
        this.firstClaim ??= real;
        this.lastClaim = real;
        return [claimOf(real, this.firstClaim, before)];
      case 'PersistentVolume':
        return [this.persistentVolumeOf(real)];
      case 'Pod':
        return [this.podOf(real, index, before)];
      case 'Node': {
        const node = nodeOf(real, index);
        // The model's nodes have joined the cluster before it starts.
        return before || node.ready ? [node] : [];
      }
      case 'VolumeAttachment':
        return [attachmentOf(real, index, before)];
      case 'VolumeSnapshot':
      case 'VolumeSnapshotContent':
        return snapshotsOf(real, before);
      default:
        return [];
    }
  }

  private persistentVolumeOf({ spec, status }: Of<'PersistentVolume'>): ApiObject {
    const wantedBytes = requestedBytes(this.lastClaim);
    const hasGrown =
      wantedBytes > requestedBytes(this.firstClaim) &&
      (quantityBytes(spec?.capacity?.storage) ?? 0) >= wantedBytes;
    const isReleased = status?.phase === 'Released' || status?.phase === 'Failed';
    return {
      kind: 'PersistentVolume',
      phase: isReleased ? 'released' : 'bound',
      hasGrown: hasGrown || undefined,
    };
  }

  private podOf(pod: Of<'Pod'>, index: Index, before?: ApiObject): ApiObject | undefined {
    const { metadata, spec, status } = pod;
    const node = this.places.nodes.get(spec?.nodeName) ?? null;
    const host = this.known.get(`Node${node}`);
    const hasKubelet = node === null || (host?.kind === 'Node' && host.ready);
    // Each is the first half of a removal: no grace, or the garbage collector's mark on the pod.
    if (metadata.deletionGracePeriodSeconds === 0 || (status?.phase === 'Failed' && !hasKubelet))
      return undefined;
    const phase = podPhase(pod);
    const complaint = status?.conditions?.find(({ reason }) => reason === 'Unschedulable');
    return {
      kind: 'Pod',
      index,
      phase,
      node,
      deleting: Boolean(metadata.deletionTimestamp),
      hasRun: phase === 'running' || (before?.kind === 'Pod' && before.hasRun),
      unschedulable: complaintIn(complaint?.message ?? ''),
    };
  }
}
