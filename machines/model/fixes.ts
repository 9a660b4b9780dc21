// Changes that Kubernetes made to the protocol, or that were proposed. Each is a switch in the model.
const pull = (number: number): string => `https://github.com/kubernetes/kubernetes/pull/${number}`;

export interface Fix {
  does: string;
  /** Null for one that nobody has proposed. */
  reference: string | null;
  isMerged: boolean;
}

const merged = (reference: string, does: string): Fix => ({ does, reference, isMerged: true });

const fixes = {
  'unlist-before-detach': merged(
    pull(27837),
    'The controller takes the volume out of volumesAttached before it detaches.',
  ),
  'report-before-mount': merged(
    pull(28095),
    'Kubelet puts the volume into volumesInUse before it reads volumesAttached.',
  ),
  'live-check': merged(
    pull(28095),
    'The controller reads volumesInUse from the API server before it detaches.',
  ),
  'reconstruct-before-status': merged(
    pull(33616),
    'A restarted kubelet leaves volumesInUse alone until it has rebuilt its state.',
  ),
  'keep-while-pending': merged(
    pull(41556),
    'Kubelet does not forget a volume while an operation on it is pending.',
  ),
  'multi-attach-check': merged(
    pull(45346),
    'The controller does not attach a ReadWriteOnce volume to a second node.',
  ),
  'trust-unused': merged(
    pull(52221),
    'The controller believes that a volume is unused even if it never saw it in use.',
  ),
  'in-use-while-mounting': merged(
    pull(71145),
    'Kubelet reports a volume in use while it is still being mounted.',
  ),
  'uncertain-attach': merged(pull(71276), 'A failed attach leaves the volume uncertain.'),
  'uncertain-mount': merged(pull(82492), 'A mount that times out leaves the volume uncertain.'),
  'recover-attachments': merged(
    pull(96617),
    'A restarted controller takes every VolumeAttachment as uncertain.',
  ),
  'uncertain-unstage': merged(
    'https://github.com/kubernetes/kubernetes/issues/100182',
    'A failed NodeUnstage leaves the device uncertain.',
  ),
  'force-only-unhealthy': merged(
    pull(110721),
    'The controller forces a detach after six minutes only if the node is not Ready.',
  ),
  'uncertain-detach': merged(pull(120595), 'A failed detach leaves the volume uncertain.'),
  'delete-after-detach': merged(
    'https://github.com/kubernetes-csi/external-provisioner/pull/438',
    'The provisioner deletes no disk while a VolumeAttachment names it.',
  ),
  'wait-for-uncertain': {
    does: 'An uncertain attachment blocks a second node, as a certain one does.',
    reference: pull(124334),
    isMerged: false,
  },
  'reconstruct-staging': {
    does: 'A restarted kubelet also finds what is staged with no pod directory.',
    reference: pull(138454),
    isMerged: false,
  },
  'live-check-after-timeout': {
    does: 'The controller keeps its live check on a Ready node after the six minutes.',
    reference: null,
    isMerged: false,
  },
} satisfies Record<string, Fix>;

export type FixName = keyof typeof fixes;
export const FIXES: Readonly<Record<FixName, Fix>> = fixes;

/** Today's Kubernetes is the model without these. */
export const UNMERGED = (Object.keys(FIXES) as FixName[]).filter((name) => !FIXES[name].isMerged);
