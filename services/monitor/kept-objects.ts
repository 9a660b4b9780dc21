// The monitor's own copy of an object fact, in one shape for each kind; shapes.ts says why.
import type {
  AttachmentFact,
  ClaimFact,
  NodeFact,
  ObjectFact,
  PersistentVolumeFact,
  PodFact,
} from '../../schemas/fact.js';
import type { CachedObject } from './records.js';
import type { Whole } from './shapes.js';
import { sharedList, sharedText } from './shared-text.js';

/** These three bring a fact to its monitor, and nothing reads them after that. */
type Kept<Fact> = Whole<Omit<Fact, 'v' | 'cluster' | 'receivedAt'>>;

const keptPod = (fact: PodFact): Kept<PodFact> => ({
  kind: 'Pod',
  at: fact.at,
  source: sharedText(fact.source),
  line: fact.line,
  undated: fact.undated,
  via: fact.via,
  name: fact.name,
  uid: fact.uid,
  version: fact.version,
  createdAt: fact.createdAt,
  deletingAt: fact.deletingAt,
  deleted: fact.deleted,
  namespace: sharedText(fact.namespace),
  node: sharedText(fact.node),
  workload: sharedText(fact.workload),
  phase: fact.phase,
  volumes: fact.volumes,
  scheduledAt: fact.scheduledAt,
  running: fact.running,
  sandboxed: fact.sandboxed,
  startedAt: fact.startedAt,
  terminated: fact.terminated,
  finishedAt: fact.finishedAt,
  gracePeriodSeconds: fact.gracePeriodSeconds,
  finalizers: sharedList(fact.finalizers),
});

const keptClaim = (fact: ClaimFact): Kept<ClaimFact> => ({
  kind: 'PersistentVolumeClaim',
  at: fact.at,
  source: sharedText(fact.source),
  line: fact.line,
  undated: fact.undated,
  via: fact.via,
  name: fact.name,
  uid: fact.uid,
  version: fact.version,
  createdAt: fact.createdAt,
  deletingAt: fact.deletingAt,
  deleted: fact.deleted,
  namespace: sharedText(fact.namespace),
  phase: fact.phase,
  volumeName: fact.volumeName,
  storageClass: sharedText(fact.storageClass),
  accessModes: sharedList(fact.accessModes),
  provisioner: sharedText(fact.provisioner),
  selectedNode: sharedText(fact.selectedNode),
  requestedBytes: fact.requestedBytes,
  capacityBytes: fact.capacityBytes,
  resizing: fact.resizing,
  resizingAt: fact.resizingAt,
  finalizers: sharedList(fact.finalizers),
  usedBy: fact.usedBy,
});

const keptPersistentVolume = (fact: PersistentVolumeFact): Kept<PersistentVolumeFact> => ({
  kind: 'PersistentVolume',
  at: fact.at,
  source: sharedText(fact.source),
  line: fact.line,
  undated: fact.undated,
  via: fact.via,
  name: fact.name,
  uid: fact.uid,
  version: fact.version,
  createdAt: fact.createdAt,
  deletingAt: fact.deletingAt,
  deleted: fact.deleted,
  phase: fact.phase,
  phaseAt: fact.phaseAt,
  claim: fact.claim,
  storageClass: sharedText(fact.storageClass),
  accessModes: sharedList(fact.accessModes),
  reclaimPolicy: fact.reclaimPolicy,
  driver: sharedText(fact.driver),
  uniqueName: fact.uniqueName,
  attachable: fact.attachable,
  finalizers: sharedList(fact.finalizers),
});

const keptAttachment = (fact: AttachmentFact): Kept<AttachmentFact> => ({
  kind: 'VolumeAttachment',
  at: fact.at,
  source: sharedText(fact.source),
  line: fact.line,
  undated: fact.undated,
  via: fact.via,
  name: fact.name,
  uid: fact.uid,
  version: fact.version,
  createdAt: fact.createdAt,
  deletingAt: fact.deletingAt,
  deleted: fact.deleted,
  node: sharedText(fact.node),
  driver: sharedText(fact.driver),
  volumeName: fact.volumeName,
  uniqueName: fact.uniqueName,
  attached: fact.attached,
});

const keptNode = (fact: NodeFact): Kept<NodeFact> => ({
  kind: 'Node',
  at: fact.at,
  source: sharedText(fact.source),
  line: fact.line,
  undated: fact.undated,
  via: fact.via,
  name: fact.name,
  uid: fact.uid,
  version: fact.version,
  createdAt: fact.createdAt,
  deletingAt: fact.deletingAt,
  deleted: fact.deleted,
  ready: fact.ready,
  readyChangedAt: fact.readyChangedAt,
  outOfService: fact.outOfService,
  instanceIds: fact.instanceIds,
  kubeletVersion: fact.kubeletVersion,
  volumesInUse: fact.volumesInUse,
  volumesAttached: fact.volumesAttached,
});

function copyOf(fact: ObjectFact): Pick<ObjectFact, 'kind'> {
  switch (fact.kind) {
    case 'Pod':
      return keptPod(fact);
    case 'PersistentVolumeClaim':
      return keptClaim(fact);
    case 'PersistentVolume':
      return keptPersistentVolume(fact);
    case 'VolumeAttachment':
      return keptAttachment(fact);
    case 'Node':
      return keptNode(fact);
    default:
      return { ...fact };
  }
}

export function keptObject<Kind extends CachedObject>(fact: Kind): Kind {
  const kept = copyOf(fact) as Kind;
  // Few objects have these, so the others keep no room for them.
  if (fact.inferred) kept.inferred = true;
  if (fact.uncertainSince !== undefined) kept.uncertainSince = fact.uncertainSince;
  if (fact.versionAt !== undefined) kept.versionAt = fact.versionAt;
  return kept;
}
