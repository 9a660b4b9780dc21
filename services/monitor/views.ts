// Lays the stored records out as the facts that the charts read.
import { exists, NEVER, unchangedUntil } from '../../machines/evidence.js';
import type {
  AttachmentView,
  Hearing,
  MountFacts,
  MountView,
  PodVolumeFacts,
  VolumeFacts,
} from '../../machines/knowledge.js';
import { isGone, isPastMounts } from '../../machines/pod-state.js';
import { DEFAULT_TIMEOUTS_MS } from '../../machines/rules/index.js';
import type { MonitorConfig } from '../../schemas/config.js';
import type { ClaimFact, ObjectKind } from '../../schemas/fact.js';
import { readUniqueName } from './names.js';
import { isUnknownNode, nodeKeyOf } from './pods.js';
import type { MountRecord, PodRecord, VolumeRecord } from './records.js';
import type { Sources } from './sources.js';
import type { ClusterState } from './state.js';
import { hearingOf } from './uncertainty.js';
import { attachmentOn } from './volumes.js';

function driverIn(uniqueName: string | undefined): string | undefined {
  const read = uniqueName === undefined ? undefined : readUniqueName(uniqueName);
  return read && 'key' in read ? read.driver : undefined;
}

export const driverOf = (volume: VolumeRecord): string | undefined =>
  volume.persistentVolumes[0]?.driver ??
  volume.attachments.find(({ object }) => object)?.object?.driver ??
  volume.claims[0]?.provisioner ??
  driverIn(volume.uniqueName);

type Timeouts = VolumeFacts['timeoutsMs'];
const globalTimeouts = new WeakMap<MonitorConfig, Timeouts>();

function timeoutsFor(config: MonitorConfig, driver?: string, storageClass?: string): Timeouts {
  let global = globalTimeouts.get(config);
  if (!global) {
    global = { ...DEFAULT_TIMEOUTS_MS, ...config.timeouts };
    globalTimeouts.set(config, global);
  }
  const byDriver = driver === undefined ? undefined : config.drivers[driver]?.timeouts;
  const byClass =
    storageClass === undefined ? undefined : config.storageClasses[storageClass]?.timeouts;
  return byDriver || byClass ? { ...global, ...byDriver, ...byClass } : global;
}

const hasName = (record: VolumeRecord, prefix: string): boolean =>
  record.names.some((name) => name.startsWith(prefix));

/** The facts of one cluster at one second. Each volume's are built once. */
export class Views {
  private readonly hearing: Hearing;
  private readonly built = new Map<number, VolumeFacts>();

  constructor(
    private readonly state: ClusterState,
    private readonly sources: Sources,
    now: number,
  ) {
    this.hearing = sources.hearing(now);
  }

  volume(volume: VolumeRecord): VolumeFacts {
    let facts = this.built.get(volume.id);
    if (!facts) {
      facts = this.build(volume);
      this.built.set(volume.id, facts);
    }
    return facts;
  }

  mount(volume: VolumeFacts, mount: MountView): MountFacts {
    const pod = mount.pod as PodRecord;
    const readsSiblings = pod.volumeIds.length > 1 && !isPastMounts(pod) && !isGone(mount);
    return { volume, mount, siblings: readsSiblings ? this.siblings(mount) : [] };
  }

  private siblings(own: MountView): PodVolumeFacts[] {
    return (own.pod as PodRecord).volumeIds.flatMap((id) => {
      const record = this.state.tables.volumes.get(id);
      const volume = record && this.volume(record);
      const mount = volume?.mounts.find(({ pod }) => pod === own.pod);
      return volume && mount && mount.known !== own.known ? [{ volume, mount }] : [];
    });
  }

  private build(record: VolumeRecord): VolumeFacts {
    const { tables, config } = this.state;
    const { claims, persistentVolumes, trails, lastDetachAt } = record;
    const className = claims[0]?.storageClass ?? persistentVolumes[0]?.storageClass;
    const knownClass = tables.storageClasses.get(className);
    const storageClass = exists(knownClass) ? knownClass : undefined;
    const driverName = driverOf(record) ?? knownClass?.provisioner;
    const driver = tables.drivers.get(driverName);
    const attachRequired = exists(driver)
      ? driver.attachRequired
      : persistentVolumes[0]?.attachable;
    const facts: VolumeFacts = {
      hearing: this.hearing,
      timeoutsMs: timeoutsFor(config, driverName, className),
      claims,
      persistentVolumes,
      storageClass,
      attachRequired,
      perPod: record.names.length === 0,
      claimAbsent:
        claims.length === 0 &&
        this.isAbsent('PersistentVolumeClaim', record) &&
        hasName(record, 'claim:'),
      persistentVolumeAbsent:
        persistentVolumes.length === 0 && this.isAbsent('PersistentVolume', record),
      podsKnownUntil: this.podsKnownUntil(record),
      lastDetachAt,
      trails,
      attachments: [],
      mounts: [],
    };
    this.place(record, facts);
    facts.hearing = hearingOf(facts, this.sources.gaps);
    return facts;
  }

