// Finds the records of a file whose time is far from their neighbours', and gives them their neighbours' time.
// One such record would otherwise pass for a long wait, or put the end of a wait far from its start.
import { DAY_MS, MINUTE_MS } from '../../schemas/duration.js';
import { nearest, SOME_YEAR_AT } from './calendar.js';
import type { Reading } from './reading.js';

/** A smaller step is left to the sort window. */
export const FAR_MS = 10 * MINUTE_MS;
/** At either end of a file, a smaller step may be a quiet time. */
const VERY_FAR_MS = 7 * DAY_MS;
/** Where several records agree, a watch may have been quiet for this long. */
const LONGEST_QUIET_MS = 90 * DAY_MS;
const DISORDER_MS = MINUTE_MS;
/** A longer run of records that agree with each other is believed. */
const MAX_WRONG_RUN = 8;
const LOOKAHEAD_RECORDS = 4 * MAX_WRONG_RUN;
/** It takes this many records in order to overrule a time that is not very far off. */
const MIN_WITNESSES = 3;

/** The clocks that are not a cluster's: klog's local times, and the timestamps within objects. */
const LOCAL = Symbol('local');
const CONTENT = Symbol('content');
type Clock = string | symbol;

interface Dated {
  reading: Reading;
  line: number;
  /** Only the times of one clock are compared. */
  clock?: Clock;
  at: number;
}

/** The times of one clock that have been believed. */
interface Past {
  last: Dated;
  earliestAt: number;
  latestAt: number;
  count: number;
  /** How many in a row, up to the last, were in order. */
  inOrder: number;
}

const isWatchRecord = ({ reading }: Dated): boolean => reading.added !== undefined;

const isInOrder = (records: Dated[]): boolean =>
  records.every(({ at }, index) => at >= (records[index - 1]?.at ?? at) - DISORDER_MS);

/** Logs are often excerpts, whose first or last few lines really are from another month. */
const maxRunAtEnd = (record: Dated, offByMs: number): number =>
  isWatchRecord(record) && offByMs > LONGEST_QUIET_MS ? MAX_WRONG_RUN : 1;

const isFarFrom = ({ last, latestAt }: Past, { at }: Dated): boolean =>
  at > latestAt + FAR_MS || at < last.at - FAR_MS;

/** For a file's first record: the record whose time it should take, if its own is wrong. */
function standInForFirst(first: Dated, next: Dated[]): Dated | undefined {
  const middleAt = next.map(({ at }) => at).sort((a, b) => a - b)[next.length >> 1] ?? first.at;
  const most = next.filter(({ at }) => Math.abs(at - middleAt) <= DAY_MS);
  const offByMs = Math.abs(first.at - middleAt);
  if (offByMs > VERY_FAR_MS) {
    const run = 1 + next.filter(({ at }) => Math.abs(at - first.at) <= VERY_FAR_MS).length;
    const isOutvoted =
      run <= maxRunAtEnd(first, offByMs) && most.length > Math.max(run, next.length / 2);
    return isOutvoted ? most[0] : undefined;
  }
  // A paste often begins with its last line, but a watch is written in order.
  const earlier = most.slice(0, MAX_WRONG_RUN);
  const isAhead = earlier.every(({ at }) => at < first.at - FAR_MS);
  const isOutvoted = earlier.length >= MIN_WITNESSES && isInOrder(earlier);
  return isWatchRecord(first) && isAhead && isOutvoted ? earlier[0] : undefined;
}

function isWrong(record: Dated, past: Past, next: Dated[]): boolean {
  const { last, earliestAt, latestAt } = past;
  const isAhead = record.at > latestAt;
  const isBeforeItsObject =
    isWatchRecord(record) && record.at < (record.reading.contentAt() ?? 0) - FAR_MS;
  // A record from the file's own past has come again, or late.
  if (!isAhead && record.at >= earliestAt - FAR_MS && !isBeforeItsObject) return false;
  const offByMs = isAhead ? record.at - latestAt : last.at - record.at;
  const isVeryFar = offByMs > VERY_FAR_MS;
  const following = isVeryFar ? next : next.slice(0, MAX_WRONG_RUN);
  const reachMs = isAhead ? offByMs - (isVeryFar ? offByMs / 2 : FAR_MS) : VERY_FAR_MS;
  const goesOn = ({ at }: Dated): boolean => at >= last.at - DISORDER_MS && at < latestAt + reachMs;
  const against = following.filter(goesOn);
  const run = 1 + following.filter(({ at }) => Math.abs(at - record.at) < offByMs / 2).length;
  if (run > MAX_WRONG_RUN) return false;
  if (!isVeryFar) {
    const isOutvoted = against.length >= run || (!isAhead && isWatchRecord(record) && run === 1);
    const isOrderly = past.inOrder >= Math.min(past.count, MAX_WRONG_RUN) && isInOrder(against);
    return isOutvoted && isOrderly && past.inOrder + against.length >= MIN_WITNESSES;
  }
  if (against.length > 0) return past.count + against.length > run || isWatchRecord(record);
  // Nothing follows that could tell, so the step must dwarf all that the file covers.
  return (
    run <= maxRunAtEnd(record, offByMs) &&
    past.count > run &&
    offByMs > 10 * (latestAt - earliestAt)
  );
}

