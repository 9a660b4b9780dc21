import { logFacts, readLogLine } from '../log/facts.js';
import { mayMatter } from '../log/prefilter.js';
import type { Reading } from '../reading.js';
import { type Line, snapshot, type TextSink, TRIAL } from './block.js';
import { MAX_WRAPPED_LINES, MIN_WRAP_CHARS, rejoinings } from './wrapping.js';

const HEADER = String.raw`[IWEF]\d{4} \d\d:\d\d:\d\d\.\d`;
const PREFIX = String.raw`[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d \S{1,253} \S{1,100}: |\d{4}-\d\d-\d\dT\S{8,30} (?:std(?:err|out) F )?`;
const KLOG_HEADER = new RegExp(HEADER, 'g');
const LOG_START = new RegExp(String.raw`(?<!\S)(?:${PREFIX})?${HEADER}`, 'g');

/** The log lines that were run together into one, or nothing for a single line. */
export function splitLogLines(text: string): string[] | undefined {
  if ((text.match(KLOG_HEADER)?.length ?? 0) < 2 || !mayMatter(text)) return undefined;
  const starts = Array.from(text.matchAll(LOG_START), ({ index }) => index);
  if (starts.length < 2) return undefined;
  if (starts[0] !== 0) starts.unshift(0);
  return starts.map((start, index) => text.slice(start, starts[index + 1]).trim());
}

const proves = (reading: Reading | undefined): boolean => Boolean(reading?.facts(TRIAL).length);

/** A message that was pasted without a header, if the text holds one. */
export function bareReading(text: string): Reading | undefined {
  if (!mayMatter(text)) return undefined;
  const reading = snapshot((envelope) => logFacts(text, envelope, {}));
  return proves(reading) ? reading : undefined;
}

/** A log line or a line of prose, held until it is clear whether the next lines continue it. */
export class Passage {
  private readonly lines: Line[];

  constructor(
    private readonly sink: TextSink,
    private readonly first: Line,
    private readonly logged: Reading | undefined,
  ) {
    this.lines = [first];
  }

  extend(line: Line): boolean {
    const { lines, first } = this;
    const last = lines.at(-1) ?? first;
    const isOpen = last.text.length >= MIN_WRAP_CHARS || first.text.endsWith('=<');
    if (!isOpen || last.number !== line.number - 1 || lines.length >= MAX_WRAPPED_LINES) {
      return false;
    }
    const isOwnMessage = bareReading(line.body) && (!this.logged || proves(this.logged));
    if (isOwnMessage && !first.text.endsWith('=<')) return false;
    lines.push(line);
    return true;
  }

  end(): void {
    const { lines, first, logged, sink } = this;
    if (lines.length > 1) {
      for (const text of rejoinings(first.body, lines)) {
        const whole = logged ? readLogLine(text) : bareReading(text);
        if (!whole || !proves(whole)) continue;
        sink.onReading(whole, first.number);
        return;
      }
    }
    for (const line of lines) {
      const reading = (line === first ? logged : undefined) ?? bareReading(line.body);
      if (reading) sink.onReading(reading, line.number);
      else sink.onOther(line.number);
    }
  }
}
