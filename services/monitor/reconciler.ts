// Reconciles one second: steps the chart instances that are marked or whose timers are due, and
// those that read them.
import type { AnyTransitionDefinition } from 'xstate';
import { isSinglePod } from '../../machines/attachment-state.js';
import type { ClusterEvent, ClusterEventType } from '../../machines/events.js';
import { ALWAYS, NEVER } from '../../machines/evidence.js';
import { podMounts } from '../../machines/mount-state.js';
import { isPastMounts } from '../../machines/pod-state.js';
import type { Runner } from '../../machines/runtime/runner.js';
import { ceilToSecond } from '../../machines/timeout.js';
import { podsAreKnown, terminatingClaim } from '../../machines/volume-state.js';
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import { type ChartName, chartNameSchema } from '../../schemas/inspector.js';
import { type Cache, LESSER_EVENTS, laterEvent, type NodeRef } from './cache/cache.js';
import { type Instance, type MountRecord, PodRecord, type VolumeRecord } from './cache/records.js';
import { attachmentOn } from './cache/volumes.js';
import { Findings } from './findings.js';
import { collect, collectNode, collectPod, expireReports } from './gc.js';
import { countsAsProgress } from './in-progress.js';
import { timeStep } from './step-timing.js';
import { instancesOf } from './subjects.js';

/** A source that is always late must not hold a volume's timers for ever. */
const MAX_BACKLOG_HOLD_MS = 10 * MINUTE_MS;

/**
 * Any instance of a volume may read any other, so a few are simply stepped together. Past this many
 * pods, a change steps only its neighbours and the states that are tagged `readsOtherPods`.
 */
export const MAX_MOUNTS_STEPPED_TOGETHER = 8;

/** Putting a finding into words takes about as long as this many steps. */
const STEPS_PER_FINDING = 10;

const isSmall = ({ mounts }: VolumeRecord): boolean => mounts.length <= MAX_MOUNTS_STEPPED_TOGETHER;

function commonInputsOf(volume: VolumeRecord, isUncertain: boolean): string {
  const { names, namespace, driver, attachRequired, uniqueName, notes } = volume;
  const known = [podsAreKnown(volume), volume.claimAbsent, !!uniqueName, !!namespace, isUncertain];
  return `${known.map(Number).join('')} ${names.length} ${attachRequired} ${driver} ${notes?.at(-1)?.at}`;
}

interface Step {
  type: ClusterEventType;
  transitions: readonly AnyTransitionDefinition[];
  /** When to step the instance again if nothing changes. */
  wakeAt: number;
}

/** What the instances of one volume have in common in this second. */
interface Batch {
  time: Pick<ClusterEvent<unknown>, 'holdUntil' | 'inProgress'> & {
    changedAt: number;
    isHistory: boolean;
  };
  hadFacts: boolean;
  steps: Map<Instance, Step>;
  hasExpiredReports: boolean;
  /** Which of the volume's sets of instances have been queued. */
  queued: { all?: true; otherAttachments?: true; podReaders?: true };
}

export class Reconciler {
  private readonly now: number;
  private readonly findings: Findings;
  private readonly batches = new Map<VolumeRecord, Batch>();
  private readonly queues: Record<ChartName, Instance[]> = {
    volume: [],
    attachment: [],
    mount: [],
    snapshot: [],
  };

  constructor(
    private readonly cache: Cache,
    private readonly isEnd: boolean,
  ) {
    this.now = cache.now;
    this.findings = new Findings(cache, isEnd);
  }

  *run(): Generator<void> {
    const { cache, now, isEnd } = this;
    const { meta } = cache;
    const [due, garbage] = yield* this.takeDue();
    const concernsAll = meta.wakeAll || isEnd;
    if (meta.wakeAll) meta.holdUntil = now + cache.config.time.settle;
    meta.wakeAll = undefined;
    for (const instance of due) {
      this.queueWithReaders(instance, instance.pending ?? 'cluster.timePassed');
      if (cache.isTurnOver()) yield;
    }
    for (const volume of concernsAll ? cache.tables.volumes.values() : []) {
      this.queueAll(volume, 'cluster.sourceChanged');
      if (cache.isTurnOver()) yield;
    }
    // A chart reads the tags of those before it here.
    for (const chart of chartNameSchema.options) {
      for (const instance of this.queues[chart].sort(
        (a, b) => a.volume.id - b.volume.id || a.id - b.id,
      )) {
        this.step(instance);
        if (cache.isTurnOver()) yield;
      }
    }
    const batches = [...this.batches].sort(([a], [b]) => a.id - b.id);
    for (const [volume, batch] of batches) this.reviewFindings(volume, batch);
    for (const _ of this.findings.publish()) if (cache.isTurnOver(STEPS_PER_FINDING)) yield;
    // After a list these are many, so each is let go as the observers take note of it.
    this.batches.clear();
    batches.reverse();
    for (let next = batches.pop(); next; next = batches.pop()) {
      this.finish(...next);
      if (cache.isTurnOver()) yield;
    }
    for (const record of garbage) {
      if (record instanceof PodRecord) collectPod(cache, record);
      else collectNode(cache, record);
    }
  }

