// Event time as text, and as a share of the timeline's width.
// Long stretches without a change are squeezed.
import type { VolumeDetail } from '../../../../schemas/inspector.js';
import { formatDateTime, formatDuration, formatTime } from '../format.js';

export interface Stretch {
  fromMs: number;
  toMs: number;
  /** Its edges, from 0 to 1. */
  left: number;
  right: number;
  isSqueezed: boolean;
}

export interface TimeScale {
  stretches: Stretch[];
  positionOf(atMs: number): number;
}

const SHORTEST_SQUEEZED_MS = 20_000;
const LEGIBLE_SHARE = 0.05;
const MAX_SHARE_OF_ONE_SQUEEZED = 0.2;
const MAX_SHARE_OF_ALL_SQUEEZED = 0.6;
/** The present states get at least this much, however young they are. */
const MIN_SHARE_OF_PRESENT = 0.22;
const END_MARGIN = 0.015;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** If any stretch would be too narrow, squeezes as many of the longest stretches as come out narrower for it. */
function sharesOf(lengthsMs: number[]): { share: number; isSqueezed: boolean }[] {
  const totalMs = sum(lengthsMs);
  const inProportion = lengthsMs.map((ms) => ({ share: ms / totalMs, isSqueezed: false }));
  if (inProportion.every(({ share }) => share >= LEGIBLE_SHARE)) return inProportion;
  for (const limitMs of [...new Set(lengthsMs)].toSorted((a, b) => a - b)) {
    if (limitMs < SHORTEST_SQUEEZED_MS) continue;
    const count = lengthsMs.filter((ms) => ms >= limitMs).length;
    const restMs = sum(lengthsMs.filter((ms) => ms < limitMs));
    const squeezed = Math.min(MAX_SHARE_OF_ONE_SQUEEZED, MAX_SHARE_OF_ALL_SQUEEZED / count);
    const sharePerMs = (1 - squeezed * count) / restMs;
    if (limitMs * sharePerMs <= squeezed) continue;
    return lengthsMs.map((ms) =>
      ms >= limitMs
        ? { share: restMs === 0 ? 1 / count : squeezed, isSqueezed: true }
        : { share: ms * sharePerMs, isSqueezed: false },
    );
  }
  return inProportion;
}

export function timeScale(startMs: number, changesMs: number[], endMs: number): TimeScale {
  const knots = [...new Set([startMs, ...changesMs, endMs])].toSorted((a, b) => a - b);
  const spans = knots.slice(1).map((toMs, index) => ({ fromMs: knots[index] ?? toMs, toMs }));
  const shares = sharesOf(spans.map(({ fromMs, toMs }) => toMs - fromMs));
  const presentShare = changesMs.some((ms) => ms >= endMs) ? 0 : (shares.at(-1)?.share ?? 0);
  const width = 1 - Math.max(END_MARGIN, MIN_SHARE_OF_PRESENT - presentShare);
  let right = 0;
  const stretches = spans.map((span, index): Stretch => {
    const left = right;
    right += (shares[index]?.share ?? 0) * width;
    return { ...span, left, right, isSqueezed: shares[index]?.isSqueezed ?? false };
  });
  return {
    stretches,
    positionOf(atMs) {
      const stretch = stretches.find(({ toMs }) => atMs <= toMs);
      if (!stretch) return right;
      const part = Math.max(0, atMs - stretch.fromMs) / (stretch.toMs - stretch.fromMs);
      return stretch.left + part * (stretch.right - stretch.left);
    },
  };
}

/** Keeps the items that lie at least `spacing` from every earlier one that was kept. */
export function spaced<Item>(
  items: Item[],
  positionOf: (item: Item) => number,
  spacing: number,
): Item[] {
  const kept = new Map<Item, number>();
  for (const item of items) {
    const position = positionOf(item);
    if ([...kept.values()].every((other) => Math.abs(other - position) >= spacing))
      kept.set(item, position);
  }
  return [...kept.keys()];
}

const SNAP_DISTANCE = 0.012;

/** The frame that a pointer means: one right beside it, else the one that holds at that place. */
export function frameAtPosition(framePositions: number[], position: number): number {
  const distances = framePositions.map((other) => Math.abs(other - position));
  const least = Math.min(...distances);
  if (least <= SNAP_DISTANCE) return distances.indexOf(least);
  return Math.max(
    0,
    framePositions.findLastIndex((other) => other <= position),
  );
}

export interface TimeLabels {
  short(atMs: number): string;
  full(atMs: number): string;
}

/** Undated input gets only offsets from its first frame. A history of several days gets dates. */
export function timeLabels({ isDated, frames, clock }: VolumeDetail): TimeLabels {
  const start = frames[0]?.at ?? clock;
  if (!isDated) {
    const short = (atMs: number): string => `+${formatDuration(atMs - Date.parse(start))}`;
    return { short, full: (atMs) => `${short(atMs)} from the start` };
  }
  const isOneDay = start.slice(0, 10) === clock.slice(0, 10);
  return {
    short(atMs) {
      const iso = new Date(atMs).toISOString();
      return isOneDay ? formatTime(iso) : `${iso.slice(5, 10)} ${formatTime(iso)}`;
    },
    full: (atMs) => formatDateTime(new Date(atMs).toISOString()),
  };
}
