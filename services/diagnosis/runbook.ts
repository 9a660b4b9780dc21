// What each rule means and what to do about it. Findings, `volstate explain` and docs/rules.md all draw on this.

import {
  advice,
  describeObject,
  detachByHand,
  disruptive,
  driverLog,
  listAttachments,
  REMOVE_POD_DIRECTORY,
  REPAIR_FILE_SYSTEM,
  retainVolume,
} from '../../machines/rules/steps.js';
import type { NextStep } from '../../schemas/finding.js';
import type { Rule } from '../../schemas/rules.js';

/** The names that steps are filled in with. */
export interface Names {
  pod?: string;
  claim?: string;
  pv?: string;
  node?: string;
  attachment?: string;
  holder?: string;
  driver?: string;
  isOrphan?: boolean;
  isPvGone?: boolean;
  isClaimTerminating?: boolean;
}

export interface Page {
  meaning: string;
  severity: string;
  /** What looks like it and is not raised. */
  healthy: string;
  /** The cause that is given when nothing more is known. */
  usualCause: string;
  steps(names: Names): NextStep[];
}

const LEAK = 'warning while another pod waits for the volume, else info';

export const RUNBOOK: Record<Rule, Page> = {
  'provision-stalled': {
    meaning: 'A claim stays Pending.',
    severity: 'warning',
    healthy: 'A WaitForFirstConsumer claim that no pod wants yet.',
    usualCause: 'No provisioner has answered: it is not running, or the class names another.',
    steps: ({ claim, driver }) => [
      describeObject("Read the claim's Events.", 'pvc', claim),
      driverLog(driver, 'provisioner'),
    ],
  },
  'schedule-blocked': {
    meaning:
      'A pod cannot be placed because of its volume: zone, attach limit, ReadWriteOncePod or a missing claim.',
    severity: 'warning',
    healthy:
      'A pod that only waits for its claim to be provisioned, or for its predecessor to stop within its grace period.',
    usualCause: 'No node can take both the pod and its volume.',
    steps: ({ pod }) => [describeObject("Read the scheduler's reason for each node.", 'pod', pod)],
  },
  'attached-elsewhere': {
    meaning:
      'A node waits for a volume that another still holds: Multi-Attach, VolumeInUse, an RBD image in use.',
    severity: 'warning',
    healthy: 'Multi-Attach during a move, while the old pod stops and its node lets go.',
    usualCause: 'Another node has the volume and has not let go.',
    steps: ({ holder }) => [
      listAttachments('See which node has the volume, and whether its detach has begun.'),
      detachByHand(holder),
    ],
  },
  'attach-stalled': {
    meaning: 'An attach fails or hangs, and no other node holds the volume.',
    severity: 'warning',
    healthy: 'A few failed tries, then success.',
    usualCause: 'The attach has had no answer: the attacher or the storage system is down or slow.',
    steps: ({ driver }) => [driverLog(driver, 'controller and attacher')],
  },
  'mount-stalled': {
    meaning:
      'The device wait, stage or SetUp fails or hangs, or kubelet times out on the volumes of a pod that is not known to run.',
    severity: 'warning',
    healthy:
      'A few failed tries, then success. A pod that is stuck on its network or its image has its volumes.',
    usualCause:
      'Kubelet names no error: a call to the driver hangs, the attach is not done, or fsGroup ownership is still being changed.',
    steps: ({ pod, driver }) => [
      describeObject("Read the pod's Events.", 'pod', pod),
      ...(driver ? [driverLog(driver, 'node plugin')] : []),
    ],
  },
  'unmount-stalled': {
    meaning:
      'TearDown or UnmountDevice fails, or the volume stays in volumesInUse with no pod there.',
    severity: LEAK,
    healthy: 'The seconds that kubelet takes after a pod has gone.',
    usualCause: 'Kubelet has not finished unmounting. No Event ever says why.',
    steps: ({ node }) => [
      advice(
        `On ${node ?? 'the node'}, see with findmnt whether the volume is still mounted. If it is not, restart kubelet: running pods are not affected.`,
      ),
    ],
  },
  'detach-stalled': {
    meaning: 'No pod on the node needs the volume, yet it stays attached, or its detach fails.',
    severity: LEAK,
    healthy: 'The seconds between an unmount and the end of the detach.',
    usualCause: 'The detach has had no answer, or the controller has not begun it.',
    steps: ({ driver, node, attachment }) => [
      ...(attachment
        ? [
            describeObject(
              'See whether the detach has begun, and its last error.',
              'volumeattachment',
              attachment,
            ),
          ]
        : []),
      driverLog(driver, 'controller and attacher'),
      detachByHand(node),
    ],
  },
  'teardown-stalled': {
    meaning:
      'A pod stays Terminating, or its directory orphaned, because its volumes are not cleaned up; or it stays Terminating on a dead node and keeps its volume.',
    severity: 'warning; info for an orphaned directory',
    healthy: 'A pod within its grace period, or one held by a finalizer or its network.',
    usualCause: "Kubelet cannot clean up the pod's volumes.",
    steps: ({ isOrphan }) => [
      advice(
        "On the node, see with findmnt what is still mounted under the pod's directory. A force delete would hide the pod and leave that in place.",
      ),
      ...(isOrphan === false ? [] : [REMOVE_POD_DIRECTORY]),
    ],
  },
  'resize-stalled': {
    meaning: 'An expansion fails or hangs.',
    severity: 'warning',
    healthy: 'FileSystemResizePending while no pod uses the claim.',
    usualCause: 'No resizer has answered: the driver has none, or it is not running.',
    steps: ({ claim, driver }) => [
      describeObject("Read the claim's conditions and Events.", 'pvc', claim),
      driverLog(driver, 'resizer'),
    ],
  },
  'delete-stalled': {
    meaning: 'A PV or claim that should go does not.',
    severity: 'info',
    healthy:
      'A claim that a pod still names, a Bound PV, a retained PV, or one that waits for its detach.',
    usualCause:
      'A finalizer has not been removed: its controller is not running, or has not finished.',
    steps: ({ pv, claim, driver, isClaimTerminating }) => [
      isClaimTerminating
        ? describeObject('See which finalizers are left on the claim.', 'pvc', claim)
        : describeObject('See which finalizers are left.', 'pv', pv),
      driverLog(driver, 'provisioner'),
      advice(
        'As a last resort, remove the finalizer.',
        'Can lose data or leak the disk: nothing cleans up after it. Only when the disk is known to be detached, and gone or unwanted.',
      ),
    ],
  },
  'double-attach': {
    meaning:
      'A single-node volume is attached to two nodes at once. An attachment counts even while it is being deleted.',
    severity: 'critical',
    healthy:
      'Two nodes listing it in volumesInUse, a second attachment that is not attached, or an overlap shorter than the settling time.',
    usualCause:
      'Something attached the volume to a second node, and the storage system allowed it.',
    steps: () => [
      advice('Check at once, with findmnt on both nodes, whether both have the volume mounted.'),
      listAttachments('Find the attachment that no pod needs.'),
      advice(
        'If both have it mounted, stop both workloads now.',
        'Stops both workloads, which is the lesser harm: two writers corrupt the file system. Only when both nodes have it mounted.',
      ),
      detachByHand('the node that no longer needs it'),
    ],
  },
  'detach-while-in-use': {
    meaning: 'A volume was detached, by force or out of band, while its node still had it mounted.',
    severity: 'critical; info after an out-of-service taint',
    healthy: 'A detach after the unmount, even if the log says "force detaching" at a retry.',
    usualCause: 'The detach began while the node still listed the volume as in use.',
    steps: ({ node }) => [
      advice(`Make sure that nothing on ${node ?? 'the old node'} still writes to it.`),
      advice("Check the application's data for lost writes."),
      disruptive(
        'If it is still mounted there, restart the pods that use it, or reboot the node before it rejoins.',
        'a reboot takes down every pod on the node',
      ),
      REPAIR_FILE_SYSTEM,
    ],
  },
  'mount-without-attach': {
    meaning: 'A node tries to use a volume that is recorded as attached but is not.',
    severity: 'warning',
    healthy: 'A device that appears some seconds after the attach.',
    usualCause: 'The disk was detached behind Kubernetes, or appears under another device name.',
    steps: ({ node }) => [
      advice(
        `Compare the storage system's list of attachments with lsblk on ${node ?? 'the node'}.`,
      ),
      disruptive(
        'Cordon the node and delete the pod, so that the volume is detached and attached afresh. Uncordon it afterwards.',
        'a pod that no controller owns does not come back',
      ),
    ],
  },
  'volume-lost': {
    meaning: 'The PV or the disk is gone while a claim or a pod refers to it.',
    severity: 'critical',
    healthy: 'A PV whose deletion is seen just before that of its claim.',
    usualCause: 'The PV was deleted while it was bound. The disk itself may still exist.',
    steps: ({ pv, isPvGone }) => [
      advice(
        'Look for the disk in the storage system, in every region and account. Leave running pods alone: they may hold the last copy.',
      ),
      ...(isPvGone ? [] : [retainVolume(pv)]),
      advice(
        'If the disk exists, create the PV again with the same name and handle, and with reclaim policy Retain.',
      ),
      advice(
        'If it does not, restore a snapshot.',
        'Can lose data: what was written since the snapshot is not in it. Only when the disk is known to be gone.',
      ),
    ],
  },
  'phantom-mount-failure': {
    meaning: 'Mount failures keep coming for a pod that is running. Nothing is blocked.',
    severity: 'info',
    healthy: 'Warnings from before the pod started, or one failed refresh of a Secret.',
    usualCause: 'The pod has its volumes. Kubelet has lost track of one, usually after a restart.',
    steps: () => [
      advice(
        'Nothing needs doing now. Fix the error before the pod restarts, since it would then block the mount.',
      ),
    ],
  },
  'source-silent': {
    meaning: 'A live source that was heard has stopped, so the timeouts that rely on it are held.',
    severity: 'warning',
    healthy: 'A quiet cluster: its collector still sends heartbeats.',
    usualCause: 'The collector is down, or cannot reach the API server or Kafka.',
    steps: () => [
      advice("Read the collector's log. Stalls in this cluster go unseen until it is back."),
    ],
  },
};
