// Steps the charts of the volumes that changed, or whose timers are due, for one second.
import type { AnyTransitionDefinition } from 'xstate';
import { attachmentChart } from '../../machines/attachment.js';
import { attachmentChangesAt } from '../../machines/attachment-guards.js';
import type { Chart } from '../../machines/chart.js';
import { ALWAYS, NEVER } from '../../machines/evidence.js';
import type { AttachmentFacts, MountFacts, VolumeFacts } from '../../machines/knowledge.js';
import { mountChart } from '../../machines/mount.js';
import { isPastMounts } from '../../machines/pod-state.js';
import { RULES } from '../../machines/rules/index.js';
import {
  ceilToSecond,
  type StepTime,
  stepChart,
  type TransitionListener,
} from '../../machines/step.js';
import { volumeChart } from '../../machines/volume.js';
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import { expireReports, NO_LAPSE } from './expiry.js';
import { forgetWhatIsGone } from './forget.js';
import { countsAsProgress } from './in-progress.js';
import { mountsOf } from './pods.js';
import type { Instance, VolumeRecord } from './records.js';
import { shareNames } from './share-names.js';
import type { Sources } from './sources.js';
import type { ClusterState } from './state.js';
import type { Subject } from './subjects.js';
import { timeSteps } from './timings.js';
import { Verdicts } from './verdicts.js';
import { Views } from './views.js';

export interface Charts {
  volume: Chart<VolumeFacts>;
  attachment: Chart<AttachmentFacts>;
  mount: Chart<MountFacts>;
  onTransition?: TransitionListener;
}

export const CHARTS: Charts = {
  volume: volumeChart,
  attachment: attachmentChart,
  mount: mountChart,
};

/** A source that is always late must not hold a volume's timers for ever. */
const MAX_BACKLOG_HOLD_MS = 10 * MINUTE_MS;

export class Judgement {
  private readonly views: Views;
  private readonly verdicts: Verdicts;
  private readonly taken = new Map<Instance, AnyTransitionDefinition[]>();

  constructor(
    private readonly state: ClusterState,
    sources: Sources,
    private readonly charts: Charts,
    private readonly now: number,
    private readonly isEnd: boolean,
  ) {
    this.views = new Views(state, sources, now);
    this.verdicts = new Verdicts(state, now, isEnd);
  }

  run(ids: Set<number>): void {
    const volumes = this.withSiblings(ids);
    const touched = volumes.map(({ changedAt }) => changedAt !== undefined);
    // Reports expire first, since a volume's charts also read its siblings'.
    const lapses = volumes.map((volume) => expireReports(this.state, volume, this.now));
    volumes.forEach((volume, index) => {
      const { expired, nextAt } = lapses[index] ?? NO_LAPSE;
      this.setAlarm(volume, Math.min(nextAt, this.judge(volume, expired)));
      // One with a timer running will soon change again.
      if (touched[index] && volume.wakeAt === undefined) shareNames(volume);
    });
    this.verdicts.publish();
    const { state, views, taken } = this;
    for (const observer of state.observers) {
      for (const [index, volume] of volumes.entries())
        observer.judged?.({ state, volume, views, taken, hadFacts: touched[index] === true });
    }
    for (const volume of volumes) {
      const forgetAt = forgetWhatIsGone(state, volume, views.volume(volume), this.now);
      const nextAt = Math.min(forgetAt, this.verdicts.reviewAt.get(volume) ?? ALWAYS);
      if (nextAt < (volume.wakeAt ?? ALWAYS)) this.setAlarm(volume, nextAt);
    }
  }

  /** A waiting pod's mounts read each other, and a pod's mounts share its findings. */
  private withSiblings(ids: Set<number>): VolumeRecord[] {
    const { state } = this;
    const { volumes, pods } = state.tables;
    const found: VolumeRecord[] = [];
    // A set gives its ids in the order in which they were added, so the siblings come last.
    let directLeft = ids.size;
    for (const id of ids) {
      const isDirect = directLeft-- > 0;
      const volume = volumes.get(id);
      if (!volume) continue;
      found.push(volume);
      for (const { podId } of volume.mounts) {
        const pod = pods.get(podId);
        if (!pod || pod.volumeIds.length < 2) continue;
        const mounts = [...mountsOf(state, pod)];
        const reads = isDirect && !isPastMounts(pod);
        if (!reads && !mounts.some(([, mount]) => mount.findings)) continue;
        for (const [sibling] of mounts) {
          ids.add(sibling.id);
          if (reads && volume.isHistory) sibling.isHistory = true;
        }
      }
    }
    return found.sort((a, b) => a.id - b.id);
  }

