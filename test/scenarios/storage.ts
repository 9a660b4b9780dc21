// Nodes, volumes and attachments, changed in the order that Kubernetes changes them.
import { createHash } from 'node:crypto';
import { ApiObject, type Fields, NAMESPACE } from './api-object.js';
import type { Feed } from './feed.js';

export const DRIVER = 'disk.example.com';

export class Node extends ApiObject {
  private readonly lists = { inUse: new Set<string>(), attached: new Set<string>() };

  constructor(feed: Feed, name: string, instance: string) {
    super(feed, 'Node', name);
    const spec = { providerID: `aws:///eu-west-1a/${instance}` };
    this.write({ spec, status: this.condition('True') });
  }

  private condition(status: string) {
    return { conditions: [{ type: 'Ready', status, lastTransitionTime: this.time }] };
  }

  ready(status: 'True' | 'Unknown') {
    this.write({ status: this.condition(status) });
  }

  outOfService() {
    this.write({ spec: { taints: [{ key: 'node.kubernetes.io/out-of-service' }] } });
  }

  list(which: 'inUse' | 'attached', volume: Volume, isListed = true) {
    this.lists[which][isListed ? 'add' : 'delete'](volume.uniqueName);
    const volumesAttached = [...this.lists.attached].map((name) => ({ name, devicePath: '' }));
    this.write({ status: { volumesInUse: [...this.lists.inUse], volumesAttached } });
  }
}

export interface VolumeOptions {
  persistentVolume?: string;
  storageClass?: string;
  accessMode?: string;
  reclaimPolicy?: string;
  driver?: string;
  /** An in-tree source for the PV, and the name that the node lists give it. */
  inTree?: { source: Fields; uniqueName: string };
  /** Only the node lists show where it is attached. */
  noVolumeAttachment?: boolean;
  neverAttached?: boolean;
}

/** A claim, and later its PV (`pv-<claim>`) and VolumeAttachments. */
export class Volume {
  readonly claim: ApiObject;
  pv: ApiObject;
  readonly uniqueName: string;
  private readonly driver: string;
  private readonly spec: Fields;
  private readonly attachments = new Map<Node, ApiObject>();

  constructor(
    private readonly feed: Feed,
    name: string,
    readonly options: VolumeOptions,
  ) {
    this.driver = options.driver ?? DRIVER;
    this.claim = new ApiObject(feed, 'PersistentVolumeClaim', `${NAMESPACE}/${name}`);
    this.pv = new ApiObject(feed, 'PersistentVolume', options.persistentVolume ?? `pv-${name}`);
    this.uniqueName =
      options.inTree?.uniqueName ?? `kubernetes.io/csi/${this.driver}^${this.handle}`;
    this.spec = {
      storageClassName: options.storageClass ?? 'standard',
      accessModes: [options.accessMode ?? 'ReadWriteOnce'],
    };
    this.claim.write({
      metadata: { finalizers: ['kubernetes.io/pvc-protection'] },
      spec: { ...this.spec, resources: { requests: { storage: '1Gi' } } },
      status: { phase: 'Pending' },
    });
  }

  get handle() {
    return `disk-of-${this.pv.name}`;
  }

  bind() {
    const { inTree, reclaimPolicy = 'Delete' } = this.options;
    this.pv.write({
      metadata: { finalizers: ['kubernetes.io/pv-protection'] },
      spec: {
        ...this.spec,
        ...(inTree?.source ?? { csi: { driver: this.driver, volumeHandle: this.handle } }),
        claimRef: this.claim.ref,
        persistentVolumeReclaimPolicy: reclaimPolicy,
      },
      status: { phase: 'Pending' },
    });
    this.pv.write({ status: { phase: 'Bound' } });
    this.claim.write({ spec: { volumeName: this.pv.name } });
    this.claim.write({ status: { phase: 'Bound', capacity: { storage: '1Gi' } } });
    return this;
  }