  private *takeDue(): Generator<void, [due: Set<Instance>, garbage: (PodRecord | NodeRef)[]]> {
    const { cache, now } = this;
    const due = cache.marked;
    const garbage: (PodRecord | NodeRef)[] = [];
    cache.marked = new Set();
    for (let alarm = cache.alarms.peek(); alarm && alarm.at <= now; alarm = cache.alarms.peek()) {
      const { at, record } = alarm;
      cache.alarms.pop();
      if (cache.isTurnOver()) yield;
      if ('kind' in record) garbage.push(record);
      else if (record.wakeAt !== at || !cache.has(record)) continue;
      else if (!(record instanceof PodRecord)) due.add(record);
      else {
        record.wakeAt = undefined;
        cache.store(record);
        garbage.push(record);
      }
    }
    // What was unseen of one volume of a waiting pod was unseen of its others.
    const unseen = [...due].filter((each) => each.chart === 'volume' && each.isHistory);
    for (const { pod } of unseen.flatMap(({ volume }) => volume.mounts)) {
      for (const { volume } of isPastMounts(pod) ? [] : pod.mounts) {
        volume.isHistory = true;
        due.add(volume);
      }
      if (cache.isTurnOver()) yield;
    }
    return [due, garbage];
  }

  private batchOf(volume: VolumeRecord): Batch {
    let batch = this.batches.get(volume);
    if (batch) return batch;
    const { cache, now, isEnd } = this;
    const { settle, lateness } = cache.config.time;
    const { changedAt, isHistory, lateSince } = volume;
    if (isHistory) volume.holdUntil = now + settle;
    const backlogEndsAt = (cache.meta.lateAt ?? now) + lateness;
    const lateUntil =
      lateSince === undefined ? NEVER : Math.min(backlogEndsAt, lateSince + MAX_BACKLOG_HOLD_MS);
    if (lateUntil <= now) volume.lateSince = undefined;
    if (isHistory || lateSince !== volume.lateSince) cache.store(volume);
    const holdUntil = Math.max(lateUntil, volume.holdUntil ?? NEVER, cache.meta.holdUntil ?? NEVER);
    const time = {
      changedAt: changedAt ?? now,
      isHistory: isHistory === true || volume.lateSince !== undefined,
      holdUntil: holdUntil > now ? holdUntil : undefined,
      inProgress: isEnd ? countsAsProgress(cache.config, volume) : undefined,
    };
    batch = {
      time,
      hadFacts: changedAt !== undefined,
      steps: new Map(),
      hasExpiredReports: false,
      queued: {},
    };
    this.batches.set(volume, batch);
    return batch;
  }

  private queue(instance: Instance | undefined, type: ClusterEventType): void {
    if (!instance) return;
    const batch = this.batchOf(instance.volume);
    const step = batch.steps.get(instance);
    // Its own change names the event, unless a neighbour's says more.
    const own = step?.type ?? instance.pending;
    const named = own && !LESSER_EVENTS.includes(own) ? own : laterEvent(own, type);
    if (step) {
      step.type = named;
      return;
    }
    const [hasExpired, wakeAt] = expireReports(this.cache, instance);
    batch.hasExpiredReports ||= hasExpired;
    batch.steps.set(instance, { type: named, transitions: [], wakeAt });
    this.queues[instance.chart].push(instance);
    // The mounts of a waiting pod read each other.
    if (instance.chart === 'mount' && instance.pod.mounts.length > 1)
      for (const sibling of podMounts(instance)) this.queue(sibling as MountRecord, type);
  }

  private queueAll(volume: VolumeRecord, type: ClusterEventType): void {
    const { queued } = this.batchOf(volume);
    if (queued.all) return;
    queued.all = true;
    this.queue(volume, type);
    this.renewCommonInputs(volume);
    for (const mount of volume.mounts) this.attachIfNeeded(mount);
    for (const attachment of volume.attachments) this.queue(attachment, type);
    for (const mount of volume.mounts) this.queue(mount, type);
    // One at rest reads nothing of its volume, which may have thousands.
    for (const snapshot of volume.snapshots)
      if (snapshot.timers ?? snapshot.findings) this.queue(snapshot, type);
  }

  /** Queues an instance that has changed, and those whose guards, timeouts or findings read it. */
  private queueWithReaders(instance: Instance, type: ClusterEventType): void {
    const { volume } = instance;
    const { queued, steps, time, hadFacts } = this.batchOf(volume);
    if (!steps.has(volume)) {
      const isUnseen = volume.isHistory || (hadFacts && time.isHistory);
      if (volume.marksAll || isUnseen || isSmall(volume) || this.renewCommonInputs(volume))
        this.queueAll(volume, volume.pending ?? type);
    }
    this.queue(volume, type);
    this.queue(instance, type);
    if (queued.all || instance.chart === 'volume' || instance.chart === 'snapshot') return;
    if (instance.chart === 'mount') {
      this.attachIfNeeded(instance);
      this.queue(instance.attachment, type);
      if (isSinglePod(volume)) this.queueAll(volume, type);
    } else {
      for (const mount of instance.activeMounts) this.queue(mount, type);
      for (const other of queued.otherAttachments ? [] : volume.attachments)
        this.queue(other, type);
      queued.otherAttachments = true;
    }
    for (const reader of queued.podReaders ? [] : [...volume.readers]) this.queue(reader, type);
    queued.podReaders = true;
  }

