import { type Entry, proves } from './entry.js';

/** The scheduler lists one reason for each node, so a volume's may stand anywhere in the text. */
export const SCHEDULE_ENTRIES: Entry[] = [
  {
    pattern: /^Successfully assigned (?<pod>\S+) to (?<node>[\w.-]*\w)/,
    keywords: ['assigned'],
    proves: proves('schedule', 'succeeded'),
    example: 'Successfully assigned shop/web-0 to node-a',
  },
  {
    // Autoscalers quote the scheduler's reasons, but for nodes that do not exist yet.
    pattern: /^(?:pod didn't trigger scale-up|Failed to schedule pod, )/,
    proves: [],
    example: "pod didn't trigger scale-up: 1 node(s) had volume node affinity conflict",
  },
  {
    pattern: /^\(events with common reason combined\)/,
    proves: [],
    example: '(events with common reason combined)',
  },
  {
    pattern:
      /persistentvolumeclaim "(?<claim>[\w.-]+)" bound to non-existent persistentvolume "(?<persistentVolume>[\w.-]+)"/,
    keywords: ['volume'],
    proves: proves('schedule', 'failed', 'volumeMissing'),
    example:
      '0/3 nodes are available: persistentvolumeclaim "data" bound to non-existent persistentvolume "pv-1".',
  },
  {
    pattern: /pvc\(s\) bound to non-existent pv\(s\)/,
    keywords: ['bound'],
    proves: proves('schedule', 'failed', 'volumeMissing'),
    example: '0/3 nodes are available: 3 pvc(s) bound to non-existent pv(s).',
  },
  {
    pattern:
      /(?:PersistentVolumeClaim is not bound:|waiting for ephemeral volume controller to create the persistentvolumeclaim) "(?<claim>[\w.-]+)"/,
    keywords: ['volume', 'Volume'],
    proves: proves('schedule', 'failed', 'unboundClaim'),
    example: 'PersistentVolumeClaim is not bound: "data" (repeated 3 times)',
  },
  {
    pattern: /pod has unbound (?:immediate )?PersistentVolumeClaims/,
    keywords: ['Volume'],
    proves: proves('schedule', 'failed', 'unboundClaim'),
    example: '0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.',
  },
  {
    pattern:
      /^(?:running PreBind plugin "?VolumeBinding"?: binding volumes|Failed to bind volumes): /,
    keywords: ['volume'],
    proves: proves('schedule', 'failed', 'unboundClaim'),
    example: 'running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded',
  },
  {
    pattern:
      /^0\/\d+ nodes are available: (?:\d+ )?persistentvolumeclaims? "?(?<claim>[\w.-]+)"? (?:is being deleted|not found)/,
    keywords: ['volume'],
    proves: proves('schedule', 'failed'),
    example: '0/3 nodes are available: persistentvolumeclaim "data" not found.',
  },
  {
    reasons: ['FailedScheduling'],
    pattern: /persistentvolumeclaims? "?(?<claim>[\w.-]+)"? (?:is being deleted|not found)/,
    proves: proves('schedule', 'failed'),
    example: 'persistentvolumeclaim "data" is being deleted',
  },
  {
    reasons: ['FailedScheduling'],
    pattern:
      /PersistentVolumeClaim (?:'(?<claim>[\w./-]{1,320})' is not in cache|(?:is )?not found)|PersistentVolume (?:'[\w.-]{1,253}' is not in cache|not found)/,
    proves: proves('schedule', 'failed'),
    example: "PersistentVolumeClaim 'shop/data' is not in cache",
  },
  {
    pattern:
      /NoVolumeZoneConflict|node\(s\) (?:had volume node affinity conflict|didn't match PersistentVolume's node affinity|had no available volume zone|didn't find available persistent volumes to bind|did not have enough free storage)/,
    keywords: ['Volume', 'node(s)'],
    proves: proves('schedule', 'failed'),
    example:
      '0/3 nodes are available: 1 Insufficient cpu, 2 node(s) had volume node affinity conflict.',
  },
  {
    pattern:
      /MaxVolumeCount|NoDiskConflict|node\(s\) (?:exceed max volume count|had no available disk)/,
    keywords: ['Volume', 'NoDiskConflict', 'node(s)'],
    proves: proves('schedule', 'failed'),
    example: '0/3 nodes are available: 3 node(s) exceed max volume count.',
  },
  {
    pattern: /PersistentVolumeClaim with (?:the same name and )?ReadWriteOncePod access mode/,
    keywords: ['Volume'],
    proves: proves('schedule', 'failed'),
    example:
      '0/1 nodes are available: 1 node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode.',
  },
  {
    reasons: ['FailedScheduling'],
    proves: proves('schedule', 'idle'),
    example: '0/3 nodes are available: 3 Insufficient memory.',
  },
];
