import { type Entry, proves } from './entry.js';

/** Kubelet mounts first, so anything that it says of a sandbox or an image proves the mounts. */
const PAST_THE_MOUNTS = proves('sandbox', 'succeeded');

export const POD_ENTRIES: Entry[] = [
  {
    pattern:
      /^(?:(?:Created|Started) (?:container|with docker id)|Container (?:created|started))\b/,
    proves: proves('run', 'succeeded'),
    example: 'Started container app',
  },
  {
    pattern:
      /^(?:[Pp]ulling image|Successfully pulled image|Container image "|Failed to (?:pull|inspect) image|Failed to apply default image tag)/,
    proves: PAST_THE_MOUNTS,
    example: 'Container image "app:1" already present on machine',
  },
  {
    pattern: /^Back-off (?:pulling image|restarting failed)/,
    proves: PAST_THE_MOUNTS,
    example: 'Back-off pulling image "app:1"',
  },
  {
    pattern: /^(?:Failed (?:to )?create pod sandbox|Pod sandbox changed)/,
    proves: PAST_THE_MOUNTS,
    example: 'Failed to create pod sandbox: rpc error: code = Unknown desc = no IP addresses left',
  },
  {
    pattern: /^Error: (?:ErrImage|ImagePullBackOff|InvalidImageName|ImageInspectError)/,
    proves: PAST_THE_MOUNTS,
    example: 'Error: ErrImagePull',
  },
  {
    // A container could not be created or started.
    reasons: ['Failed'],
    pattern: /^Error: /,
    proves: PAST_THE_MOUNTS,
    example: 'Error: secret "db-password" not found',
  },
  {
    pattern:
      /^Error syncing pod, skipping: \[?failed to "(?:StartContainer|SetupNetwork|CreatePodSandbox)"/,
    proves: PAST_THE_MOUNTS,
    example: 'Error syncing pod, skipping: failed to "StartContainer" for "app" with ErrImagePull',
  },
  {
    // One container restarts, as after a failed probe; the pod is not stopping.
    pattern: /^(?:Container|Killing) .{1,1000}will be (?:restarted|killed and re-?created)/,
    proves: PAST_THE_MOUNTS,
    example: 'Container app failed liveness probe, will be restarted',
  },
  {
    pattern: /^(?:Stopping container|Killing (?:container )?with (?:docker )?id) /,
    proves: proves('stop', 'started'),
    example: 'Stopping container app',
  },
  {
    pattern: /^error killing pod/,
    proves: proves('stop', 'failed'),
    example: 'error killing pod: failed to "KillPodSandbox" for "1f0c" with KillPodSandboxError',
  },
  {
    pattern: /^ephemeral volume (?<ephemeral>[\w.-]+): /,
    proves: proves('provision', 'failed'),
    example: 'ephemeral volume scratch: create PVC web-0-scratch: exceeded quota',
  },
];

export const CONTROLLER_ENTRIES: Entry[] = [
  {
    pattern: /^Deleted pod: (?<pod>[\w.-]+)/,
    proves: proves('remove', 'succeeded'),
    example: 'Deleted pod: web-5d9c7-x2x4q',
  },
];
