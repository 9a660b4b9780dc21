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
import { DEFAULT_TIMEOUTS_MS, type MonitorConfig } from '../../schemas/config.js';
import type { ClaimFact, ObjectKind } from '../../schemas/fact.js';
import { readUniqueName } from './names.js';
import { isUnknownNode, nodeKeyOf } from './pods.js';
import type { PodRecord, VolumeRecord } from './records.js';
import type { Sources } from './sources.js';
import type { ClusterState } from './state.js';
import { attachmentOn } from './volumes.js';

export function driverOf(volume: VolumeRecord): string | undefined {
  const unique = (): string | undefined => {
    const read = volume.uniqueName === undefined ? undefined : readUniqueName(volume.uniqueName);
    return read && 'key' in read ? read.driver : undefined;
  };
  return (
    volume.persistentVolumes[0]?.driver ??
    volume.attachments.find(({ object }) => object)?.object?.driver ??
    volume.claims[0]?.provisioner ??
    unique()
  );
}

type Timeouts = VolumeFacts['timeoutsMs'];
const globalTimeouts = new WeakMap<MonitorConfig, Timeouts>();

function timeoutsFor(config: MonitorConfig, driver?: string, storageClass?: string): Timeouts {
  const global = globalTimeouts.get(config) ?? { ...DEFAULT_TIMEOUTS_MS, ...config.timeouts };
  globalTimeouts.set(config, global);
  const byDriver = driver === undefined ? undefined : config.drivers[driver]?.timeouts;
  const byClass =
    storageClass === undefined ? undefined : config.storageClasses[storageClass]?.timeouts;
  return byDriver || byClass ? { ...global, ...byDriver, ...byClass } : global;
}

/** The facts of one cluster at one second. Each volume's are built once. */
export class Views {
  readonly hearing: Hearing;
  private readonly built = new Map<number, VolumeFacts>();

  constructor(
    private readonly state: ClusterState,
    private readonly sources: Sources,
    now: number,
  ) {
    this.hearing = sources.hearing(now);
  }

  volume(volume: VolumeRecord): VolumeFacts {
    const facts = this.built.get(volume.id) ?? this.build(volume);
    this.built.set(volume.id, facts);
    return facts;
  }

  mount(volume: VolumeFacts, mount: MountView): MountFacts {
    const isWaiting = !isPastMounts(mount.pod) && !isGone(mount);
    return { volume, mount, siblings: isWaiting ? this.siblings(mount) : [] };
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
    const { claims, persistentVolumes, trails, lastDetachAt, namespace } = record;
    const className = claims[0]?.storageClass ?? persistentVolumes[0]?.storageClass;
    const storageClass = tables.storageClasses.get(className);
    const driverName = driverOf(record) ?? storageClass?.provisioner;
    const driver = tables.drivers.get(driverName);
    const attachRequired = exists(driver)
      ? driver.attachRequired
      : persistentVolumes[0]?.attachable;
    const isAbsent = (kind: ObjectKind): boolean =>
      this.sources.coveredUntil(kind, namespace) >= record.seenAt;
    return {
      hearing: this.hearing,
      timeoutsMs: timeoutsFor(config, driverName, className),
      claims,
      persistentVolumes,
      storageClass,
      attachRequired,
      perPod: record.names.length === 0,
      claimAbsent:
        claims.length === 0 && isAbsent('PersistentVolumeClaim') && this.hasName(record, 'claim:'),
      persistentVolumeAbsent: persistentVolumes.length === 0 && isAbsent('PersistentVolume'),
      podsKnownUntil: this.podsKnownUntil(record),
      lastDetachAt,
      trails,
      ...this.placements(record, attachRequired),
    };
  }

  private hasName(record: VolumeRecord, prefix: string): boolean {
    return record.names.some((name) => name.startsWith(prefix));
  }

  private placements(
    record: VolumeRecord,
    attachRequired: boolean | undefined,
  ): Pick<VolumeFacts, 'attachments' | 'mounts'> {
    const { pods, nodes } = this.state.tables;
    const placed = record.mounts.flatMap((known) => {
      const pod = pods.get(known.podId);
      if (!pod) return [];
      const nodeKey = nodeKeyOf(pod, known);
      const mayAttach =
        pod.node !== undefined && record.names.length > 0 && attachRequired !== false;
      const isRefused = known.trails.mount?.failure?.problem === 'inUseElsewhere';
      if (mayAttach || isRefused) attachmentOn(this.state, record, nodeKey);
      return [{ known, pod, nodeKey }];
    });
    const byNode = new Map<string, AttachmentView>();
    for (const known of record.attachments) {
      const nodeName = isUnknownNode(known.node) ? undefined : known.node;
      byNode.set(known.node, { known, nodeName, node: nodes.get(nodeName), mounts: [] });
    }
    const mounts = placed.map(({ known, pod, nodeKey }): MountView => {
      const rulesOut = ({ usedBy, at }: ClaimFact): boolean =>
        usedBy !== undefined &&
        at >= pod.seenAt &&
        (pod.name ? !usedBy.includes(pod.name) : usedBy.length === 0);
      const isUnlisted = record.claims.length > 0 && record.claims.every(rulesOut);
      const podAbsent =
        !pod.object &&
        (isUnlisted || this.sources.coveredUntil('Pod', pod.namespace) >= pod.seenAt);
      const attachment = byNode.get(nodeKey);
      const mount = { known, pod, podAbsent, node: nodes.get(pod.node), attachment };
      attachment?.mounts.push(mount);
      return mount;
    });
    return { attachments: [...byNode.values()], mounts };
  }

  /** No pod can be ruled out for a volume whose link to pods, its claim, is not known. */
  private podsKnownUntil(record: VolumeRecord): number {
    const { claims, persistentVolumes, mounts } = record;
    const unclaimed = persistentVolumes.find(
      ({ phase }) => phase === 'Released' || phase === 'Available',
    );
    const stated = claims.find(({ usedBy }) => usedBy?.length === 0);
    const isLinked =
      this.hasName(record, 'claim:') || mounts.some(({ podVolume }) => podVolume !== undefined);
    const isBareDisk =
      claims.length + persistentVolumes.length === 0 && !this.hasName(record, 'claim:');
    const byPods = isLinked && !(isBareDisk && this.hasName(record, 'pv:'));
    return Math.max(
      byPods ? this.sources.coveredUntil('Pod', record.namespace) : NEVER,
      claims.some(exists) ? NEVER : unchangedUntil(this.hearing, unclaimed),
      claims.length === 1 ? unchangedUntil(this.hearing, stated) : NEVER,
    );
  }
}