/** Objects are of any age, so only a timestamp that is still to come can be told to be wrong. */
function isLoneFuture(record: Dated, past: Past | undefined, next: Dated[]): boolean {
  const earlier = next.filter(({ at }) => at < record.at - VERY_FAR_MS).length;
  const run = 1 + next.length - earlier;
  return run <= MAX_WRONG_RUN && (past?.count ?? 0) + earlier > run;
}

export interface DateEvents {
  onReading(reading: Reading, line: number): void;
  onWrongDate(line: number, offByMs: number): void;
}

/** Passes readings on in their order. One that may be wrong waits for those that follow it. */
export class WrongDates {
  private readonly waiting: Dated[] = [];
  private readonly pasts = new Map<Clock, Past>();
  private lastPast: Past | undefined;
  private localAt: number | undefined;

  constructor(
    private readonly events: DateEvents,
    private readonly now: number,
  ) {}

  /** More records in order would change no later decision, so they need not be added. */
  get isSteady(): boolean {
    return this.waiting.length === 0 && (this.lastPast?.inOrder ?? 0) > MAX_WRONG_RUN;
  }

  add(reading: Reading, line: number): void {
    const { cluster, observedAt, localTime } = reading;
    const record: Dated = { reading, line, clock: undefined, at: observedAt ?? 0 };
    if (observedAt) record.clock = cluster ?? '';
    else if (localTime) {
      record.clock = LOCAL;
      record.at = nearest(
        localTime,
        this.pasts.get(LOCAL)?.last.at ?? this.localAt ?? SOME_YEAR_AT,
      );
      this.localAt ??= record.at;
    } else {
      record.at = reading.contentAt() ?? 0;
      if (record.at > 0) record.clock = CONTENT;
    }
    this.waiting.push(record);
    this.release(false);
  }

  end(): void {
    this.release(true);
  }

  private release(isEnd: boolean): void {
    const { waiting, pasts } = this;
    for (let record = waiting[0]; record; record = waiting[0]) {
      const { clock } = record;
      const past = clock === undefined ? undefined : pasts.get(clock);
      const isDoubtful = this.isDoubtful(record, past);
      if (isDoubtful && !isEnd && waiting.length <= LOOKAHEAD_RECORDS) return;
      waiting.shift();
      const mended = isDoubtful ? this.mended(record, past) : undefined;
      if (!mended && clock !== undefined) this.believe(record, clock, past);
      this.lastPast = mended ? undefined : past;
      this.events.onReading(mended ?? record.reading, record.line);
    }
  }

  private isDoubtful(record: Dated, past: Past | undefined): boolean {
    const { clock, at } = record;
    if (clock === CONTENT) return at > Math.max(this.now, past?.latestAt ?? 0) + VERY_FAR_MS;
    return clock !== undefined && (!past || isFarFrom(past, record));
  }

  /** The reading without its own time, if that is wrong. */
  private mended(record: Dated, past: Past | undefined): Reading | undefined {
    const { reading, clock, line, at } = record;
    const next = this.waiting.filter((each) => each.clock === clock);
    if (clock === CONTENT) {
      if (!isLoneFuture(record, past, next)) return undefined;
      this.events.onWrongDate(
        line,
        at - (past?.latestAt ?? Math.min(...next.map((each) => each.at))),
      );
      return { ...reading, contentAt: () => undefined };
    }
    const standIn = past ? isWrong(record, past, next) && past.last : standInForFirst(record, next);
    if (!standIn) return undefined;
    this.events.onWrongDate(line, at - standIn.at);
    return {
      ...reading,
      observedAt: standIn.reading.observedAt,
      localTime: standIn.reading.localTime,
    };
  }

  private believe(record: Dated, clock: Clock, past: Past | undefined): void {
    const { at } = record;
    if (!past) {
      this.pasts.set(clock, { last: record, earliestAt: at, latestAt: at, count: 1, inOrder: 1 });
      return;
    }
    past.inOrder = at >= past.last.at - DISORDER_MS ? past.inOrder + 1 : 0;
    past.count++;
    past.last = record;
    past.earliestAt = Math.min(past.earliestAt, at);
    past.latestAt = Math.max(past.latestAt, at);
  }
}
