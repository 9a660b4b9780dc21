// Takes in what Events and logs say, and files it with the volume, attachment, mount or pod.
import { latest, NEVER } from '../../machines/evidence.js';
import type { TrailName, Trails } from '../../machines/knowledge.js';
import type { PodRef, ReportFact, Step, VolumeRef } from '../../schemas/fact.js';
import { claimKeys, rivalFor, soleNamespaceOf, takeOverName } from './claims.js';
import { schedulePodCheck } from './forget.js';
import {
  attachmentKey,
  diskKey,
  looksLikePersistentVolume,
  persistentVolumeKey,
  readUniqueName,
} from './names.js';
import { noteAttached, noteDetached } from './objects.js';
import {
  isUnknownNode,
  keysOfPodVolume,
  linkLoneClaim,
  mountNamed,
  nodeKeyOf,
  podNamed,
  setNode,
  settleNodeName,
} from './pods.js';
import type { AttachmentRecord, PodRecord, VolumeRecord } from './records.js';
import type { ClusterState } from './state.js';
import { answer, mergeEvidence, mergeTrail, sightingOf, trailOf, wasDetachTried } from './trail.js';
import {
  attachmentOn,
  createVolume,
  mergeVolumes,
  mountIn,
  setNamespace,
  volumeNamed,
} from './volumes.js';

const LEVEL: Record<Step, 'volume' | 'attachment' | 'mount' | 'pod'> = {
  provision: 'volume',
  bind: 'volume',
  resize: 'volume',
  delete: 'volume',
  attach: 'attachment',
  unstage: 'attachment',
  detach: 'attachment',
  mount: 'mount',
  unmount: 'mount',
  schedule: 'pod',
  sandbox: 'pod',
  run: 'pod',
  stop: 'pod',
  remove: 'pod',
  teardown: 'pod',
};

/** A pod with more unmounted volumes than this is judged by the first of them. */
const MAX_UNMOUNTED = 32;

/** One report on its way into the state. */
class Filing {
  /** It tells of failures that began before they were first seen. */
  private isHistory = false;
  /** It is behind the clock and adds nothing, so it must not hold any timer as a backlog would. */
  private isRedelivery = false;
  private readonly touched = new Set<number>();
  private readonly pod: PodRecord | undefined;

  constructor(
    private readonly state: ClusterState,
    private readonly report: ReportFact,
  ) {
    const ref = this.podRef();
    this.pod = ref && podNamed(state, ref);
  }

  private podRef(): PodRef | undefined {
    const { pod, volume, step, source } = this.report;
    const unique = volume?.uniqueName === undefined ? undefined : readUniqueName(volume.uniqueName);
    if (unique && 'podUid' in unique) return { ...pod, uid: pod?.uid ?? unique.podUid };
    if (pod && (pod.uid ?? pod.name ?? pod.anonymous) !== undefined) return pod;
    const needsPod = LEVEL[step] === 'pod' || LEVEL[step] === 'mount';
    return needsPod ? { anonymous: source } : undefined;
  }

  file(): void {
    const { state, report, pod } = this;
    if (pod) this.notePod(pod);
    const level = LEVEL[report.step];
    if (report.outcome === 'noted') this.fileNote();
    else if (level === 'volume') this.add(this.volume(report.volume), report.step);
    else if (level === 'attachment') this.fileAttachment();
    else if (pod && level === 'mount') this.fileMount(pod);
    else if (pod) this.filePod(pod);
    if (pod) linkLoneClaim(state, pod);
    if (this.isRedelivery) {
      for (const id of this.touched) {
        const volume = state.tables.volumes.get(id);
        if (volume) state.tables.volumes.put(volume);
      }
      return;
    }
    const touch = { at: report.at, isHistory: this.isHistory };
    state.touchAll([...this.touched, ...(pod?.volumeIds ?? [])], touch);
  }

  private notePod(pod: PodRecord): void {
    const { state, report } = this;
    pod.seenAt = Math.max(pod.seenAt, report.lastAt);
    if (report.via === 'event') pod.eventSource = report.source;
    const isPlacement = report.step === 'schedule' && report.outcome === 'succeeded';
    const isCurrent = report.lastAt >= (pod.trails.schedule?.succeededAt ?? NEVER);
    const tellsNode = isPlacement
      ? isCurrent
      : pod.node === undefined && report.step !== 'schedule';
    if (tellsNode && pod.object?.node === undefined) setNode(state, pod, report.node);
    state.tables.pods.put(pod);
  }

