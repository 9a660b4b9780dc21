import { byKubelet, type Entry, proves, UID } from './entry.js';

/** Kubelet mounts first, so anything that it says of a sandbox or an image proves the mounts. */
const PAST_THE_MOUNTS = proves('sandbox', 'succeeded');

export const POD_ENTRIES: Entry[] = byKubelet([
  {
    pattern:
      /^(?:(?:Created|Started) (?:container|with docker id)|Container (?:created|started))\b/,
    keywords: ['Created', 'Started', 'created', 'started'],
    proves: proves('run', 'succeeded'),
    example: 'Started container app',
  },
  {
    pattern:
      /^(?:[Pp]ulling image|Successfully pulled image|Container image "|Failed to (?:pull|inspect) image|Failed to apply default image tag)/,
    keywords: ['image'],
    proves: PAST_THE_MOUNTS,
    example: 'Container image "app:1" already present on machine',
  },
  {
    pattern: /^Back-off (?:pulling image|restarting failed)/,
    keywords: ['Back-off'],
    proves: PAST_THE_MOUNTS,
    example: 'Back-off pulling image "app:1"',
  },
  {
    pattern: /^(?:Failed (?:to )?create pod sandbox|Pod sandbox changed)/,
    keywords: ['sandbox'],
    proves: PAST_THE_MOUNTS,
    example: 'Failed to create pod sandbox: rpc error: code = Unknown desc = no IP addresses left',
  },
  {
    pattern: /^Error: (?:ErrImage|ImagePullBackOff|InvalidImageName|ImageInspectError)/,
    keywords: ['ErrImage', 'ImagePull', 'ImageName', 'ImageInspect'],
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
      /^Error syncing pod[^:]{0,400}: \[?failed to "?(?:StartContainer|SetupNetwork|CreatePodSandbox)/,
    keywords: ['syncing'],
    proves: PAST_THE_MOUNTS,
    example: 'Error syncing pod, skipping: failed to "StartContainer" for "app" with ErrImagePull',
  },
  {
    // One container restarts, as after a failed probe; the pod is not stopping.
    pattern: /^(?:Container|Killing) .{1,1000}will be (?:restarted|killed and re-?created)/,
    keywords: ['restarted', 'killed'],
    proves: PAST_THE_MOUNTS,
    example: 'Container app failed liveness probe, will be restarted',
  },
  {
    pattern: /^(?:Stopping container|Killing (?:container )?with (?:docker )?id) /,
    keywords: ['Stopping', 'Killing'],
    proves: proves('stop', 'started'),
    example: 'Stopping container app',
  },
  {
    pattern:
      /^(?:Error syncing pod[^:]{0,400}: )?(?:error killing pod|\[?failed to "?Kill(?:PodSandbox|Container))/,
    keywords: ['killing', 'KillPod', 'KillContainer'],
    proves: proves('stop', 'failed'),
    example: 'error killing pod: failed to "KillPodSandbox" for "1f0c" with KillPodSandboxError',
  },
  {
    pattern: /^ephemeral volume (?<ephemeral>[\w.-]+): /,
    keywords: ['volume'],
    proves: proves('provision', 'failed'),
    example: 'ephemeral volume scratch: create PVC web-0-scratch: exceeded quota',
  },
  {
    // A paste may cut a row's message off, and a lost success would leave a false alarm.
    reasons: ['Pulling', 'Pulled', 'Created', 'Started'],
    proves: PAST_THE_MOUNTS,
    example: 'Container ima',
  },
]);

export const CONTROLLER_ENTRIES: Entry[] = [
  {
    pattern: /^Deleted pod: (?<pod>[\w.-]+)/,
    keywords: ['Deleted'],
    proves: proves('remove', 'succeeded'),
    example: 'Deleted pod: web-5d9c7-x2x4q',
  },
];

export const POD_LOG_ENTRIES: Entry[] = [
  ...byKubelet([
    {
      pattern: /^SyncLoop \(?DELETE\b(?:, "?\w{1,10}"?\): (?<pod>[\w.,()" -]{1,8000}))?/,
      keywords: ['DELETE'],
      needs: ['pod'],
      proves: proves('remove', 'started'),
      example: `SyncLoop (DELETE, "api"): "web-0_shop(${UID})"`,
    },
    {
      pattern: /^SyncLoop \(?REMOVE\b(?:, "?\w{1,10}"?\): (?<pod>[\w.,()" -]{1,8000}))?/,
      keywords: ['REMOVE'],
      needs: ['pod'],
      proves: proves('remove', 'succeeded'),
      example: '"SyncLoop REMOVE" source="api" pods=["shop/web-0"]',
    },
    {
      pattern:
        /^SyncLoop \(PLEG\): (?:"(?<pod>[^"]{1,400})", event|event for pod).{0,200}ContainerStarted/,
      keywords: ['ContainerStarted'],
      needs: ['pod'],
      proves: [...PAST_THE_MOUNTS, ...proves('run', 'succeeded')],
      example: `"SyncLoop (PLEG): event for pod" pod="shop/web-0" event={"ID":"${UID}","Type":"ContainerStarted","Data":"13f9"}`,
    },
  ]),
  {
    pattern:
      /^Forced deletion of (?:orphaned|unscheduled terminating) Pod (?:(?<pod>[\w./-]{1,320}) )?succeeded/,
    keywords: ['Forced'],
    needs: ['pod'],
    proves: proves('remove', 'succeeded'),
    example: 'Forced deletion of orphaned Pod shop/web-0 succeeded',
  },
  {
    pattern: /^Successfully bound pod to node/,
    keywords: ['bound'],
    needs: ['pod'],
    proves: proves('schedule', 'succeeded'),
    example: '"Successfully bound pod to node" pod="shop/web-0" node="node-a" evaluatedNodes=3',
  },
  {
    pattern: /^pod (?<pod>[\w./-]{1,320}) is bound successfully on node "?(?<node>[\w.-]{1,253})/,
    keywords: ['bound'],
    proves: proves('schedule', 'succeeded'),
    example: 'pod shop/web-0 is bound successfully on node "node-a", 3 nodes evaluated',
  },
];
