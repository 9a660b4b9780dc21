import { ApiObject, type Fields, NAMESPACE } from './api-object.js';
import { type Feed, timestamp } from './feed.js';
import type { Node, Volume } from './storage.js';

/** A claim, or an entry of `spec.volumes` as it is. */
export type PodVolume = Volume | (Fields & { name: string; claim?: undefined });

export const secret = (name: string, optional = false) => ({
  name,
  secret: { secretName: name, optional },
});

export class Pod extends ApiObject {
  private node?: Node;
  private startedAt?: string;

  constructor(
    feed: Feed,
    name: string,
    private readonly volumes: PodVolume[],
    metadata: Fields = {},
  ) {
    super(feed, 'Pod', `${NAMESPACE}/${name}`);
    const entries = volumes.map((volume) =>
      volume.claim
        ? { name: volume.claim.name, persistentVolumeClaim: { claimName: volume.claim.name } }
        : volume,
    );
    const containers = [{ name: 'app', volumeMounts: entries.map(({ name }) => ({ name })) }];
    this.write({
      metadata,
      spec: { volumes: entries, containers, terminationGracePeriodSeconds: 30 },
      status: { phase: 'Pending' },
    });
  }

  private container(phase: string, state: Fields) {
    return this.write({ status: { phase, containerStatuses: [{ name: 'app', state }] } });
  }

  unschedulable(why: string) {
    const message = `0/2 nodes are available: ${why}.`;
    const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message };
    this.write({ status: { conditions: [{ ...condition, lastTransitionTime: this.time }] } });
    this.event('FailedScheduling', message, { component: 'default-scheduler' });
    return this;
  }

  /** It is scheduled, and kubelet lists its volumes as in use. */
  on(node: Node) {
    this.node = node;
    const conditions = [{ type: 'PodScheduled', status: 'True', lastTransitionTime: this.time }];
    this.write({ spec: { nodeName: node.name }, status: { conditions } });
    this.event('Scheduled', `Successfully assigned ${NAMESPACE}/${this.name} to ${node.name}`);
    for (const volume of this.volumes) {
      if (volume.claim && !volume.options.neverAttached) node.list('inUse', volume);
    }
    return this.waiting('ContainerCreating');
  }

  waiting(reason: string) {
    return this.container('Pending', { waiting: { reason } });
  }

  run() {
    this.startedAt = this.time;
    this.kubelet('Started', 'Started container app');
    return this.container('Running', { running: { startedAt: this.startedAt } });
  }

  delete(graceSeconds = 30) {
    const deletionTimestamp = timestamp(this.feed.now + graceSeconds);
    return this.write({
      metadata: { deletionTimestamp, deletionGracePeriodSeconds: graceSeconds },
    });
  }

  stop() {
    const terminated = { startedAt: this.startedAt, finishedAt: this.time };
    return this.container(this.startedAt ? 'Succeeded' : 'Failed', { terminated });
  }

  /** Deleted, stopped and removed without delay. */
  leave() {
    this.delete().stop().delete(0).gone();
  }

  forceDelete() {
    this.delete(0).gone();
  }

  kubelet(reason: string, message: string) {
    this.event(reason, message, { component: 'kubelet', host: this.node?.name });
  }

  mountFails(volume: Volume | string, error = 'rpc error: code = Internal desc = bad superblock') {
    const [step, name] =
      typeof volume === 'string' ? ['SetUp', volume] : ['MountDevice', volume.pv.name];
    this.kubelet('FailedMount', `MountVolume.${step} failed for volume "${name}" : ${error}`);
  }

  mountTimesOut(unmounted: string, unattached = unmounted) {
    const lists = `unmounted volumes=[${unmounted}], unattached volumes=[${unattached}]`;
    const message = `Unable to attach or mount volumes: ${lists}: timed out waiting for the condition`;
    this.kubelet('FailedMount', message);
  }

  attachSucceeds({ pv }: Volume) {
    this.event('SuccessfulAttachVolume', `AttachVolume.Attach succeeded for volume "${pv.name}" `);
  }

  attachFails({ pv }: Volume, error = 'rpc error: code = Internal desc = busy') {
    const message = `AttachVolume.Attach failed for volume "${pv.name}" : ${error}`;
    this.event('FailedAttachVolume', message, { component: 'attachdetach-controller' });
  }

  multiAttach({ pv }: Volume, holder?: Pod) {
    const why = holder
      ? `used by pod(s) ${holder.name}`
      : "exclusively attached to one node and can't be attached to another";
    const message = `Multi-Attach error for volume "${pv.name}" Volume is already ${why}`;
    this.event('FailedAttachVolume', message, { component: 'attachdetach-controller' });
  }
}