  restorePersistentVolume() {
    this.pv = new ApiObject(this.feed, 'PersistentVolume', this.pv.name);
    this.bind();
  }

  selectNode(node: Node) {
    const annotations = { 'volume.kubernetes.io/selected-node': node.name };
    this.claim.write({ metadata: { annotations } });
  }

  request(storage: string) {
    this.claim.write({ spec: { resources: { requests: { storage } } } });
  }

  deleteClaim() {
    this.claim.terminating().gone();
    this.pv.write({ status: { phase: 'Released' } });
  }

  attachment(node: Node) {
    return this.options.noVolumeAttachment ? undefined : this.attachments.get(node);
  }

  startAttach(node: Node) {
    const hash = createHash('sha256').update(this.handle + this.driver + node.name);
    const name = `csi-${hash.digest('hex')}`;
    this.attachments.set(node, new ApiObject(this.feed, 'VolumeAttachment', name));
    const source = { persistentVolumeName: this.pv.name };
    this.attachment(node)?.write({
      spec: { attacher: this.driver, nodeName: node.name, source },
      status: { attached: false },
    });
  }

  /** The attacher is done; the controller has yet to notice. */
  published(node: Node) {
    if (!this.attachments.has(node)) this.startAttach(node);
    this.attachment(node)?.write({ status: { attached: true, attachError: undefined } });
  }

  attach(node: Node) {
    this.published(node);
    node.list('attached', this);
  }

  fails(step: 'attach' | 'detach', node: Node, message = 'rpc error: code = Internal desc = busy') {
    this.attachment(node)?.write({ status: { [`${step}Error`]: { message } } });
  }

  unstage(node: Node) {
    node.list('inUse', this, false);
  }

  startDetach(node: Node) {
    node.list('attached', this, false);
    this.attachment(node)?.terminating();
  }

  detached(node: Node) {
    this.attachment(node)?.gone();
    this.attachments.delete(node);
  }

  detach(node: Node) {
    this.startDetach(node);
    this.detached(node);
  }

  release(node: Node) {
    this.unstage(node);
    this.detach(node);
  }
}

/** A VolumeSnapshot of a claim, and later its content. */
export class Snapshot extends ApiObject {
  readonly content = new ApiObject(this.feed, 'VolumeSnapshotContent', `snapcontent-${this.uid}`);

  constructor(
    feed: Feed,
    name: string,
    private readonly source: Volume,
  ) {
    super(feed, 'VolumeSnapshot', `${NAMESPACE}/${name}`);
    this.write({ spec: { source: { persistentVolumeClaimName: source.claim.name } } });
  }

  private get path() {
    return `${NAMESPACE}/${this.name}`;
  }

  /** The snapshot controller makes its content. */
  accepted() {
    const source = { volumeHandle: this.source.handle };
    this.content.write({ spec: { driver: DRIVER, source, volumeSnapshotRef: this.ref } });
    this.event(
      'CreatingSnapshot',
      `Waiting for a snapshot ${this.path} to be created by the CSI driver.`,
    );
    return this.write({
      status: { boundVolumeSnapshotContentName: this.content.name, readyToUse: false },
    });
  }

  fails(error = 'rpc error: code = Internal desc = status 500') {
    const message = `Failed to check and update snapshot content: ${error}`;
    for (const object of [this.content, this])
      object.write({ status: { error: { message, time: this.time } } });
    this.content.event('SnapshotContentCheckandUpdateFailed', message);
    return this;
  }

  /** An earlier error stays in the status. */
  cut(creationTime = this.time) {
    this.content.write({ status: { creationTime: Date.parse(creationTime) * 1e6 } });
    this.event(
      'SnapshotCreated',
      `Snapshot ${this.path} was successfully created by the CSI driver.`,
    );
    return this.write({ status: { creationTime } });
  }

  ready() {
    for (const object of [this.content, this])
      object.write({ status: { readyToUse: true, error: undefined } });
    this.event('SnapshotReady', `Snapshot ${this.path} is ready to use.`);
    return this;
  }
}
