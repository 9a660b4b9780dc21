import type { NotJudged } from '../../schemas/finding.js';
import { VOLUME_RULES, type VolumeRule } from '../../schemas/rules.js';

interface Needs {
  /** Each entry is a set of inputs that is enough. */
  anyOf: string[][];
  needs: string;
}

const MESSAGES = [['event'], ['log']];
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
  'mount-stalled': { anyOf: MESSAGES, needs: 'Events or the kubelet log' },
  'unmount-stalled': {
    anyOf: [['Node', 'Pod'], ['log']],
    needs: 'Nodes and Pods, or the kubelet log',
  },
  'detach-stalled': {
    anyOf: [['VolumeAttachment'], ['Node', 'Pod'], ['log']],
    needs: 'VolumeAttachments, Nodes and Pods, or the controller manager log',
  },
  'teardown-stalled': { anyOf: [['Pod'], ['log']], needs: 'Pods or the kubelet log' },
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
    anyOf: [['Node'], ['VolumeAttachment', 'Pod'], ['log']],
    needs: 'Nodes, VolumeAttachments and Pods, or the controller manager log',
  },
  'mount-without-attach': { anyOf: MESSAGES, needs: 'Events or the kubelet log' },
  'volume-lost': {
    anyOf: [['PersistentVolumeClaim'], ...MESSAGES],
    needs: 'PersistentVolumeClaims or Events',
  },
  'phantom-mount-failure': { anyOf: MESSAGES, needs: 'Events or the kubelet log' },
};

/** `seen` holds, for each cluster, the kinds of object and message that it has had. */
export function notJudged(seen: string[][]): NotJudged[] {
  const clusters = seen.length > 0 ? seen : [[]];
  const isBlind = (rule: VolumeRule): boolean =>
    clusters.some(
      (had) => !NEEDS[rule].anyOf.some((set) => set.every((input) => had.includes(input))),
    );
  return VOLUME_RULES.filter(isBlind).map((rule) => ({ rule, needs: NEEDS[rule].needs }));
}
