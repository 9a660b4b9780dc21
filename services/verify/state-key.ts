// Decides which observer states count as the same. Evidence and incidents, which no guard reads,
// are left out, and times are relative.
import type { Volume } from '../../machines/actual-state.js';
import type { Chart, Delay } from '../../machines/chart.js';
import { failureRun, lapsesAt, RUN_RULES, type RunRule } from '../../machines/failure-runs.js';
import { FAULTS } from '../../machines/model/faults.js';
import { longestWaitMs, type Scenario } from '../../machines/model/world.js';
import { countdown } from '../../machines/timeout.js';
import type { Instance } from '../monitor/index.js';
import type { Observer } from './observer.js';

/** Provenance, wording, bookkeeping and what is the same in every state of a scenario. */
const LEFT_OUT = new Set(
  `evidence notes message line version uid source eventSource cluster v count raised wakeAt seenAt at
   names uniqueName name namespace kind volumes workload accessModes finalizers storageClass
   driver claim via podVolume timing commonInputs`.split(/\s+/),
);

/** The times whose distance from now a timeout reads. Of other times, only presence is kept. */
const AGED = new Set(['enteredAt', 'holdUntil', 'lastAt', 'streakAt', 'inUseSince', 'beganAt']);

/** Anything larger is a time. */
const MAX_COUNT = 1e11;

/** While every change is delivered, the monitor's copies of objects follow from the model's. */
const COPIES = new Set(['object', 'content', 'claims', 'persistentVolumes']);

/** How closely a scenario's states must be told apart. */
export interface Precision {
  /** Ages past this are all alike, since every timeout has passed by then. */
  horizonMs: number;
  /**
   * Every age counts, and so do a volume's cycles. The guards that follow a loop read
   * times of their own. Without a loop, two pods cannot make enough cycles to flap.
   */
  keepsHistory: boolean;
}

export const precisionOf = (scenario: Scenario): Precision => ({
  horizonMs: longestWaitMs(scenario),
  keepsHistory: scenario.fault !== undefined && FAULTS[scenario.fault].loop !== undefined,
});

class KeyWriter {
  constructor(
    private readonly now: number,
    private readonly precision: Precision,
    private readonly isInStep: boolean,
  ) {}

  readonly age = (at: number): number => Math.min(this.now - at, this.precision.horizonMs);

  write(value: unknown, field: string): string {
    const { keepsHistory } = this.precision;
    if (typeof value === 'number' && value > MAX_COUNT)
      return keepsHistory || AGED.has(field) ? `${this.age(value)}` : 't';
    if (typeof value !== 'object' || value === null) return `${value}`;
    if (Array.isArray(value)) return `[${value.map((each) => this.write(each, field)).sort()}]`;
    if (field === 'findings') return `${Object.keys(value).sort()}`;
    if (this.isInStep && !keepsHistory && COPIES.has(field)) return 'copy';
    const parts: string[] = [];
    for (const name in value) {
      const each = (value as Record<string, unknown>)[name];
      const isOver = name === 'holdUntil' && (each as number) < this.now;
      if (name === 'cycles' && !keepsHistory) continue;
      if (each !== undefined && !isOver && !LEFT_OUT.has(name))
        parts.push(`${name}:${this.write(each, name)}`);
    }
    return `{${parts.sort()}}`;
  }
}

export function stateKey(
  { monitor, feed }: Observer,
  precision: Precision,
  isDown: boolean,
): string {
  const writer = new KeyWriter(feed.now, precision, !isDown && feed.backlog.length === 0);
  const { age } = writer;
  const { volumes, pods, sources } = monitor.cache.tables;
  const graceLeft = [...pods.values()].map(({ object }) =>
    object?.running && object.deletingAt ? Math.min(0, age(object.deletingAt)) : '',
  );
  const objects = Object.values(feed.api.objects);
  // After a break the monitor dates waits by the objects' own timestamps.
  const unseen = isDown && [
    objects.map(({ stamps }) => Object.values(stamps).map(age)),
    Object.entries(feed.api.events)
      .map(([name, { firstAt, lastAt }]) => [name, age(firstAt), age(lastAt)])
      .sort(),
    age(monitor.cache.meta.clock),
  ];
  const backlog = feed.backlog.map((sent) =>
    JSON.stringify(sent).replace(
      /"\d{4}-[\d:T-]+Z"|"resourceVersion":"\d+"|"event\.\d+"|"uid":"[^"]*"/g,
      '',
    ),
  );
  // A part's id says only when it was made.
  const partRow = (part: Instance): object => ({ ...part.toJSON(), id: undefined });
  // These charts' timeouts also read when a pod stopped, or when an error began.
  const timeLeft = (instance: Instance): string[] =>
    (instance.timers ?? []).map((timer) => {
      const { delays } = monitor.cache.runners[instance.chart].chart as Chart<unknown>;
      const { timeout } = delays.get(timer.delay) as Delay<unknown>;
      return `${timer.delay} ${Math.min(0, age(countdown(timeout, timer, instance).deadline))}`;
    });
  const runAges = (volume: Volume, rule: RunRule): string => {
    const run = failureRun(volume, rule);
    return run ? `${rule} ${age(run.since)} ${Math.min(0, age(lapsesAt(volume, run)))}` : '';
  };
  const rows = [
    ...[...volumes.values()].map((volume) => ({
      ...volume.toJSON(),
      parts: [...volume.attachments, ...volume.mounts, ...volume.snapshots].map(partRow),
      deadlines: [volume, ...volume.snapshots].flatMap(timeLeft),
      runs: RUN_RULES.map((rule) => runAges(volume, rule)),
    })),
    ...[...pods.values()].map((pod) => pod.toJSON()),
    ...sources.values(),
    { holdUntil: monitor.cache.meta.holdUntil },
  ];
  const records = writer.write(rows, '');
  return `${records}${objects.map(({ text }) => text)}${graceLeft}${unseen}${backlog}`;
}
