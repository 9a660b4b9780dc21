// Races that Kubernetes has had, or has. None is scripted: each says only which fix to leave out, what
// may go wrong, and which property the search must then find broken.
import type { FixName } from './fixes.js';
import type { Conditions, ProtocolProperty } from './protocol.js';
import type { Mishap } from './step.js';

export interface Race {
  name: string;
  reference: string;
  summary: string;
  /** Null where no change to the protocol would help. */
  fix: FixName | null;
  /** The fewest that it needs, in their order. */
  mishaps: Mishap[];
  /** The issue's mishap comes after a pod has run, though a shorter run exists. */
  afterFirstRun?: true;
  breaks: ProtocolProperty;
}

const issue = (number: number): string =>
  `https://github.com/kubernetes/kubernetes/issues/${number}`;
const pull = (number: number): string => `https://github.com/kubernetes/kubernetes/pull/${number}`;

const UNDER_MOUNT = { mishaps: [], breaks: 'staged-implies-attached' } satisfies Partial<Race>;

const UNDER_POD = { mishaps: [], breaks: 'running-implies-attached' } satisfies Partial<Race>;

export const RACES: readonly Race[] = [
  {
    name: 'detach-before-status-update',
    reference: issue(27836),
    summary: 'A new pod mounts the volume while its detach begins, since the node still lists it.',
    fix: 'unlist-before-detach',
    ...UNDER_POD,
  },
  {
    name: 'mount-before-report',
    reference: pull(28095),
    summary: 'Kubelet mounts before it has reported the volume in use, so the detach goes ahead.',
    fix: 'report-before-mount',
    ...UNDER_POD,
  },
  {
    name: 'stale-node-cache',
    reference: pull(28095),
    summary:
      "The controller's cache still shows the volume unused, though a new pod has mounted it.",
    fix: 'live-check',
    ...UNDER_POD,
  },
  {
    name: 'empty-status-after-restart',
    reference: issue(33203),
    summary: 'A restarted kubelet reports no volume in use before it has found its mounts.',
    fix: 'reconstruct-before-status',
    ...UNDER_MOUNT,
    mishaps: ['kubelet-restart'],
  },
  {
    name: 'forgotten-during-mount',
    reference: issue(40887),
    summary:
      'A pod is deleted during its mount, and kubelet forgets the volume while the call runs.',
    fix: 'keep-while-pending',
    ...UNDER_MOUNT,
  },
  {
    name: 'attach-to-second-node',
    reference: pull(45346),
    summary: 'A new pod on another node gets the disk while the old node has it.',
    fix: 'multi-attach-check',
    mishaps: [],
    breaks: 'on-one-node',
  },
  {
    name: 'attached-after-pod-deleted',
    reference: issue(52036),
    summary:
      'A pod is deleted before kubelet has reported its volume, which the controller then takes for mounted. In 2017 the forced detach ended that after six minutes; with the later fixes on, nothing does.',
    fix: 'trust-unused',
    mishaps: [],
    breaks: 'unwanted-ends-detached',
  },
  {
    name: 'unused-during-mount',
    reference: issue(70319),
    summary: 'A pod is deleted during its mount, and kubelet reports only finished mounts in use.',
    fix: 'in-use-while-mounting',
    ...UNDER_MOUNT,
  },
  {
    name: 'attach-succeeds-late',
    reference: pull(71276),
    summary: 'An attach times out and then succeeds, and the controller has no record of it.',
    fix: 'uncertain-attach',
    mishaps: ['timeout'],
    breaks: 'unwanted-ends-detached',
  },
  {
    name: 'controller-restart-during-detach',
    reference: issue(81097),
    summary:
      'A restarted controller knows only the volumes that the nodes list, and forgets this one.',
    fix: 'recover-attachments',
    mishaps: ['controller-restart'],
    breaks: 'unwanted-ends-detached',
  },
  {
    name: 'stage-succeeds-late',
    reference: issue(82190),
    summary: 'NodeStage times out and succeeds, and kubelet never unstages the volume.',
    fix: 'uncertain-mount',
    ...UNDER_MOUNT,
    mishaps: ['timeout'],
  },
  {
    name: 'kubelet-restart-before-unstage',
    reference: issue(85476),
    summary:
      'Kubelet restarts while the volume is staged with no pod directory, and never unstages it.',
    fix: 'reconstruct-staging',
    afterFirstRun: true,
    ...UNDER_MOUNT,
    mishaps: ['kubelet-restart'],
  },
  {
    name: 'unstage-succeeds-late',
    reference: issue(100182),
    summary: 'NodeUnstage times out and succeeds, and the next pod is published with no stage.',
    fix: 'uncertain-unstage',
    mishaps: ['timeout'],
    breaks: 'published-implies-staged',
  },
  {
    name: 'forced-detach-from-healthy-node',
    reference: issue(106710),
    summary: 'An unmount takes more than six minutes, and the controller detaches all the same.',
    fix: 'force-only-unhealthy',
    ...UNDER_MOUNT,
    mishaps: ['six-minutes'],
  },
  {
    name: 'attached-after-failed-detach',
    reference: issue(120571),
    summary:
      "A detach times out and succeeds, and the controller keeps the volume as attached. It has restarted and lost the volume's spec, so its periodic check cannot tell.",
    fix: 'uncertain-detach',
    mishaps: ['controller-restart', 'timeout'],
    breaks: 'wanted-ends-mounted',
  },
  {
    name: 'attach-while-uncertain',
    reference: pull(124334),
    summary: 'An attachment that is uncertain does not keep the disk from a second node.',
    fix: 'wait-for-uncertain',
    mishaps: ['timeout'],
    breaks: 'on-one-node',
  },
  {
    name: 'delete-while-attached',
    reference: 'https://github.com/kubernetes-csi/external-provisioner/pull/438',
    summary: 'The claim goes with its pod, and the disk is deleted before its detach.',
    fix: 'delete-after-detach',
    mishaps: [],
    breaks: 'deleted-implies-detached',
  },
  {
    name: 'live-check-skipped',
    reference: pull(110721),
    summary:
      'After six minutes the controller trusts its cache even of a Ready node, where a new pod has mounted the volume.',
    fix: 'live-check-after-timeout',
    ...UNDER_POD,
    mishaps: ['six-minutes'],
  },
  {
    name: 'forced-detach-from-cut-off-node',
    reference: issue(104493),
    summary:
      'The controller forces a detach from a node that is only cut off, and still has the mount.',
    fix: null,
    ...UNDER_MOUNT,
    mishaps: ['partition', 'partition'],
  },
];

/** Every other fix is on, merged or not, so that no other race can stand in for this one. */
export const withoutFix = ({ fix, mishaps, afterFirstRun, breaks }: Race): Conditions => ({
  lacks: fix === null ? [] : [fix],
  mishaps,
  afterFirstRun,
  nodes: breaks === 'on-one-node' ? 2 : 1,
  deletesClaim: breaks === 'deleted-implies-detached',
});

/** The same, with the fix, and on two nodes where that is within reach. */
export function withFix(race: Race): Conditions {
  const { mishaps, deletesClaim } = withoutFix(race);
  return { lacks: [], mishaps, nodes: mishaps.length > 1 || deletesClaim ? 1 : 2, deletesClaim };
}
