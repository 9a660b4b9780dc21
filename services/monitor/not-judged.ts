import type { ObjectFact, ReportFact, Step } from '../../schemas/fact.js';
import type { NotJudged } from '../../schemas/finding.js';
import { VOLUME_RULES, type VolumeRule } from '../../schemas/rules.js';
import type { ClusterState } from './state.js';

interface Needs {
  /** Each entry is a set of inputs that is enough. */
  anyOf: string[][];
  needs: string;
}

const MOUNT_MESSAGES = [['event'], ['kubeletLog']];
const MESSAGES = [['event'], ['controllerLog']];
const ATTACHMENTS = [['VolumeAttachment'], ['Node']];

const NEEDS: Record<VolumeRule, Needs> = {
  'provision-stalled': {
    anyOf: [['PersistentVolumeClaim'], ...MESSAGES],
    needs: 'PersistentVolumeClaims or Events',
  },
  'schedule-blocked': { anyOf: [['Pod'], ...MESSAGES], needs: 'Pods or Events' },
  'attached-elsewhere': {
    anyOf: [...ATTACHMENTS, ...MESSAGES],
    needs: 'Events, VolumeAttachments or Nodes',
  },
  'attach-stalled': {
    anyOf: [...ATTACHMENTS, ...MESSAGES],
    needs: 'Events, VolumeAttachments or Nodes',
  },
  'mount-stalled': { anyOf: MOUNT_MESSAGES, needs: 'Events or the kubelet log' },
  'unmount-stalled': {
    anyOf: [['Node', 'Pod'], ['kubeletLog']],
    needs: 'Nodes and Pods, or the kubelet log',
  },
  'detach-stalled': {
    anyOf: [['VolumeAttachment'], ['Node', 'Pod'], ['controllerLog']],
    needs: 'VolumeAttachments, Nodes and Pods, or the controller manager log',
  },
  'teardown-stalled': { anyOf: [['Pod'], ['kubeletLog']], needs: 'Pods or the kubelet log' },
  'resize-stalled': {
    anyOf: [['PersistentVolumeClaim'], ...MESSAGES],
    needs: 'PersistentVolumeClaims or Events',
  },
  'delete-stalled': {
    anyOf: [['PersistentVolume'], ...MESSAGES],
    needs: 'PersistentVolumes or Events',
  },
  'double-attach': {
    anyOf: ATTACHMENTS.map((kinds) => [...kinds, 'PersistentVolume']),
    needs: 'PersistentVolumes, with VolumeAttachments or Nodes',
  },
  'detach-while-in-use': {
    anyOf: [['Node'], ['VolumeAttachment', 'Pod'], ['controllerLog']],
    needs: 'Nodes, VolumeAttachments and Pods, or the controller manager log',
  },
  'mount-without-attach': { anyOf: MOUNT_MESSAGES, needs: 'Events or the kubelet log' },
  'volume-lost': {
    anyOf: [['PersistentVolumeClaim'], ...MESSAGES],
    needs: 'PersistentVolumeClaims or Events',
  },
  'phantom-mount-failure': { anyOf: MOUNT_MESSAGES, needs: 'Events or the kubelet log' },
};

const KUBELET_STEPS: Step[] = [
  'mount',
  'sandbox',
  'run',
  'stop',
  'remove',
  'unmount',
  'teardown',
  'unstage',
];

/** The sort of input that a fact shows to be there. */
export function inputOf(fact: ObjectFact | ReportFact): string {
  if (fact.kind !== 'Report') return fact.kind;
  if (fact.via !== 'log') return fact.via;
  return KUBELET_STEPS.includes(fact.step) ? 'kubeletLog' : 'controllerLog';
}

/** A Pending claim may be waiting for its first consumer, and nothing seen says whether it is. */
function hasUnexplainedClaim({ tables }: ClusterState): boolean {
  for (const { claims, value } of tables.volumes.values()) {
    const isPending = claims.some((claim) => !claim.deleted && claim.phase === 'Pending');
    if (isPending && (value ?? '"unknown"').includes('"unknown"')) return true;
  }
  return false;
}

export function notJudged(clusters: ClusterState[]): NotJudged[] {
  const seen = clusters.length > 0 ? clusters.map(({ meta }) => meta.seen) : [[]];
  const isRaised = (rule: VolumeRule): boolean =>
    clusters.length === 1 &&
    clusters.some(({ tables }) =>
      [...tables.findings.values()].some(({ finding }) => finding.rule === rule),
    );
  return VOLUME_RULES.flatMap((rule): NotJudged[] => {
    if (rule === 'provision-stalled' && clusters.some(hasUnexplainedClaim)) {
      return [{ rule, needs: "the Pending claim's Events or StorageClass" }];
    }
    const { anyOf, needs } = NEEDS[rule];
    const isBlind = seen.some(
      (had: string[]) => !anyOf.some((set) => set.every((input) => had.includes(input))),
    );
    return isBlind && !isRaised(rule) ? [{ rule, needs }] : [];
  });
}