  /** Whether something that every instance of the volume reads has changed with no mark on it. */
  private renewCommonInputs(volume: VolumeRecord): boolean {
    const isUncertain = volume.clock !== this.cache.clockOf();
    const inputs = isSmall(volume) ? undefined : commonInputsOf(volume, isUncertain);
    if (inputs === volume.commonInputs) return isUncertain;
    volume.commonInputs = inputs;
    this.cache.store(volume);
    return true;
  }

  /** A pod's node gets an attachment if the volume may need one there. */
  private attachIfNeeded(mount: MountRecord): void {
    if (mount.attachment) return;
    const { volume, pod, operations } = mount;
    const mayAttach = pod.node !== undefined && !volume.perPod && volume.attachRequired !== false;
    if (!mayAttach && operations.mount?.failure?.problem !== 'inUseElsewhere') return;
    attachmentOn(this.cache, volume, mount.nodeKey);
    this.cache.finishWrite();
  }

  private step(instance: Instance): void {
    const { cache, now } = this;
    const batch = this.batchOf(instance.volume);
    const step = batch.steps.get(instance) as Step;
    if (this.isEnd) step.type = 'cluster.inputEnded';
    const { changedAt, isHistory, holdUntil, inProgress } = batch.time;
    const event = {
      type: step.type,
      subject: instance,
      now,
      changedAt,
      isHistory,
      holdUntil,
      inProgress,
    };
    const runner = cache.runners[instance.chart] as Pick<Runner<Instance>, 'step'>;
    const valueBefore = instance.value;
    const { transitions, effects, wakeAt, hasChanged } = runner.step(instance, event);
    step.transitions = transitions;
    step.wakeAt = Math.min(step.wakeAt, wakeAt);
    if (hasChanged) cache.store(instance);
    for (const observer of cache.observers) observer.sent?.(cache, instance, event);
    for (const effect of effects) this.findings.take(instance, effect, batch.hasExpiredReports);
    if (transitions.length === 0) return;
    cache.index.renew(instance);
    timeStep(cache.timings, instance, valueBefore, batch);
    if (instance.chart === 'volume') this.queueAll(instance, step.type);
    if (instance.chart === 'attachment')
      for (const mount of instance.activeMounts) this.queue(mount, step.type);
  }

  /** Time alone changes no finding's words, and a repeated failure only its evidence. */
  private reviewFindings(volume: VolumeRecord, { steps, hasExpiredReports }: Batch): void {
    // Advice about a pod's other volumes depends on whether stopping it would destroy this one.
    if (volume.marksAll && terminatingClaim(volume)) {
      for (const other of volume.mounts.flatMap(({ pod }) => pod.mounts))
        for (const each of other.volume === volume ? [] : instancesOf(other.volume))
          this.findings.review(each, 'words');
    }
    let hasMoved = hasExpiredReports;
    for (const { transitions } of steps.values()) hasMoved ||= transitions.length > 0;
    for (const [instance, { type }] of steps) {
      if (!instance.findings) continue;
      if (hasMoved || !LESSER_EVENTS.includes(type)) this.findings.review(instance, 'words');
      else this.findings.review(instance, type === 'cluster.failureRepeated' ? 'evidence' : 'none');
    }
  }

  private finish(volume: VolumeRecord, { steps, time, hadFacts }: Batch): void {
    const { cache, now } = this;
    // A relist steps every volume, and most are at rest before and after.
    let isOfNote = hadFacts;
    for (const [instance, { transitions }] of steps)
      isOfNote ||=
        transitions.length > 0 ||
        !!instance.timers ||
        !!instance.findings ||
        instance.wakeAt === now;
    for (const observer of isOfNote ? cache.observers : [])
      observer.reconciled?.({ cache, volume, hadFacts, steps });
    for (const instance of steps.keys()) {
      if (instance.pending) cache.store(instance);
      instance.pending = undefined;
    }
    const endsAt = collect(cache, volume, steps.keys());
    for (const [instance, step] of steps) {
      if (!cache.has(instance)) continue;
      const heldUntil = instance === volume && volume.lateSince ? time.holdUntil : undefined;
      const at = Math.min(
        step.wakeAt,
        heldUntil ?? ALWAYS,
        this.findings.reviewAt(instance),
        endsAt.get(instance) ?? ALWAYS,
      );
      cache.setAlarm(
        instance,
        at < ALWAYS ? Math.max(ceilToSecond(at), now + SECOND_MS) : undefined,
      );
    }
    for (const [instance, at] of endsAt) cache.wake(instance, ceilToSecond(at));
    volume.changedAt = undefined;
    volume.isHistory = undefined;
    volume.marksAll = undefined;
  }
}
