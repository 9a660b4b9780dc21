const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)$/i;
/** As Kubernetes writes a time: in UTC, and with every field in range. */
const PLAIN =
  /^2\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{3,9})?Z$/;
const ZERO = '0'.charCodeAt(0);
const SECONDS_END = '2026-01-31T12:00:00'.length;

/** The number that `length` digits spell from `start`. */
export function digitsAt(text: string, start: number, length: number): number {
  let value = 0;
  for (let index = start; index < start + length; index++) {
    value = value * 10 + text.charCodeAt(index) - ZERO;
  }
  return value;
}

/** The seconds of the day in the `hh:mm:ss` at `start`. */
export function clockSecondsAt(text: string, start: number): number {
  const minutes = digitsAt(text, start, 2) * 60 + digitsAt(text, start + 3, 2);
  return minutes * 60 + digitsAt(text, start + 6, 2);
}

/** Most times in a stream fall on the day of the one before. */
const lastDay = { digits: 0, startMs: 0 };

/** Most times in an object are the same as the one before. */
const last = { text: '', ms: Number.NaN };

/** An RFC 3339 time in milliseconds, or NaN. A record has many, and `Date.parse` is slow. */
export function rfc3339Ms(text: string): number {
  if (text !== last.text) {
    last.text = text;
    last.ms = parsedMs(text);
  }
  return last.ms;
}

function parsedMs(text: string): number {
  if (!PLAIN.test(text)) return RFC_3339.test(text) ? Date.parse(text) : Number.NaN;
  const year = digitsAt(text, 0, 4);
  const month = digitsAt(text, 5, 2);
  const day = digitsAt(text, 8, 2);
  const digits = (year * 100 + month) * 100 + day;
  if (digits !== lastDay.digits) {
    lastDay.digits = digits;
    lastDay.startMs = Date.UTC(year, month - 1, day);
  }
  const ms = text.length > SECONDS_END + 1 ? digitsAt(text, SECONDS_END + 1, 3) : 0;
  return lastDay.startMs + clockSecondsAt(text, 11) * 1000 + ms;
}