  private add(owner: { trails: Trails }, name: TrailName): void {
    const { firstAt, at, outcome } = this.report;
    const trail = owner.trails[name];
    const known = outcome === 'failed' ? trail?.failure : trail?.started;
    const isOld = firstAt < at - this.state.config.time.settle;
    if (isOld && !known && trail?.succeededAt === undefined) this.isHistory = true;
    const isLate = at < this.state.now - this.state.config.time.settle;
    const before = isLate ? JSON.stringify(trail) : undefined;
    mergeTrail(owner, name, trailOf(this.report));
    this.isRedelivery = before !== undefined && before === JSON.stringify(owner.trails[name]);
  }

  /** The volume that the names stand for. With a pod, it also has a mount in that pod. */
  private volume(ref: VolumeRef = {}): VolumeRecord {
    const { state, pod } = this;
    const unique = ref.uniqueName === undefined ? undefined : readUniqueName(ref.uniqueName);
    const specName = ref.specName ?? (unique && 'specName' in unique ? unique.specName : undefined);
    const own = pod?.object?.volumes.find(({ name }) =>
      [ref.podVolume, specName, ref.persistentVolume].includes(name),
    );
    // A claim's pod volume can share the name of its PV; any other pod volume has no PV.
    const isInline = own !== undefined && own.claim === undefined;
    const pvName = isInline
      ? undefined
      : (ref.persistentVolume ?? this.asPersistentVolume(specName));
    const keys = [
      pvName && persistentVolumeKey(pvName),
      unique && 'key' in unique ? unique.key : undefined,
      ref.diskId && diskKey(ref.diskId),
      ref.attachment && attachmentKey(ref.attachment),
      ...this.claimKeys(ref),
    ].filter(Boolean);
    const known = this.knownInPod([own?.name ?? ref.podVolume, specName], keys.length === 0);
    if (pod && own && !known) keys.push(...keysOfPodVolume(state, pod, own));
    const volume =
      keys.length > 0 ? volumeNamed(state, keys, known) : (known ?? createVolume(state));
    if (unique && 'key' in unique) volume.uniqueName ??= ref.uniqueName;
    setNamespace(state, volume, ref.claim?.namespace);
    if (pod) {
      const mount = mountIn(state, volume, pod);
      const podVolume = own?.name ?? ref.podVolume;
      if (podVolume !== undefined) mount.podVolume ??= podVolume;
      if (specName !== undefined && !pvName) mount.specName ??= specName;
      if (pod.node !== undefined) settleNodeName(state, volume, pod.node);
    }
    this.touched.add(volume.id);
    return volume;
  }

  private claimKeys({ claim }: VolumeRef): (string | undefined)[] {
    if (!claim) return [];
    const { state, report } = this;
    const namespace = claim.namespace ?? this.pod?.namespace ?? soleNamespaceOf(state, claim);
    const named = { ...claim, namespace };
    const rival = rivalFor(state, named);
    const isSuccessor = rival?.claims.length === 0 && report.firstAt >= rival.seenAt;
    if (rival && isSuccessor) takeOverName(state, rival, named, report.at);
    return claimKeys(state, named);
  }

  private asPersistentVolume(name: string | undefined): string | undefined {
    if (name === undefined) return undefined;
    const specs = this.pod?.object?.volumes ?? [];
    const isKnown = this.state.volumeByName.has(persistentVolumeKey(name));
    const isNotOwn = specs.length > 0 && !specs.some((spec) => spec.name === name);
    return isKnown || isNotOwn || looksLikePersistentVolume(name) ? name : undefined;
  }

  /** The volume that the pod already has under one of these names, or its nameless stand-in. */
  private knownInPod(names: (string | undefined)[], isNameless: boolean): VolumeRecord | undefined {
    const { state, pod } = this;
    if (!pod) return undefined;
    const given = names.filter((name) => name !== undefined);
    if (given.length === 0) return isNameless ? mountNamed(state, pod, undefined)?.[0] : undefined;
    let found: VolumeRecord | undefined;
    for (const name of given) {
      const volume = mountNamed(state, pod, name)?.[0];
      if (volume) found = found ? mergeVolumes(state, found, volume) : volume;
    }
    return found;
  }

