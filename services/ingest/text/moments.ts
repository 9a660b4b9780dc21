import { parseDurationMs } from '../../../schemas/duration.js';
import { LAST_TIME_MS } from '../../../schemas/kubernetes.js';

/** A time as kubectl prints it: an age, or in old releases and `describe`, a date. */
export type Moment = { agoMs: number; at?: undefined } | { at: number; agoMs?: undefined };

export const AGE = String.raw`(?:(?:\d{1,5}(?:ms|[smhdy])){1,3}|<invalid>|<unknown>)`;
const CLOCK = String.raw`\d\d:\d\d:\d\d(?:\.\d{1,9})?`;
export const DATE = String.raw`(?:[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} ${CLOCK} [+-]\d{4}|\d{4}-\d\d-\d\d(?: ${CLOCK} [+-]\d{4} [A-Z+\-\d]{1,5}|T${CLOCK}(?:Z|[+-]\d\d:\d\d)))`;
export const MOMENT = `(?:${AGE}|${DATE})`;
/** As web consoles print an age. */
export const WORDY_AGE = String.raw`(?:\d{1,4}(?:\.\d)?|an?|a few) (?:sec|min|hour|day)(?:ond|ute)?s?`;
const WORDY = new RegExp(`^${WORDY_AGE}(?: ago)?$`);
const WHOLE_DATE = new RegExp(`^${DATE}$`);

export function dateAt(text: string | undefined): number | undefined {
  if (!text || !WHOLE_DATE.test(text) || /\b0001\b/.test(text.slice(0, 17))) return undefined;
  const at = Date.parse(text.replace(/(?<=[+-]\d{4}) \S+$/, ''));
  return at > 0 && at <= LAST_TIME_MS ? at : undefined;
}

/** `<invalid>` and `<unknown>` are read as now. */
export function readMoment(text = ''): Moment {
  const at = dateAt(text);
  if (at !== undefined) return { at };
  if (!WORDY.test(text)) return { agoMs: parseDurationMs(text) ?? 0 };
  const unit = / ([smhd])/.exec(text)?.[1];
  return { agoMs: parseDurationMs(`${Number.parseFloat(text) || 1}${unit}`) ?? 0 };
}

export function momentAt(moment: Moment, capturedAt: number): number {
  return moment.at ?? Math.max(0, capturedAt - moment.agoMs);
}