  private holdUntil(volume: VolumeRecord): number {
    const { now } = this;
    const { meta, config } = this.state;
    if (volume.isHistory) volume.holdUntil = now + config.time.settle;
    if (volume.holdUntil !== undefined && volume.holdUntil <= now) volume.holdUntil = undefined;
    if (volume.lateSince === undefined) return volume.holdUntil ?? NEVER;
    const backlogEndsAt = (meta.lateAt ?? now) + config.time.lateness;
    const lateUntil = Math.min(backlogEndsAt, volume.lateSince + MAX_BACKLOG_HOLD_MS);
    if (lateUntil <= now) volume.lateSince = undefined;
    return Math.max(lateUntil, volume.holdUntil ?? NEVER);
  }

  /** Returns when the volume must next be judged if no fact comes. */
  private judge(record: VolumeRecord, expired: boolean): number {
    const { state, charts, now, isEnd } = this;
    const holdUntil = this.holdUntil(record);
    const time: StepTime = {
      now,
      changedAt: record.changedAt ?? now,
      isHistory: record.isHistory === true || record.lateSince !== undefined,
      holdUntil: isEnd ? NEVER : holdUntil,
      isEnd,
      inProgress: countsAsProgress(state.config, record),
      settleMs: state.config.time.settle,
    };
    let wakeAt = holdUntil > now && record.lateSince !== undefined ? holdUntil : ALWAYS;
    const step = <Facts>(chart: Chart<Facts>, facts: Facts, subject: Subject): void => {
      const { instance } = subject;
      const before = instance.value;
      const result = stepChart(chart, instance, facts, time, this.listenerFor(instance));
      if (instance.value !== before) timeSteps(state, record, instance, time);
      wakeAt = Math.min(wakeAt, result.wakeAt);
      for (const effect of result.effects) {
        if (effect.type === 'raise') this.verdicts.raise(subject, effect);
        else
          this.verdicts.release(
            subject,
            effect.rule,
            expired ? 'expired' : RULES[effect.rule].resolution(subject),
          );
      }
      this.verdicts.note(subject);
    };
    const volume = this.views.volume(record);
    step(charts.volume, volume, { record, volume, instance: record });
    for (const here of volume.attachments) {
      const facts = { volume, here };
      step(charts.attachment, facts, { record, volume, here, instance: here.known as Instance });
      const changesAt = attachmentChangesAt(facts) ?? NEVER;
      if (changesAt > now) wakeAt = Math.min(wakeAt, changesAt);
    }
    for (const mount of volume.mounts) {
      const facts = this.views.mount(volume, mount);
      step(charts.mount, facts, {
        record,
        volume,
        mount: facts,
        instance: mount.known as Instance,
      });
    }
    record.changedAt = undefined;
    if (record.isHistory) record.isHistory = undefined;
    state.changed.delete(record.id);
    state.tables.volumes.noteChange(record);
    return wakeAt;
  }

  private listenerFor(instance: Instance): TransitionListener | undefined {
    if (this.state.observers.length === 0) return this.charts.onTransition;
    return (transition) =>
      this.taken.set(instance, [...(this.taken.get(instance) ?? []), transition]);
  }

  private setAlarm(volume: VolumeRecord, at: number): void {
    const second = Math.max(ceilToSecond(at), this.now + SECOND_MS);
    const wakeAt = at === ALWAYS ? undefined : second;
    if (wakeAt !== undefined && wakeAt !== volume.wakeAt) {
      this.state.alarms.push({ at: wakeAt, of: 'volume', key: volume.id });
    }
    volume.wakeAt = wakeAt;
  }
}
