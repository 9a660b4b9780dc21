// Times the steps of volumes, for the histogram in the metrics.
import type { Tag } from '../../machines/actual-state.js';
import { RUNNERS } from '../../machines/runtime/runner.js';
import { isChangeable } from '../../machines/volume-guards.js';
import type { ChartName } from '../../schemas/inspector.js';
import type { Timing } from './cache/cache.js';
import type { Instance } from './cache/records.js';

/** Timings that nobody takes are dropped, as in `check`. */
const MAX_TIMINGS = 10_000;

/** The step that a chart with these tags is in the middle of. */
function stepOf(chart: ChartName, tags: readonly Tag[]): Timing['step'] | undefined {
  const during = (tag: Tag, step: Timing['step']): Timing['step'] | undefined =>
    tags.includes(tag) ? step : undefined;
  switch (chart) {
    case 'volume':
      return during('provisioning', 'provision') ?? during('resizing', 'resize');
    case 'attachment':
      return during('attaching', 'attach') ?? during('detaching', 'detach');
    case 'mount':
      return tags.includes('mounted') ? undefined : during('mounting', 'mount');
    case 'snapshot':
      return during('snapshotting', 'snapshot');
  }
}

/** Whether a step that has just ended did its work, and was not given up. */
const HAS_SUCCEEDED: Record<Timing['step'], (instance: Instance) => boolean> = {
  provision: ({ tags }) => tags.includes('bound'),
  attach: ({ tags }) => tags.includes('attached'),
  mount: ({ tags }) => tags.includes('mounted'),
  detach: ({ tags }) => !tags.includes('attached'),
  // With Events alone, no claim is known.
  resize: ({ volume: { claims } }) => claims.length === 0 || claims.some(isChangeable),
  snapshot: ({ tags }) => tags.includes('readyToUse'),
};

interface Move {
  time: { changedAt: number; isHistory: boolean };
  hasExpiredReports: boolean;
}

/** Call when a chart has moved from `valueBefore`. A step whose start or end went unseen is not timed. */
export function timeStep(
  timings: Timing[],
  instance: Instance,
  valueBefore: Instance['value'],
  { time: { changedAt, isHistory }, hasExpiredReports }: Move,
): void {
  const { chart, timing, tags, volume } = instance;
  const before = stepOf(chart, RUNNERS[chart].stateOf({ value: valueBefore }).tags);
  const current = stepOf(chart, tags);
  if (before === current) return;
  const wasSeenWhole = timing && timing.step === before && !isHistory && !hasExpiredReports;
  if (wasSeenWhole && HAS_SUCCEEDED[timing.step](instance) && timings.length < MAX_TIMINGS) {
    const durationMs = Math.max(0, changedAt - timing.beganAt);
    timings.push({ step: timing.step, driver: volume.driver, durationMs });
  }
  instance.timing = current && !isHistory ? { step: current, beganAt: changedAt } : undefined;
}
