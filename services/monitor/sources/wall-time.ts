// The wall time of a live cluster. Any one clock may be wrong, so ingest's clock and the dates on
// the records are each checked against the other.
import { NEVER } from '../../../machines/evidence.js';
import { MINUTE_MS, SECOND_MS } from '../../../schemas/duration.js';
import type { CaughtUp, Fact } from '../../../schemas/fact.js';
import type { Cache } from '../cache/cache.js';
import { LINKS, type SourceRecord } from '../cache/records.js';

/** Two clocks that are this close agree. */
export const MAX_SKEW_MS = 30 * SECOND_MS;

/** With ingest's clock behind, nothing says how long an outage or a quiet spell has been. */
const MAX_UNSEEN_MS = 10 * MINUTE_MS;

/** A record this close to its receipt is a second witness to the time. */
const TIMELY_MS = 10 * SECOND_MS;

/** A jump ahead would fire every timer, so with no record to confirm it, it must last this long. */
export const JUMP_AHEAD_LASTS_MS = MINUTE_MS;

/** An instance that wakes from a freeze sends a few old marks, which are no jump back. */
const JUMP_BACK_LASTS_MS = 10 * SECOND_MS;

/** Two heartbeats more, which keep their distance. Records that come again do so in a burst. */
const SOURCE_JUMP_LASTS_MS = 19 * SECOND_MS;

function redated(fact: Fact, at: number): Fact {
  if (at === fact.at) return fact;
  const moved = (time: number): number => (time < fact.at ? Math.min(time, at) : at);
  if (fact.kind === 'ErrorMessage') return { ...fact, at, lastAt: moved(fact.lastAt) };
  if (fact.kind !== 'Report') return { ...fact, at };
  return { ...fact, at, firstAt: moved(fact.firstAt), lastAt: moved(fact.lastAt) };
}

/** Notices a collector whose clock was put back, while ingest's ran on. */
function noteJumpBack(source: SourceRecord, at: number, now: number): void {
  const { heartbeat, behind } = source;
  const byMs = now - at;
  if (!heartbeat || at >= heartbeat.at - MAX_SKEW_MS || byMs <= MAX_SKEW_MS)
    source.behind = undefined;
  else if (!behind || Math.abs(byMs - behind.byMs) > TIMELY_MS)
    source.behind = { byMs, since: now };
  else if (now - behind.since >= SOURCE_JUMP_LASTS_MS) {
    source.correctionMs = (source.correctionMs ?? 0) + behind.byMs;
    source.behind = undefined;
  }
}

/**
 * The fact with the time at which it is taken in. That is its own, whenever it is read, unless its
 * source's clock is plainly wrong.
 */
export function dated(
  { meta, tables }: Cache,
  source: SourceRecord,
  fact: Fact,
  receivedAt: number,
): Fact {
  const isTimely = !fact.undated && Math.abs(fact.at - receivedAt) <= TIMELY_MS;
  const readUntil = tables.sources.get(source.input ?? source.name)?.caughtUpAt ?? NEVER;
  const knownAt = Math.max(meta.newestAt ?? NEVER, readUntil);
  const isIngestBehind = !isTimely && receivedAt < knownAt - MAX_SKEW_MS;
  const now = isIngestBehind ? knownAt : receivedAt;
  const latestAt = now + (isIngestBehind ? MAX_UNSEEN_MS : MAX_SKEW_MS);
  const corrected = (): number => fact.at + (source.correctionMs ?? 0);
  if (corrected() > latestAt) source.correctionMs = undefined;
  if (fact.kind === 'Heartbeat') noteJumpBack(source, corrected(), Math.min(now, receivedAt));
  const at = corrected() > latestAt ? now : corrected();
  if (!fact.undated) meta.newestAt = isTimely ? at : Math.max(meta.newestAt ?? at, at);
  return redated(fact, at);
}

/** Whether the mark follows the input's last one with no outage, rebalance or jump between. */
export function continuesMarks({ marks }: SourceRecord, { at, since }: CaughtUp): boolean {
  return marks?.since === since && at >= (marks?.lastAt ?? at) - MAX_SKEW_MS;
}

/** Whether a wrong clock has carried the cluster's own past lasting marks, and past every record. */
export function isClockAhead({ meta }: Cache, input: SourceRecord, mark: CaughtUp): boolean {
  const { at, receivedAt = at } = mark;
  return (
    meta.clock > receivedAt + MAX_SKEW_MS &&
    at - (input.marks?.firstAt ?? at) >= JUMP_BACK_LASTS_MS &&
    (meta.newestAt ?? NEVER) <= at + TIMELY_MS
  );
}

/**
 * Moves an input's `caughtUpAt` to the mark's time. While that time is in doubt, it moves on by as
 * much as has passed on the mark's clock instead.
 */
export function noteMark(cache: Cache, input: SourceRecord, mark: CaughtUp): void {
  const { at, since, receivedAt = at } = mark;
  const { newestAt = NEVER } = cache.meta;
  const last = continuesMarks(input, mark) ? input.marks : undefined;
  const firstAt = last?.firstAt ?? at;
  const lastAt = Math.max(at, last?.lastAt ?? at);
  input.marks = { since, firstAt, lastAt, newestAt: cache.meta.newestAt };
  if (input.caughtUpAt === undefined) {
    input.caughtUpAt = at;
    return;
  }
  // The records from before the last mark were all written before this one's ends were read.
  const expectedAt = Math.max(
    input.caughtUpAt + lastAt - (last?.lastAt ?? at),
    (last?.newestAt ?? NEVER) - (receivedAt - at),
  );
  if (Math.abs(at - expectedAt) <= MAX_SKEW_MS) input.caughtUpAt = lastAt;
  else if (at > expectedAt) {
    const isBelieved = since === undefined || at - firstAt >= JUMP_AHEAD_LASTS_MS;
    input.caughtUpAt = isBelieved ? at : expectedAt;
  } else {
    // An earlier time fires no timer, so it is doubted only if a record is dated later.
    input.caughtUpAt = newestAt > at + TIMELY_MS ? expectedAt : at;
  }
}

/** Every field that holds a time is named so, but for these maps of kinds to times. */
const TIME_FIELD = /(?:^at|^since|At|Since|Until|^clock|^listing|^snapshots)$/;

/** The end of a grace period, by the API server's clock, is rightly in the future. */
const FUTURE_FIELD = 'deletingAt';

function bringBack(record: object, now: number, holdsTimes = false): void {
  for (const [field, value] of Object.entries(record)) {
    if (LINKS.has(field)) continue;
    const isTime = holdsTimes || (TIME_FIELD.test(field) && field !== FUTURE_FIELD);
    if (typeof value === 'object' && value !== null) bringBack(value, now, isTime);
    else if (isTime && typeof value === 'number' && value > now) Reflect.set(record, field, now);
  }
}

/** Puts the clock back. What was dated after `now` has just happened, so its waits start afresh. */
export function rewind(cache: Cache, now: number): void {
  const { meta, tables, listItems, alarms } = cache;
  // A finding keeps the times with which it was published.
  const { findings: _findings, ...others } = tables;
  for (const table of Object.values(others)) {
    for (const row of table.values()) {
      bringBack(row, now);
      table.noteChange(row as never);
    }
  }
  for (const record of tables.pods.values())
    if (record.wakeAt === now) alarms.push({ at: now, record });
  listItems.reindex();
  cache.renewCoverage();
  meta.wakeAll = true;
}
