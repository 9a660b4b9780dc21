// Most lines of a log give nothing but their time, and most of those not even that.
import { memoize } from '../../program/memoize.js';
import { MAX_RECORD_LENGTH } from '../record.js';
import { TRIAL } from '../text/block.js';
import { cleanLine } from '../text/clean.js';
import { FAR_MS } from '../wrong-dates.js';
import { readLogLine } from './facts.js';
import { isErrorLevel } from './header.js';
import { keywordOffsetsIn } from './prefilter.js';

/** Only the plainest forms, of which `splitLogLine` is sure to read the same time. */
const KLOG = String.raw`[IWEF](?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]) (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{6} {1,12}\d{1,10} [\w.-]{1,100}:\d{1,6}\] `;
const JOURNAL = String.raw`[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d{6})? [\w.-]{1,253} [\w.-]{1,100}\[\d{1,10}\]: `;
const CRI = String.raw`2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)`;
const UP_TO_KLOG = new RegExp(`(?:${JOURNAL})?(?=${KLOG})`, 'y');
const CRI_TIME = new RegExp(`${CRI}(?= (?:std(?:out|err) [FP] )?${KLOG})`, 'y');

const ZERO = '0'.charCodeAt(0);

/** The number that `length` digits spell from `start`. */
function digitsAt(text: string, start: number, length: number): number {
  let value = 0;
  for (let index = start; index < start + length; index++) {
    value = value * 10 + text.charCodeAt(index) - ZERO;
  }
  return value;
}

/** The seconds of the day in the `hh:mm:ss` at `start`. */
function clockSecondsAt(text: string, start: number): number {
  const minutes = digitsAt(text, start, 2) * 60 + digitsAt(text, start + 3, 2);
  return minutes * 60 + digitsAt(text, start + 6, 2);
}

interface Stamp {
  /** Times are compared only within one klog day, because the year is not known. 0 for CRI. */
  day: number;
  ms: number;
  /** Where the klog header begins. */
  header: number;
}

function stampAt(text: string, start: number): Stamp | undefined {
  UP_TO_KLOG.lastIndex = start;
  if (UP_TO_KLOG.test(text)) {
    const header = UP_TO_KLOG.lastIndex;
    const ms = clockSecondsAt(text, header + 6) * 1000 + digitsAt(text, header + 15, 3);
    return { day: digitsAt(text, header + 1, 4), ms, header };
  }
  CRI_TIME.lastIndex = start;
  if (!CRI_TIME.test(text)) return undefined;
  const end = CRI_TIME.lastIndex;
  const header = end + (text[end + 1] === 's' ? ' stderr F '.length : 1);
  return { day: 0, ms: Date.parse(text.slice(start, end)), header };
}

const SOME_ERROR_TIME = 'E0101 00:00:00.000000';

/** By what follows its time. A few errors that say nothing of volumes make up much of a log. */
const errorHasFacts = memoize((rest): boolean => {
  const { body } = cleanLine(SOME_ERROR_TIME + rest, 0);
  return readLogLine(body)?.facts(TRIAL).length !== 0;
});

function isSoonAfter(before: Stamp | undefined, stamp: Stamp | undefined): stamp is Stamp {
  if (!before || before.day !== stamp?.day) return false;
  return stamp.ms >= before.ms && stamp.ms - before.ms <= FAR_MS;
}

/** Finds, in a chunk of whole lines, those that need only be counted. */
export class QuietLines {
  /** Looked for once the chunk proves to hold a log. */
  private keywordOffsets: number[] | undefined;
  private keywordsPassed = 0;

  constructor(private readonly text: string) {}

  /**
   * The quiet lines from `start` on, given where the two lines before begin. A quiet line holds no
   * keyword, is no error with a fact, and has a time between those of its neighbours. The last of a
   * run is left to be read: it gives the run's time, and the next line may continue it. A run follows
   * two lines that are in order, and is short enough in time for a wrong date to stand out from it.
   */
  runAt(
    start: number,
    previousStart: number,
    earlierStart: number,
  ): { lines: number; end: number } | undefined {
    const { text } = this;
    const first = stampAt(text, previousStart);
    if (!first) return undefined;
    const limit = this.nextKeywordOffset(start);
    let { ms } = first;
    let lines = -1;
    let end = start;
    for (let next = start; next < limit; lines++) {
      const lineEnd = text.indexOf('\n', next);
      if (lineEnd >= limit || lineEnd - next > MAX_RECORD_LENGTH) break;
      const stamp = stampAt(text, next);
      if (!(isSoonAfter(first, stamp) && stamp.ms >= ms)) break;
      ms = stamp.ms;
      end = next;
      const hasFacts =
        isErrorLevel(text[stamp.header]) &&
        errorHasFacts(text.slice(stamp.header + SOME_ERROR_TIME.length, lineEnd));
      next = hasFacts ? limit : lineEnd + 1;
    }
    const isRun = lines > 0 && isSoonAfter(stampAt(text, earlierStart), first);
    return isRun ? { lines, end } : undefined;
  }

  private nextKeywordOffset(start: number): number {
    this.keywordOffsets ??= keywordOffsetsIn(this.text);
    while ((this.keywordOffsets[this.keywordsPassed] ?? start) < start) this.keywordsPassed++;
    return this.keywordOffsets[this.keywordsPassed] ?? this.text.length;
  }
}
