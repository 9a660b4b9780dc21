// Kubernetes' own periods and timeouts, at their defaults.
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';

/** Kubelet's `nodeStatusUpdateFrequency`. */
export const NODE_STATUS_MS = 10 * SECOND_MS;
/** Kubelet's housekeeping period. A container's start or stop, or a call to the node plugin, gets as long. */
export const POD_SYNC_MS = 2 * SECOND_MS;
/** A pod worker's `backOffPeriod` after a failed sync, with its jitter of up to a half. */
export const POD_BACK_OFF_MS = 15 * SECOND_MS;
/** `csiTimeout`: kubelet's wait for a call, and the controller's for a VolumeAttachment. */
export const CSI_TIMEOUT_MS = 2 * MINUTE_MS;
/** The cap of the back-off between two tries of an operation, in kubelet and in the controller. */
export const MAX_BACK_OFF_MS = 122 * SECOND_MS;
/** The controller's `ReconcilerMaxWaitForUnmountDuration`. */
export const MAX_WAIT_FOR_UNMOUNT_MS = 6 * MINUTE_MS;
/** The controller's `--attach-detach-reconcile-sync-period`, and the attacher's `--reconcile-sync`. */
export const RECONCILE_SYNC_MS = MINUTE_MS;
/** The attacher's `--timeout`. */
export const ATTACHER_TIMEOUT_MS = 15 * SECOND_MS;
/** The provisioner's and the resizer's `--timeout`. The snapshotter's calls get as long. */
export const SIDECAR_TIMEOUT_MS = 10 * SECOND_MS;
/** `--node-monitor-grace-period`. */
export const NODE_MONITOR_GRACE_MS = 50 * SECOND_MS;
/** The pod garbage collector's period. */
export const POD_GC_MS = 20 * SECOND_MS;
/** It leaves the pods of a deleted Node in quarantine this long, from one of its rounds to another. */
export const POD_GC_QUARANTINE_MS = 40 * SECOND_MS;
/** The scheduler's `podInitialBackoffSeconds`. */
export const SCHEDULER_BACK_OFF_MS = SECOND_MS;
/** Kubelet's `syncFrequency`, with its jitter of up to a half. It notices a resize at a pod's next sync. */
export const KUBELET_RESYNC_MS = 90 * SECOND_MS;
