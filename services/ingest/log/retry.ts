// The wrapper in which kubelet and the controllers log a failed operation.

import { withKnown } from '../../../schemas/fact-base.js';
import type { Captures } from '../catalogue/entry.js';
import type { LocalTime } from '../reading.js';

export const RETRY_KEYWORD = 'retries';

const WRAPPER =
  /^Operation for (?<key>.{1,1500}?) failed\. {0,4}No retries permitted until .{0,100}?\(durationBeforeRetry (?<delay>[\w.]{1,20})\)\.?\s{0,4}[Ee]rror: {0,4}/;
const NAMED_KEY =
  /volumeName:(?<volume>.{0,1000}?) podName:(?<pod>[\w-]{0,40}) nodeName:(?<node>[\w.-]{0,253})/;
const QUOTED_KEY = /^"{1,2}(?<volume>[^"]{1,1000})"(?: \("(?<pod>[\w-]{1,40})"\))?/;
const UNTIL = /No retries permitted until (\d{4})-(\d\d)-\d\d [\d:.]{8,20} ([+-])(\d\d)(\d\d)/;

const FIRST_DELAY_MS = 500;
/** The delay stops doubling here, at 2m2s. */
const MAX_FAILURES_SHOWN = 9;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000 };

export interface Retry {
  /** The operation's name, where it is not a volume's: `provision-shop/data[uid]`. */
  operation: string;
  names: Captures;
  error: string;
  /** The least number of failures in a row, and the least time since the first of them. */
  failures: number;
  failingMs: number;
}

export function unwrapRetry(text: string): Retry | undefined {
  const match = WRAPPER.exec(text);
  if (!match) return undefined;
  const { key = '', delay = '' } = match.groups ?? {};
  const { volume = '', pod, node } = (NAMED_KEY.exec(key) ?? QUOTED_KEY.exec(key))?.groups ?? {};
  let delayMs = 0;
  for (const [, amount, unit = ''] of delay.matchAll(/(\d+(?:\.\d+)?)(ms|s|m)/g)) {
    delayMs += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  const doublings = Math.round(Math.log2(Math.max(1, delayMs / FIRST_DELAY_MS)));
  const failures = Math.min(doublings + 1, MAX_FAILURES_SHOWN);
  const error = text.slice(match[0].length).trimEnd();
  return {
    operation: volume,
    names: withKnown<Captures>(
      {},
      { uniqueName: volume.includes('/') && volume, podUid: pod, node },
    ),
    error: error.startsWith('"') ? error.slice(1).replace(/"$/, '') : error,
    failures,
    failingMs: FIRST_DELAY_MS * (2 ** (failures - 1) - 1),
  };
}

/** The time of the next retry is the only one in a klog line with a year and a zone. */
export function withYearAndZone(time: LocalTime, message: string): LocalTime {
  const [, year, month, sign, hours, minutes] = UNTIL.exec(message) ?? [];
  if (!year || Number(year) < 2000) return time;
  const offset = Number(hours) * 60 + Number(minutes);
  return {
    ...time,
    year: Number(year) - Number(Number(month) < time.month),
    utcOffsetMinutes: sign === '-' ? 0 - offset : offset,
  };
}
