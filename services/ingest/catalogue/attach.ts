import { type Entry, forVolume, proves } from './entry.js';

export const ATTACH_ENTRIES: Entry[] = [
  {
    pattern: forVolume(/AttachVolume\.Attach succeeded/, 'persistentVolume'),
    proves: proves('attach', 'succeeded'),
    example: 'AttachVolume.Attach succeeded for volume "pv-1" ',
  },
  {
    pattern: forVolume(/AttachVolume\.\w{1,60} failed/, 'persistentVolume'),
    proves: proves('attach', 'failed'),
    example: 'AttachVolume.Attach failed for volume "pv-1" : volume attachment is being deleted',
  },
  {
    pattern: /^Failed to attach volume "(?<persistentVolume>[^"]+)" on node "(?<node>[^"]+)"/,
    proves: proves('attach', 'failed'),
    example: 'Failed to attach volume "pv-1" on node "node-a" with: timed out',
  },
  {
    pattern:
      /^(?:Multi-Attach error|Waiting for detach) for volume "(?<persistentVolume>[^"]+)"(?:[ :]{1,3}Volume is already used by pod\(s\) (?<holderPods>[\w.-]+(?:, [\w.-]+)*))?/,
    proves: proves('attach', 'failed', 'multiAttach'),
    example: 'Multi-Attach error for volume "pv-1" Volume is already used by pod(s) web-0, web-1',
  },
  {
    pattern: /^(?:Pod was rejected: )?Node has reached its volume attachment limit/,
    proves: proves('attach', 'failed'),
    example:
      'Node has reached its volume attachment limit, rejecting pod. unmounted volumes=[data]',
  },
  {
    reasons: ['FailedAttachVolume'],
    proves: proves('attach', 'failed'),
    example: '(events with common reason combined)',
  },
];
