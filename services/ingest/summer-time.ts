// Keeps the local times of one log running on when its clock is put forward or back.
import { HOUR_MS, MINUTE_MS } from '../../schemas/duration.js';
import { nearest, SOME_YEAR_AT } from './calendar.js';
import type { LocalTime, Reading } from './reading.js';

type Week = [month: number, firstDay: number];

/** The weeks whose Sunday has the change: in North America, Europe, New Zealand and Australia. */
const FORWARD_WEEKS: Week[] = [
  [3, 8],
  [3, 25],
  [9, 24],
  [10, 1],
];
const BACK_WEEKS: Week[] = [
  [11, 1],
  [10, 25],
  [4, 1],
];
/** The hour that is left out or repeated begins at one of these. */
const CHANGING_HOURS = [1, 2, 3];
/** Lines are never this far out of order. */
const MIN_STEP_BACK_MS = 5 * MINUTE_MS;
/** A log that is quiet for longer than this, besides the hour, may as well have been quiet in it. */
const MAX_QUIET_MS = 30 * MINUTE_MS;

interface Line {
  local: LocalTime;
  /** As written, in a stand-in year. */
  at: number;
  shiftMs: number;
  isDescending: boolean;
}

interface Change {
  /** The start of the hour that is left out or repeated. */
  at: number;
  beforeMs: number;
  afterMs: number;
}

export class SummerTime {
  private previous: Line | undefined;
  private change: Change | undefined;
  /** The year and the zone that a line last gave, with the zone as at the start of the file. */
  private year: number | undefined;
  private utcOffsetMinutes: number | undefined;

  /** The reading, with its time in the zone that the file began in. */
  pass(reading: Reading): Reading {
    const { localTime: local } = reading;
    if (!local || reading.observedAt) return reading;
    const { previous } = this;
    const at = nearest(local, previous?.at ?? SOME_YEAR_AT);
    this.year = local.year ?? this.year;
    if (previous) this.change = this.changeBetween(previous, local, at) ?? this.change;
    const shiftMs = this.shiftAt(at);
    this.previous = { local, at, shiftMs, isDescending: at < (previous?.at ?? at) - MINUTE_MS };
    const zone = local.utcOffsetMinutes;
    const utcOffsetMinutes = zone === undefined ? undefined : zone + shiftMs / MINUTE_MS;
    this.utcOffsetMinutes = utcOffsetMinutes ?? this.utcOffsetMinutes;
    if (shiftMs === 0) return reading;
    return { ...reading, localTime: { ...local, shiftMs, utcOffsetMinutes } };
  }

  private changeBetween(previous: Line, local: LocalTime, at: number): Change | undefined {
    const stepMs = at - previous.at;
    const hourOf = ({ msOfDay }: LocalTime): number => Math.floor(msOfDay / HOUR_MS);
    const hour = hourOf(local);
    const hours = hour - hourOf(previous.local);
    const isBack = hours === 0 && stepMs <= -MIN_STEP_BACK_MS && !previous.isDescending;
    const isForward = hours === 2 && stepMs > HOUR_MS && stepMs <= HOUR_MS + MAX_QUIET_MS;
    if (!isBack && !isForward) return undefined;
    if (!CHANGING_HOURS.includes(isBack ? hour : hour - 1) || local.day !== previous.local.day)
      return undefined;
    if (!this.isSundayOf(isBack ? BACK_WEEKS : FORWARD_WEEKS, local)) return undefined;
    const changeAt = at - (local.msOfDay % HOUR_MS) - (isBack ? 0 : HOUR_MS);
    const { shiftMs: beforeMs } = previous;
    const keepsZone =
      local.utcOffsetMinutes !== undefined &&
      local.utcOffsetMinutes + beforeMs / MINUTE_MS === this.utcOffsetMinutes;
    if (keepsZone || changeAt === this.change?.at) return undefined;
    return { at: changeAt, beforeMs, afterMs: beforeMs + (isBack ? HOUR_MS : -HOUR_MS) };
  }

  private isSundayOf(weeks: Week[], { month, day }: LocalTime): boolean {
    const { year } = this;
    const isSunday =
      year === undefined || new Date(Date.UTC(year, month - 1, day)).getUTCDay() === 0;
    return isSunday && weeks.some(([of, first]) => of === month && day >= first && day < first + 7);
  }

  private shiftAt(at: number): number {
    const { change, previous } = this;
    if (!change || !previous) return 0;
    if (at < change.at) return change.beforeMs;
    if (at >= change.at + HOUR_MS) return change.afterMs;
    // The hour comes twice, and a line belongs to the first unless that would take the log back.
    const stepMs = at + change.beforeMs - (previous.at + previous.shiftMs);
    return stepMs <= -MIN_STEP_BACK_MS ? change.afterMs : change.beforeMs;
  }
}
