import { ApiObject } from './api-object.js';
import { Feed, type FeedOptions } from './feed.js';
import { Pod, type PodVolume } from './pod.js';
import { DRIVER, Node, Volume, type VolumeOptions } from './storage.js';

export const INSTANCE_A = 'i-0aaaaaaaaaaaaaaa1';
export const INSTANCE_B = 'i-0bbbbbbbbbbbbbbb2';
export const EBS_ID = 'vol-0123456789abcdef0';
const ebsSource = { awsElasticBlockStore: { volumeID: `aws://eu-west-1a/${EBS_ID}` } };

export const IN_TREE_EBS: VolumeOptions = {
  inTree: { source: ebsSource, uniqueName: `kubernetes.io/aws-ebs/aws://eu-west-1a/${EBS_ID}` },
  noVolumeAttachment: true,
};
export const MIGRATED_EBS: VolumeOptions = {
  inTree: { source: ebsSource, uniqueName: `kubernetes.io/csi/ebs.csi.aws.com^${EBS_ID}` },
  driver: 'ebs.csi.aws.com',
};

/** Two nodes, a CSI driver and the classes `standard` and `delayed`. */
export class Cluster extends Feed {
  readonly a = new Node(this, 'node-a', INSTANCE_A);
  readonly b = new Node(this, 'node-b', INSTANCE_B);

  constructor(options?: FeedOptions) {
    super(options);
    this.driver(DRIVER, true);
    const classes = { standard: 'Immediate', delayed: 'WaitForFirstConsumer' };
    for (const [name, volumeBindingMode] of Object.entries(classes)) {
      new ApiObject(this, 'StorageClass', name).write({ provisioner: DRIVER, volumeBindingMode });
    }
  }

  driver(name: string, attachRequired: boolean) {
    new ApiObject(this, 'CSIDriver', name).write({ spec: { attachRequired } });
  }

  pendingClaim(name: string, options: VolumeOptions = {}) {
    return new Volume(this, name, options);
  }

  volume(name: string, options?: VolumeOptions) {
    return this.pendingClaim(name, options).bind();
  }

  pod(name: string, ...volumes: PodVolume[]) {
    return new Pod(this, name, volumes);
  }

  /** A pod of `owner`, such as `StatefulSet/db`, made from this revision of its template. */
  ownedPod(owner: string, name: string, volumes: PodVolume[], revision = 'r1') {
    const [kind, ownerName] = owner.split('/');
    return new Pod(this, name, volumes, {
      ownerReferences: [{ kind, name: ownerName, controller: true }],
      labels: { 'controller-revision-hash': revision },
    });
  }

  /** The attach succeeds and the pod starts, without delay. */
  start(pod: Pod, volume: Volume, node: Node) {
    volume.attach(node);
    pod.attachSucceeds(volume);
    return pod.run();
  }

  /** Does `action` every 30 s, from second `from` to second `to`. */
  repeat(from: number, to: number, action: () => void) {
    for (let second = from; second <= to; second += 30) {
      this.at(second);
      action();
    }
  }
}

type StoryOptions = FeedOptions & VolumeOptions;

/** At second 0, the claim `data` is bound to `pv-data`. */
export function bound(options: StoryOptions = {}) {
  const c = new Cluster(options);
  return { c, a: c.a, b: c.b, data: c.volume('data', options) };
}

/** At second 0, the pod `web` is also scheduled to node-a. */
export function scheduled(options?: StoryOptions) {
  const story = bound(options);
  return { ...story, web: story.c.pod('web', story.data).on(story.a) };
}

/** `web` has run since second 5, and it is now second 100. */
export function running(options?: StoryOptions) {
  const story = scheduled(options);
  story.c.at(5).start(story.web, story.data, story.a);
  story.c.at(100);
  return story;
}
