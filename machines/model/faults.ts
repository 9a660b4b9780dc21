// The faults that last, as switches. The components say what each one stops or breaks.
import { HOUR_MS, MINUTE_MS } from '../../schemas/duration.js';
import type { TimedRule, VolumeRule } from '../../schemas/rules.js';
import { type Call, type Cluster, type Index, NEW_KUBELET, type ProfileName } from './cluster.js';
import type { FixName } from './fixes.js';
import type { MessageName } from './messages.js';

/** A pod that is replaced again and again. */
export interface Loop {
  pod: Index;
  rule: TimedRule;
  /** How long each pod stays, as a share of that rule's timeout. */
  life: number;
  /** The rule is due by the end of this pod's life, counting from 0. */
  dueAt: number;
  /** The last pod, which stays. */
  last: number;
}

export interface Fault {
  story: string;
  /** The set-ups in which it can happen. */
  profiles: ProfileName[];
  /** The rules that some run must raise. What a run may raise follows from its physical state. */
  raises: VolumeRule[];
  /** The rules that Events alone would show. */
  inEvents: VolumeRule[];
  /** The rules that may stand in for those when Events are all there is. */
  alsoFromEvents?: VolumeRule[];
  /** The call that the driver refuses, on every node or on one. */
  breaks?: { call: Call['name']; error: MessageName; node?: Index };
  allowsSecondNode?: true;
  /** It is a race in a Kubernetes without these fixes, so the user must act at the right moment. */
  lacks?: FixName[];
  /** Kubelet's log is delivered too. */
  logs?: true;
  /** It may also pass before any time has. */
  mayBeBrief?: true;
  /** Nobody deletes the pod that another waits for, or those that hold a deleted claim. */
  keeps?: 'rival' | 'holders';
  loop?: Loop;
  /** A wait that is longer than any timeout, and that a rest must outlast too. */
  longestWaitMs?: number;
  /** When it can strike; at any time if missing. */
  canBegin?(cluster: Cluster): boolean;
  begin?(cluster: Cluster): void;
  /** What comes of it after a rest. */
  worsen?(cluster: Cluster): void;
  lift?(cluster: Cluster): void;
}

const ATTACHING: ProfileName[] = ['rwo', 'rwx', 'in-tree'];
const MOUNTING: ProfileName[] = ['rwo', 'rwx', 'no-attach'];

const flaw = (diskFlaw: Cluster['diskFlaw']): Pick<Fault, 'begin' | 'lift'> => ({
  begin: (cluster) => void Object.assign(cluster, { diskFlaw }),
  lift: (cluster) => void Object.assign(cluster, { diskFlaw: null }),
});

const firstPodRunsAlone = ({ pods }: Cluster): boolean =>
  pods[0].phase === 'running' && !pods[0].deleting && pods[1].phase === 'none';

const only = (rule: VolumeRule): Pick<Fault, 'raises' | 'inEvents'> => ({
  raises: [rule],
  inEvents: [rule],
});

/** A node keeps the volume, so another may wait for it. Only that wait leaves an Event. */
const holds = (...rules: VolumeRule[]): Pick<Fault, 'raises' | 'inEvents'> => ({
  raises: [...rules, 'attached-elsewhere'],
  inEvents: ['attached-elsewhere'],
});

/** A cloud may take this long over a snapshot that it has cut. */
export const UPLOAD_MS = HOUR_MS;

const claimDeletedUnderPod = {
  inEvents: [],
  keeps: 'holders',
  canBegin: (cluster) => firstPodRunsAlone(cluster) && !cluster.claimDeleting,
  begin: (cluster) => {
    cluster.claimDeleting = true;
  },
} satisfies Partial<Fault>;

const loopFromTheStart = (loop: Loop): Pick<Fault, 'loop' | 'canBegin' | 'begin'> => ({
  loop,
  canBegin: ({ claim }) => claim === 'none',
  begin: (cluster) => {
    Object.assign(cluster, { claim: 'pending', loop: 'waiting' });
    cluster.pods[0].phase = 'pending';
  },
});

/** No pod waits for a whole timeout, but any two in a row do. */
const FAILING_LOOP = { pod: 0, life: 2 / 3, dueAt: 1, last: 3 } as const;