  private fileNote(): void {
    const { report } = this;
    if (!report.volume) return;
    const volume = this.volume(report.volume);
    if (report.text) volume.notes = mergeEvidence(volume.notes ?? [], [sightingOf(report)]);
  }

  /** An attach Event names no node. If the log has named one node that waits, it is that one. */
  private attachment(volume: VolumeRecord): AttachmentRecord {
    const { state, report, pod } = this;
    if (report.node !== undefined) {
      return attachmentOn(state, volume, settleNodeName(state, volume, report.node));
    }
    const byName = volume.attachments.find(
      ({ object }) => object && object.name === report.volume?.attachment,
    );
    const [waiting, ...others] = volume.attachments.filter(({ node, trails }) => {
      const trail = trails[report.step];
      return (trail?.failure || trail?.started) && !(pod && isUnknownNode(node));
    });
    const presumed = byName ?? (others.length === 0 ? waiting : undefined);
    if (!pod) return presumed ?? attachmentOn(state, volume, '?');
    const mount = mountIn(state, volume, pod);
    const isFresh = !volume.attachments.some(({ node }) => node === nodeKeyOf(pod, mount));
    if (pod.node === undefined && presumed && isFresh) mount.presumedNode ??= presumed.node;
    return attachmentOn(state, volume, nodeKeyOf(pod, mount));
  }

  private fileAttachment(): void {
    const { report } = this;
    const { step, outcome, problem, lastAt } = report;
    const volume = this.volume(report.volume);
    if (volume.names.length === 0 && step !== 'attach' && outcome !== 'failed') return;
    const attachment = this.attachment(volume);
    attachment.seenAt = Math.max(attachment.seenAt, lastAt);
    // The controller says "force detaching" at every retry of a detach that began safely.
    const isForced = problem === 'forced' || problem === 'outOfService' || problem === 'outOfBand';
    if (step === 'detach' && isForced && !wasDetachTried(attachment.trails, lastAt)) {
      attachment.forced ??= { ...sightingOf(report), problem };
    }
    this.add(attachment, step);
    if (outcome !== 'succeeded') return;
    if (step === 'detach') noteDetached(volume, attachment, lastAt);
    if (step === 'attach') {
      noteAttached(attachment, lastAt);
      attachment.attachedAt = latest(attachment.attachedAt, lastAt);
    }
  }

  private fileMount(pod: PodRecord): void {
    const { state, report } = this;
    if (report.problem === 'timeout') {
      const names = report.unmounted?.length
        ? report.unmounted.slice(0, MAX_UNMOUNTED)
        : [undefined];
      for (const podVolume of names) {
        this.add(mountIn(state, this.volume({ podVolume }), pod), 'wait');
      }
      return;
    }
    const volume = this.volume(report.volume);
    const mount = mountIn(state, volume, pod);
    this.add(mount, report.step);
    if (report.step !== 'mount' || report.outcome !== 'succeeded') return;
    answer(mount.trails.wait, report.lastAt);
    answer(mount.trails.unmount, report.lastAt);
    const attachment = volume.attachments.find(({ node }) => node === nodeKeyOf(pod, mount));
    answer(attachment?.trails.unstage, report.lastAt);
  }

  private filePod(pod: PodRecord): void {
    const { state, report } = this;
    const { step, outcome } = report;
    this.add(pod, step);
    if (step === 'remove') schedulePodCheck(state, pod);
    if (outcome !== 'failed' || step === 'stop') return;
    // A pod-wide failure needs some mount to be judged in.
    const needsMount = report.volume !== undefined || pod.volumeIds.length === 0;
    if (report.problem === 'volumeMissing' && (needsMount || !pod.object)) {
      this.add(this.volume(report.volume), 'bind');
    } else if (needsMount) this.volume(report.volume);
  }
}

export function applyReport(state: ClusterState, report: ReportFact): void {
  new Filing(state, report).file();
}