  private isAbsent(kind: ObjectKind, record: VolumeRecord): boolean {
    return this.coveredUntil(kind, record.namespace, record) >= record.seenAt;
  }

  private coveredUntil(
    kind: ObjectKind,
    namespace: string | undefined,
    record: VolumeRecord,
  ): number {
    // A new claim has no pods from before, and a pod that changes is most likely its only one.
    const renewedAt = (): number =>
      Math.max(
        ...record.claims.map(({ createdAt }) => createdAt ?? NEVER),
        ...record.mounts.map(({ podId }) => this.state.tables.pods.get(podId)?.object?.at ?? NEVER),
      );
    return this.sources.coveredUntil(kind, namespace, renewedAt);
  }

  /** Fills in the attachments and mounts. A pod's node gets an attachment if it may need one. */
  private place(record: VolumeRecord, { attachRequired, attachments, mounts }: VolumeFacts): void {
    const { pods, nodes } = this.state.tables;
    for (const known of record.mounts) {
      const pod = pods.get(known.podId);
      if (!pod) continue;
      const mayAttach =
        pod.node !== undefined && record.names.length > 0 && attachRequired !== false;
      const isRefused = known.trails.mount?.failure?.problem === 'inUseElsewhere';
      if (mayAttach || isRefused) attachmentOn(this.state, record, nodeKeyOf(pod, known));
      const podAbsent = !pod.object && this.isPodAbsent(record, pod);
      mounts.push({ known, pod, podAbsent, node: nodes.get(pod.node), attachment: undefined });
    }
    if (record.attachments.length === 0) return;
    const byNode = new Map<string, AttachmentView>();
    for (const known of record.attachments) {
      const nodeName = isUnknownNode(known.node) ? undefined : known.node;
      const attachment = { known, nodeName, node: nodes.get(nodeName), mounts: [] };
      byNode.set(known.node, attachment);
      attachments.push(attachment);
    }
    for (const mount of mounts) {
      mount.attachment = byNode.get(nodeKeyOf(mount.pod as PodRecord, mount.known as MountRecord));
      mount.attachment?.mounts.push(mount);
    }
  }

  private isPodAbsent(record: VolumeRecord, pod: PodRecord): boolean {
    const { claims } = record;
    const rulesOut = ({ usedBy, at }: ClaimFact): boolean =>
      usedBy !== undefined &&
      at >= pod.seenAt &&
      (pod.name ? !usedBy.includes(pod.name) : usedBy.length === 0);
    const isUnlisted = claims.length > 0 && claims.every(rulesOut);
    return isUnlisted || this.coveredUntil('Pod', pod.namespace, record) >= pod.seenAt;
  }

  /** No pod can be ruled out for a volume whose link to pods, its claim, is not known. */
  private podsKnownUntil(record: VolumeRecord): number {
    const { claims, persistentVolumes, mounts } = record;
    const unclaimed = persistentVolumes.find(
      ({ phase }) => phase === 'Released' || phase === 'Available',
    );
    const stated = claims.find(({ usedBy }) => usedBy?.length === 0);
    const isLinked =
      mounts.some(({ podVolume }) => podVolume !== undefined) || hasName(record, 'claim:');
    const isBareDisk = claims.length + persistentVolumes.length === 0 && !hasName(record, 'claim:');
    const byPods = isLinked && !(isBareDisk && hasName(record, 'pv:'));
    return Math.max(
      byPods ? this.coveredUntil('Pod', record.namespace, record) : NEVER,
      claims.some(exists) ? NEVER : unchangedUntil(this.hearing, unclaimed),
      claims.length === 1 ? unchangedUntil(this.hearing, stated) : NEVER,
    );
  }
}
