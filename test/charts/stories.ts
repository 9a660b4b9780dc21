// Stories that take the transitions which the recordings do not. `takes` lists some, in order.
import { bound, Cluster, IN_TREE_EBS, running, scheduled } from '../scenarios/cluster.js';
import { timestamp } from '../scenarios/feed.js';
import { failsToAttach, failsToMount, loop, runs } from '../scenarios/loops.js';
import { secret } from '../scenarios/pod.js';
import { Snapshot } from '../scenarios/storage.js';

const EVENTS_ONLY = { kinds: ['Event'] };
const QUOTA = 'failed to provision volume with StorageClass "standard": quota exceeded';
const SINGLE_POD =
  '2 node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode';

const findsNoDevice = (pod) =>
  pod.kubelet(
    'FailedMount',
    'MountVolume.WaitForAttach failed for volume "pv-data" : volume disk-of-pv-data is not attached for volume attachment csi-1',
  );

/** `web` has the claim and is stopping with this grace period, and `next` waits to be scheduled. */
function handover(options, graceSeconds) {
  const story = running({ ...options, accessMode: 'ReadWriteOncePod' });
  story.web.delete(graceSeconds);
  return { ...story, next: story.c.pod('next', story.data).unschedulable(SINGLE_POD) };
}

export const STORIES = {
  'a claim that no pod holds stays Terminating': {
    takes: ['claimDeletionIsDue', 'deleteTimeout'],
    tell(options) {
      const { c } = running(options);
      c.volume('spare').claim.terminating();
      return c;
    },
  },
  'a Released PV waits for its detach, and is then deleted': {
    takes: ['deletionWaitsForDetach', 'volumeDeletionIsDue', 'volumeIsGone'],
    tell(options) {
      const { c, a, data, web } = running(options);
      web.leave();
      data.deleteClaim();
      c.at(110);
      data.release(a);
      c.at(120);
      data.pv.gone();
      return c;
    },
  },
  'a retained PV outlives its claim': {
    takes: ['claimWasBound', 'volumeIsUnclaimed'],
    tell(options) {
      const { c, data } = bound({ ...options, reclaimPolicy: 'Retain' });
      c.at(10);
      data.deleteClaim();
      return c;
    },
  },
  'a Pending claim is deleted, and was never bound': {
    takes: ['claimWantsVolume', 'claimIsPending', 'claimIsGone'],
    never: ['claimWasBound'],
    tell(options) {
      const c = new Cluster(options);
      const data = c.pendingClaim('data');
      c.at(10);
      data.claim.write({
        metadata: { finalizers: ['provisioner.storage.kubernetes.io/cloning-protection'] },
      });
      data.claim.terminating();
      c.at(20);
      data.claim.gone();
      return c;
    },
  },
  'only Events show a claim waiting, failing and getting its volume': {
    takes: ['waitForConsumerIsReported', 'provisioningIsReported', 'provisioningSucceeded'],
    tell(options) {
      const c = new Cluster({ ...options, ...EVENTS_ONLY });
      const { claim } = c.pendingClaim('data');
      claim.event(
        'WaitForFirstConsumer',
        'waiting for first consumer to be created before binding',
      );
      c.at(10);
      claim.event('ProvisioningFailed', QUOTA);
      c.at(20);
      claim.event('ProvisioningSucceeded', 'Successfully provisioned volume pv-data');
      return c;
    },
  },
  'only a log shows a delete failing, until that is too old to count': {
    takes: ['deletionFails', 'nothingIsKnown'],
    tell(options) {
      const c = new Cluster({ ...options, kinds: [] });
      const receivedAt = Date.parse(timestamp(0));
      c.log({
        step: 'delete',
        outcome: 'failed',
        volume: { persistentVolume: 'pv-data' },
        receivedAt,
      });
      c.repeat(30, 3600, () => c.catchesUp());
      return c;
    },
  },
  'a volume grows slowly, and its file system waits for a pod': {
    takes: ['moreSpaceIsRequested', 'resizeTimeout', 'onlyFileSystemIsLeft', 'resizeIsOver'],
    tell(options) {
      const { c, data } = bound(options);
      c.at(10);
      data.request('2Gi');
      c.at(400);
      data.claim.write({
        status: { conditions: [{ type: 'FileSystemResizePending', status: 'True' }] },
      });
      c.at(500);
      data.claim.write({ status: { conditions: [], capacity: { storage: '2Gi' } } });
      return c;
    },
  },
  'the old detach is seen just after the new attach': {
    takes: ['attachedToTwoNodes', 'attachedToOneNode'],
    tell(options) {
      const { c, a, b, data, web } = running(options);
      web.leave();
      data.unstage(a);
      data.startDetach(a);
      c.at(110).start(c.pod('next', data).on(b), data, b);
      c.at(113);
      data.detached(a);
      return c;
    },
  },
  'a bound PV is deleted, and made again': {
    takes: ['volumeIsMissing', 'lossSettling', 'volumeIsBackOrUnneeded'],
    tell(options) {
      const { c, data } = running(options);
      data.pv.terminating().gone();
      c.at(200);
      data.restorePersistentVolume();
      return c;
    },
  },
  'the watch breaks while a claim and an attach wait': {
    takes: ['overdueWaitIsUnproven', 'noOverdueWaitIsUnproven'],
    never: ['provisionTimeout', 'attachTimeout'],
    tell(options) {
      const { c, a, data, web } = scheduled(options);
      const spare = c.pendingClaim('spare');
      data.startAttach(a);
      c.at(10).breaksFor(900);
      spare.bind();
      c.start(web, data, a);
      return c;
    },
  },
  'a change of class is slow': {
    takes: ['otherClassIsRequested', 'modifyTimeout', 'modificationIsOver'],
    tell(options) {
      const { c, data } = bound(options);
      data.claim.write({ spec: { volumeAttributesClassName: 'gold' } });
      c.at(400);
      data.claim.write({ status: { currentVolumeAttributesClassName: 'gold' } });
      return c;
    },
  },
  'the attach fails for pod after pod, and then the mount does': {
    takes: [
      'attachFailsAcrossPods',
      'attachRunTimeout',
      'mountFailsAcrossPods',
      'mountRunTimeout',
      'nothingFailsAcrossPods',
    ],
    tell(options) {
      const { c, data } = bound(options);
      for (const fails of [failsToAttach, failsToMount]) {
        const { pod, node } = loop(c, data, { times: 3, everySeconds: 80, lives: fails(c, data) });
        c.at(c.now + 20);
        pod.leave();
        data.release(node);
      }
      return c;
    },
  },
  'pod after pod is refused a volume that another node holds': {
    takes: ['handoverFailsAcrossPods', 'handoverRunTimeout'],
    tell(options) {
      const { c, b, data, web } = running(options);
      const [lives, ends] = [(pod) => pod.multiAttach(data, web), (pod) => pod.leave()];
      loop(c, data, { times: 3, everySeconds: 80, nodes: [b], lives, ends });
      return c;
    },
  },
  'a pod is recreated in a loop': {
    takes: ['cyclesComeQuickly', 'cyclesHaveStopped'],
    tell(options) {
      const { c, data } = bound(options);
      loop(c, data, { times: 6, everySeconds: 40, lives: runs(c, data) });
      return c;
    },
  },
  'kubelet warns of a volume for some minutes': {
    takes: ['volumeIsAbnormal', 'healthTimeout', 'volumeIsWellOrUnmounted'],
    tell(options) {
      const { c, web } = running(options);
      c.repeat(100, 300, () => web.kubelet('VolumeConditionAbnormal', 'Volume data: I/O errors'));
      return c;
    },
  },
  'a claim is deleted just before its pod': {
    takes: ['claimIsDeletedInUse', 'podsAreStopping'],
    never: ['claimSettling'],
    tell(options) {
      const { c, data, web } = running(options);
      data.claim.terminating();
      c.at(103);
      web.leave();
      return c;
    },
  },
  'a claim is deleted under one pod and then another, and is made again for its retained PV': {
    takes: [
      'claimIsDeletedInUse',
      'claimSettling',
      'podsHaveStopped',
      'claimIsBackOrInUse',
      'podsHaveStopped',
      'claimIsBackOrInUse',
    ],
    tell(options) {
      const { c, a, data, web } = running({ ...options, reclaimPolicy: 'Retain' });
      data.claim.terminating();
      c.at(200);
      web.stop();
      const next = c.at(210).pod('next', data).on(a);
      c.at(300);
      for (const pod of [web, next]) pod.leave();
      data.deleteClaim();
      c.at(310)
        .pendingClaim('data')
        .claim.write({ spec: { volumeName: 'pv-data' }, status: { phase: 'Bound' } });
      return c;
    },
  },
  'the storage system loses an attachment under a running pod': {
    takes: ['storageLacksAttachment', 'outOfBandSettling', 'oldMountIsGone'],
    tell(options) {
      const { c, a, data, web } = running(options);
      data.fails('attach', a);
      c.at(200);
      web.leave();
      return c;
    },
  },
  'a snapshot is slow at every step': {
    takes: [
      'snapshotIsRequested',
      'cutTimeout',
      'snapshotIsCut',
      'readyTimeout',
      'snapshotIsReady',
      'snapshotIsBeingDeleted',
      'snapshotDeleteTimeout',
      'snapshotIsGone',
    ],
    tell(options) {
      const { c, data } = bound(options);
      const backup = new Snapshot(c, 'backup', data).accepted();
      for (const [second, step] of [
        [400, 'cut'],
        [4100, 'ready'],
        [4200, 'terminating'],
        [4600, 'gone'],
      ]) {
        c.at(second);
        backup[step]();
      }
      return c;
    },
  },
  'only a log shows a snapshot failing, until that is too old to count': {
    takes: [
      'snapshotIsRequested',
      'overdueWaitIsUnproven',
      'noSnapshotIsKnown',
      'noOverdueWaitIsUnproven',
    ],
    tell(options) {
      const c = new Cluster({ ...options, kinds: [] });
      const receivedAt = Date.parse(timestamp(0));
      c.log({ step: 'snapshot', outcome: 'failed', snapshot: { content: 'backup' }, receivedAt });
      c.repeat(30, 3600, () => c.catchesUp());
      return c;
    },
  },
  'an in-tree volume stays attached after its pod has gone': {
    takes: ['attachIsDone', 'nothingNeedsIt', 'notAttached'],
    tell(options) {
      const { c, a, data, web } = running({ ...options, ...IN_TREE_EBS });
      web.leave();
      data.unstage(a);
      c.at(110);
      data.detach(a);
      return c;
    },
  },
  'an attach that has stalled turns out to wait for another node': {
    takes: ['attachTimeout', 'anotherNodeHoldsIt'],
    tell(options) {
      const { c, a, b, data, web } = scheduled(options);
      data.startAttach(a);
      c.repeat(2, 200, () => web.attachFails(data));
      data.attach(b);
      return c;
    },
  },
  'the holder outlasts its grace period': {
    takes: ['holderIsStopping', 'holderGracePeriod', 'handoverTimeout'],
    tell(options) {
      const { c, b, data, web } = running(options);
      web.delete(60);
      c.pod('next', data).on(b).multiAttach(data, web);
      return c;
    },
  },
  'the unmount is seen just after the detach': {
    takes: ['detachedUnderMount', 'wasUnmountedFirst'],
    tell(options) {
      const { c, a, data, web } = running(options);
      web.leave();
      c.at(130);
      data.detach(a);
      c.at(133);
      data.unstage(a);
      return c;
    },
  },
  'a dead node loses its volume, and comes back to unmount it': {
    takes: ['detachSettling', 'unmountedOrReattached'],
    tell(options) {
      const { c, a, data, web } = running(options);
      a.ready('Unknown');
      web.forceDelete();
      c.at(460);
      data.detach(a);
      c.at(500);
      a.ready('True');
      data.unstage(a);
      return c;
    },
  },
  'a dead node comes back after its volume has moved on': {
    takes: ['detachSettling', 'attachedElsewhereSince', 'unmountedOrReattached'],
    tell(options) {
      const { c, a, b, data, web } = running(options);
      a.ready('Unknown');
      web.forceDelete();
      c.at(460);
      data.detach(a);
      c.at(500).start(c.pod('next', data).on(b), data, b);
      c.at(600);
      data.unstage(a);
      return c;
    },
  },
  'a pod is deleted before it is scheduled': {
    takes: ['podIsDeletedUnscheduled'],
    never: ['mountIsDue', 'mountIsProven', 'podIsStopping', 'stoppedPodWaitsForUnmount'],
    tell(options) {
      const { c, data } = bound(options);
      const web = c.pod('web', data);
      c.at(10);
      web.delete(0);
      c.at(20);
      web.gone();
      return c;
    },
  },
  'only Events show a pod being replaced by one of its name that finds no node': {
    takes: ['mountIsDue', 'podHasNoNode'],
    tell(options) {
      const { c, data, web } = scheduled({ ...options, ...EVENTS_ONLY });
      web.mountFails(data);
      c.at(10);
      web.unschedulable('2 node(s) had volume node affinity conflict');
      return c;
    },
  },
  'a pod waits for its claim, and then for something else': {
    takes: ['volumeBlocksScheduling', 'volumeAllowsScheduling'],
    tell(options) {
      const { c, data } = bound(options);
      const web = c.pod('web', data).unschedulable('2 node(s) had volume node affinity conflict');
      c.at(30);
      web.unschedulable('2 Insufficient cpu');
      return c;
    },
  },
  'the pod that has a ReadWriteOncePod claim stops in time': {
    takes: ['predecessorIsStopping', 'predecessorIsNotStopping'],
    tell(options) {
      const { c, web } = handover(options, 60);
      c.at(120);
      web.stop();
      return c;
    },
  },
  'the pod that has a ReadWriteOncePod claim outlasts its grace period': {
    takes: ['predecessorGracePeriod', 'scheduleTimeout'],
    tell: (options) => handover(options, 60).c,
  },
  "kubelet's log misses the device once, and the mount then fails in another way": {
    takes: ['deviceIsMissing', 'deviceIsFound'],
    never: ['deviceSettling'],
    tell(options) {
      const { c, a, data, web } = scheduled(options);
      const about = { pod: web.ref, volume: { podVolume: 'data' } };
      data.attach(a);
      c.at(10).log({ step: 'mount', outcome: 'failed', problem: 'deviceMissing', ...about });
      c.at(1000);
      web.mountFails(data);
      return c;
    },
  },
  'the device stays away, and the mount then fails in another way': {
    takes: ['deviceIsMissing', 'deviceSettling', 'deviceIsFound'],
    tell(options) {
      const { c, a, data, web } = scheduled(options);
      data.attach(a);
      c.at(10);
      findsNoDevice(web);
      c.at(1000);
      web.mountFails(data);
      return c;
    },
  },
  'a missing Secret holds a pod up, and then its disk does': {
    takes: ['thisVolumeIsNotToBlame', 'thisVolumeIsToBlame'],
    tell(options) {
      const { c, a, data } = bound(options);
      const web = c.pod('web', data, secret('tls')).on(a);
      data.attach(a);
      c.at(5);
      web.mountFails('tls', 'secret "tls" not found');
      c.repeat(20, 80, () => web.mountFails(data));
      return c;
    },
  },
  'a running pod reports mount failures, and then cannot mount again after a reboot': {
    takes: [
      'failsWhileRunning',
      'noLongerFailsWhileRunning',
      'failsToRemount',
      'remountTimeout',
      'noLongerFailsToRemount',
    ],
    tell(options) {
      const { c, data, web } = running(options);
      web.mountFails(data);
      c.at(110);
      const lost = { terminated: { reason: 'Unknown', exitCode: 255 } };
      const conditions = [{ type: 'PodReadyToStartContainers', status: 'False' }];
      web.write({ status: { conditions, containerStatuses: [{ name: 'app', state: lost }] } });
      c.repeat(120, 400, () => web.mountFails(data));
      c.at(410);
      web.run();
      return c;
    },
  },
  'a Terminating pod keeps its volume until its dead node is back': {
    takes: ['gracePeriod', 'keepsVolumeOnDeadNode', 'deadNodeTimeout', 'nodeIsBackOrVolumeIsFree'],
    tell(options) {
      const { c, a, web } = running(options);
      a.ready('Unknown');
      web.delete();
      c.at(400);
      a.ready('True');
      return c;
    },
  },
  "kubelet's log shows TearDown failing, working, and leaving the pod's directory": {
    takes: ['tearDownFails', 'tearDownRetryTimeout', 'tearDownNoLongerFails', 'podCleanupFails'],
    tell(options) {
      const { c, web } = running(options);
      const about = { pod: web.ref, volume: { podVolume: 'data' } };
      web.forceDelete();
      c.repeat(110, 300, () => c.log({ step: 'unmount', outcome: 'failed', ...about }));
      c.at(310).log({ step: 'unmount', outcome: 'succeeded', ...about });
      c.at(320).log({ step: 'teardown', outcome: 'failed', pod: web.ref });
      return c;
    },
  },
};