const faults = {
  'never-detaches': {
    story: 'nothing detaches the disk after its pod is gone',
    profiles: ATTACHING,
    ...holds('detach-stalled'),
  },
  'held-after-early-delete': {
    story: 'the controller is of 1.7, and takes a volume that kubelet never reported for mounted',
    profiles: ['rwo', 'in-tree'],
    lacks: ['trust-unused', 'force-only-unhealthy'],
    ...holds('detach-stalled'),
    canBegin: ({ claim }) => claim === 'none',
  },
  'unstage-fails': {
    story: 'UnmountDevice fails, as it did after a force delete',
    profiles: ['rwo', 'rwx', 'stateful'],
    breaks: { call: 'NodeUnstage', error: 'unmountFailed' },
    ...holds('unmount-stalled'),
  },
  'phantom-failures': {
    story: 'a restarted kubelet reports mount failures for a running pod',
    profiles: MOUNTING,
    ...only('phantom-mount-failure'),
    canBegin: firstPodRunsAlone,
  },
  'secret-blocks-teardown': {
    story: 'a Secret is missing, and its empty directory keeps the pod Terminating',
    profiles: MOUNTING,
    raises: ['mount-stalled', 'teardown-stalled'],
    inEvents: ['mount-stalled'],
  },
  'node-dies': {
    story: 'the first node dies',
    profiles: ['rwo', 'rwx', 'rwop', 'in-tree'],
    ...holds('teardown-stalled', 'unmount-stalled', 'detach-while-in-use', 'schedule-blocked'),
    canBegin: firstPodRunsAlone,
    begin: ({ nodes }) => {
      nodes[0].alive = false;
    },
    lift: ({ nodes }) => {
      nodes[0].alive = true;
      nodes[0].outOfService = false;
    },
  },
  'detach-fails': {
    story: 'detach fails, and the storage system refuses a second node',
    profiles: ['rwo', 'rwx', 'stateful'],
    breaks: { call: 'ControllerUnpublish', error: 'detachFailed' },
    ...holds('detach-stalled'),
    alsoFromEvents: ['attach-stalled'],
  },
  'detach-hangs': {
    story: 'the storage system never answers a detach, and refuses a second node',
    profiles: ['rwo'],
    breaks: { call: 'ControllerUnpublish', error: 'deadlineExceeded' },
    ...holds('detach-stalled'),
    alsoFromEvents: ['attach-stalled'],
  },
  'second-attach-allowed': {
    story: 'detach fails, and the storage system allows a second node',
    profiles: ['rwo'],
    breaks: { call: 'ControllerUnpublish', error: 'detachFailed' },
    allowsSecondNode: true,
    raises: ['detach-stalled', 'double-attach'],
    inEvents: [],
    alsoFromEvents: ['attach-stalled'],
  },
  'provision-fails': {
    story: 'CreateVolume fails',
    profiles: MOUNTING,
    ...only('provision-stalled'),
    alsoFromEvents: ['schedule-blocked'],
    canBegin: ({ persistentVolume }) => persistentVolume === 'none',
  },
  'zone-conflict': {
    story: "no node is in the volume's zone",
    profiles: ['rwo', 'rwx'],
    ...only('schedule-blocked'),
  },
  'claim-taken': {
    story: 'a second pod wants a ReadWriteOncePod claim, and the first stays',
    profiles: ['rwop'],
    ...only('schedule-blocked'),
    keeps: 'rival',
  },
  'rollout-waits-on-itself': {
    story: 'a rollout keeps the old pod until the new one is ready',
    profiles: ['rwo', 'in-tree'],
    ...only('attached-elsewhere'),
    keeps: 'rival',
  },
  'attach-fails': {
    story: 'attach fails',
    profiles: ATTACHING,
    breaks: { call: 'ControllerPublish', error: 'attachFailed' },
    ...only('attach-stalled'),
  },
  'attach-hangs': {
    story: 'the attacher takes up no new VolumeAttachment',
    profiles: ['rwx', 'rwop', 'stateful'],
    raises: ['attach-stalled'],
    inEvents: [],
    // A hang says nothing, so a Multi-Attach just before it stays the last word.
    alsoFromEvents: ['attached-elsewhere'],
  },
  'held-outside': {
    story:
      'attach hangs, until the storage system answers that a host outside the cluster has the disk',
    profiles: ['rwop'],
    ...flaw(null),
    worsen: (cluster) => {
      if (cluster.nodes.some(({ attachment }) => attachment?.attached === false))
        cluster.diskFlaw = 'heldOutside';
    },
    raises: ['attach-stalled', 'attached-elsewhere'],
    inEvents: ['attached-elsewhere'],
    alsoFromEvents: ['attached-elsewhere'],
  },
  'stage-fails': {
    story: 'NodeStage fails',
    profiles: MOUNTING,
    breaks: { call: 'NodeStage', error: 'stageFailed' },
    ...only('mount-stalled'),
  },
  'stage-hangs': {
    story: 'NodeStage hangs',
    profiles: MOUNTING,
    breaks: { call: 'NodeStage', error: 'deadlineExceeded' },
    raises: ['mount-stalled'],
    inEvents: [],
  },
  'publish-fails': {
    story: 'NodePublish fails',
    profiles: ['no-attach'],
    breaks: { call: 'NodePublish', error: 'publishFailed' },
    ...only('mount-stalled'),
  },
  'secret-missing': {
    story: 'a Secret is missing',
    profiles: ['no-attach'],
    ...only('mount-stalled'),
  },
  'secret-never-syncs': {
    story: "kubelet's Secret cache never syncs",
    profiles: ['rwo', 'no-attach'],
    ...only('mount-stalled'),
  },
  'remount-fails': {
    story: 'the first node reboots, and its driver does not come back',
    profiles: ['rwo', 'no-attach'],
    breaks: { call: 'NodeStage', error: 'driverMissing', node: 0 },
    raises: ['mount-stalled'],
    inEvents: [],
    alsoFromEvents: ['phantom-mount-failure'],
    canBegin: firstPodRunsAlone,
    begin: ({ pods, nodes }) => {
      const forgotten = { desired: false, mountState: 'notMounted' };
      Object.assign(pods[0], { phase: 'restarting', published: false }, forgotten);
      Object.assign(nodes[0], {
        staged: false,
        kubelet: { ...NEW_KUBELET, isReconstructed: false },
      });
    },
  },
  'unpublish-fails': {
    story: 'NodeUnpublish fails',
    profiles: MOUNTING,
    breaks: { call: 'NodeUnpublish', error: 'unmountFailed' },
    ...holds('teardown-stalled', 'unmount-stalled'),
    logs: true,
  },
  'attachment-deleted': {
    story: 'someone deletes the VolumeAttachment under a running pod',
    profiles: ['rwo', 'rwx'],
    raises: ['detach-while-in-use'],
    inEvents: [],
    canBegin: firstPodRunsAlone,
    begin: ({ nodes: [node] }) => {
      node.attachment &&= { ...node.attachment, deleting: true };
    },
  },
  'device-missing': {
    story: 'the disk is recorded as attached, but the node has no device',
    profiles: ATTACHING,
    ...flaw('noDevice'),
    ...only('mount-without-attach'),
    mayBeBrief: true,
    logs: true,
  },
  'pv-removed': {
    story: 'someone strips the finalizers from the PV and deletes it',
    profiles: MOUNTING,
    ...only('volume-lost'),
    canBegin: (cluster) =>
      firstPodRunsAlone(cluster) && !cluster.claimDeleting && cluster.resize === 'none',
    begin: (cluster) => {
      cluster.persistentVolume = 'gone';
    },
    lift: (cluster) => {
      if (cluster.claim !== 'gone') cluster.persistentVolume = 'bound';
    },
  },
  'disk-deleted': {
    story: 'the storage system does not know the disk',
    profiles: ATTACHING,
    ...flaw('notFound'),
    ...only('volume-lost'),
  },
  'resize-fails': {
    story: 'ControllerExpandVolume fails',
    profiles: ['no-attach'],
    ...only('resize-stalled'),
  },
  'resize-fails-on-node': {
    story: 'NodeExpandVolume fails',
    profiles: ['no-attach'],
    ...only('resize-stalled'),
    canBegin: firstPodRunsAlone,
  },
  'resize-stops-short': {
    story:
      'the driver grants too little and asks for no node step, and the resizer leaves it at that',
    profiles: ['no-attach'],
    raises: ['resize-stalled'],
    inEvents: [],
    canBegin: firstPodRunsAlone,
  },
  'delete-fails': { story: 'DeleteVolume fails', profiles: MOUNTING, ...only('delete-stalled') },
  'stage-fails-across-pods': {
    story: 'NodeStage fails, and the pod is replaced again and again',
    profiles: ['rwo', 'no-attach'],
    breaks: { call: 'NodeStage', error: 'stageFailed' },
    ...only('mount-stalled'),
    ...loopFromTheStart({ ...FAILING_LOOP, rule: 'mount-stalled' }),
  },
  'attach-fails-across-pods': {
    story: 'attach fails, and the pod is replaced again and again',
    profiles: ['rwo', 'in-tree'],
    breaks: { call: 'ControllerPublish', error: 'attachFailed' },
    ...only('attach-stalled'),
    ...loopFromTheStart({ ...FAILING_LOOP, rule: 'attach-stalled' }),
  },
  'handover-fails-across-pods': {
    story: 'the old pod stays, and the new one is replaced again and again',
    profiles: ['rwo', 'in-tree'],
    ...only('attached-elsewhere'),
    keeps: 'rival',
    loop: { ...FAILING_LOOP, pod: 1, rule: 'attached-elsewhere' },
    canBegin: (cluster) => firstPodRunsAlone(cluster) && !cluster.claimDeleting,
    begin: (cluster) => {
      cluster.loop = 'waiting';
      cluster.pods[1].phase = 'pending';
    },
  },
  'pod-recreated-in-loop': {
    story: 'a controller deletes each pod soon after it has started',
    profiles: ['rwo'],
    raises: ['attach-flapping'],
    inEvents: [],
    ...loopFromTheStart({ pod: 0, rule: 'attach-flapping', life: 1 / 5, dueAt: 4, last: 5 }),
  },
  'claim-deleted-in-use': {
    story: 'someone deletes the claim of a running pod',
    profiles: ['rwo', 'no-attach', 'stateful'],
    raises: ['claim-deleted-in-use'],
    ...claimDeletedUnderPod,
  },
  'deleted-claim-still-wanted': {
    story: 'someone deletes the claim of a running pod, whose workload goes on',
    profiles: ['rwo', 'no-attach'],
    raises: ['claim-deleted-in-use', 'schedule-blocked', 'volume-lost'],
    ...claimDeletedUnderPod,
  },
  'pod-pinned-to-deleted-claim': {
    story: 'someone deletes the claim of a running pod, whose successor needs no scheduler',
    profiles: ['no-attach'],
    raises: ['claim-deleted-in-use', 'delete-stalled', 'mount-stalled'],
    ...claimDeletedUnderPod,
    inEvents: ['mount-stalled'],
  },
  'completed-pod-holds-claim': {
    story: 'the pod completes, and only its claim is deleted',
    profiles: ['rwo', 'no-attach'],
    raises: ['delete-stalled'],
    ...claimDeletedUnderPod,
    canBegin: ({ pods: [first, second], claimDeleting }) =>
      first.hasRun && !first.deleting && second.phase === 'none' && !claimDeleting,
    begin: (cluster) => {
      cluster.pods[0].phase = 'stopped';
      cluster.claimDeleting = true;
    },
  },
  'volume-abnormal': {
    story: 'the driver reports the mounted volume as abnormal',
    profiles: ['no-attach', 'rwx'],
    ...flaw('abnormal'),
    ...only('volume-unhealthy'),
    // Kubelet never says that it is well again, and the rate limit can silence it this long.
    longestWaitMs: 8 * MINUTE_MS,
    canBegin: firstPodRunsAlone,
  },
  'disk-detached-behind': {
    story: 'someone detaches the disk in the storage system, which then refuses to attach it',
    profiles: ['rwo', 'rwx'],
    raises: ['detach-while-in-use'],
    inEvents: [],
    canBegin: firstPodRunsAlone,
    breaks: { call: 'ControllerPublish', error: 'attachFailed', node: 0 },
    begin: ({ nodes }) => {
      Object.assign(nodes[0], { hasDisk: false, detachedWhileStaged: 'now' });
    },
  },
  'node-deleted': {
    story: 'the first node is shut down, and its Node is deleted',
    profiles: ['rwo', 'rwx'],
    ...holds('detach-stalled', 'detach-while-in-use'),
    canBegin: firstPodRunsAlone,
    begin: ({ nodes }) => {
      Object.assign(nodes[0], { alive: false, ready: false, removed: true });
    },
  },
  'resize-falls-short': {
    story: 'the driver grants less space than the claim asks for',
    profiles: ['no-attach'],
    raises: ['resize-stalled'],
    inEvents: [],
    canBegin: firstPodRunsAlone,
    lift: (cluster) => {
      cluster.diskHasGrown = cluster.resize === 'node' || cluster.resize === 'done';
    },
  },
  'modify-fails': {
    story: 'ControllerModifyVolume fails',
    profiles: ['offline'],
    ...only('modify-stalled'),
  },
  'modify-class-missing': {
    story: 'the VolumeAttributesClass does not exist',
    profiles: ['offline'],
    ...only('modify-stalled'),
  },
  'snapshot-fails': {
    story: 'CreateSnapshot fails',
    profiles: ['offline'],
    ...only('snapshot-stalled'),
  },
  'snapshot-upload-fails': {
    story: 'a snapshot is cut, and then its upload fails',
    profiles: ['offline'],
    ...only('snapshot-stalled'),
  },
  'snapshot-never-ready': {
    story: 'a snapshot is cut, and never becomes ready',
    profiles: ['offline'],
    raises: ['snapshot-stalled'],
    inEvents: [],
  },
  'snapshot-delete-fails': {
    story: 'DeleteSnapshot fails',
    profiles: ['offline'],
    ...only('snapshot-stalled'),
  },
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof faults;
export const FAULTS: Readonly<Record<FaultName, Fault>> = faults;
export const FAULT_NAMES = Object.keys(FAULTS) as FaultName[];
