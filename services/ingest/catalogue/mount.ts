import { type Entry, forVolume, proves } from './entry.js';

/** What kubelet puts before the error that ends its wait for a pod's volumes. */
const WAIT =
  /^(?:Unable to mount volumes for pod "[^"]*": |Unable to attach or mount volumes: |Error syncing pod, skipping: )?/;

function afterWait(rest: RegExp): RegExp {
  return new RegExp(WAIT.source + rest.source);
}

export const MOUNT_ENTRIES: Entry[] = [
  {
    pattern: forVolume(/(?:MountVolume\.SetUp|MapVolume\.Map(?:Pod)?Device) succeeded/, 'specName'),
    proves: proves('mount', 'succeeded'),
    example: 'MountVolume.SetUp succeeded for volume "pv-1" ',
  },
  {
    pattern: forVolume(/(?:Mount|Map)Volume(?:\.[\w ]{1,60})? failed/, 'specName'),
    proves: proves('mount', 'failed'),
    example: 'MountVolume.SetUp failed for volume "certs" : secret "tls" not found',
  },
  {
    // The wait was interrupted, as when the pod is deleted.
    pattern: afterWait(/unmounted volumes=\[[^:]*: context canceled/),
    proves: [],
    example:
      'Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[], failed to process volumes=[]: context canceled',
  },
  {
    // Everything was mounted by the time that kubelet made its list.
    pattern: /unmounted volumes=\[\]/,
    proves: [],
    example:
      'Unable to attach or mount volumes: unmounted volumes=[], unattached volumes=[data]: timed out waiting for the condition',
  },
  {
    pattern: afterWait(
      /unmounted volumes=\[(?<unmounted>[^\]]*)\][^:]*: (?:timed out waiting for the condition|context deadline exceeded)/,
    ),
    proves: proves('mount', 'failed', 'timeout'),
    example:
      'Unable to attach or mount volumes: unmounted volumes=[data logs], unattached volumes=[token data logs]: timed out waiting for the condition',
  },
  {
    pattern: afterWait(
      /timeout expired waiting for volumes to attach(?:\/| or )mount for pod \S+ list of (?:unattached\/)?unmounted volumes=\[(?<unmounted>[^\]]*)\]/,
    ),
    proves: proves('mount', 'failed', 'timeout'),
    example:
      'Unable to mount volumes for pod "web-0_shop(1f0c)": timeout expired waiting for volumes to attach/mount for pod "shop"/"web-0". list of unattached/unmounted volumes=[data]',
  },
  {
    pattern: afterWait(
      /(?:unmounted volumes=\[[^:]*: )?\[?error processing PVC "?[\w.-]+"?\/"?(?<claim>[\w.-]+)/,
    ),
    proves: proves('mount', 'failed'),
    example:
      'Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[data]: error processing PVC shop/data-0: PVC is being deleted',
  },
  {
    pattern:
      /^Unable to (?:mount volumes for pod |attach or mount volumes: (?:unmounted volumes=\[(?<podVolume>[\w.-]+)\])?)/,
    proves: proves('mount', 'failed'),
    example: 'Unable to mount volumes for pod "web-0_shop(1f0c)": exit status 32',
  },
  {
    pattern:
      /^Setting volume ownership for (?:\S{1,500}?\/volumes\/[^/\s]+\/(?<specName>[^/\s,]+))?/,
    proves: proves('mount', 'noted'),
    example:
      'Setting volume ownership for /var/lib/kubelet/pods/1f0c/volumes/kubernetes.io~csi/pv-1/mount, processed 81000 files.',
  },
  {
    reasons: ['FailedMount', 'FailedMapVolume'],
    proves: proves('mount', 'failed'),
    example: '(events with common reason combined)',
  },
];
