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

/** An RFC 3339 time in milliseconds, or NaN. `Date.parse` is too slow for each line of a log. */
export function rfc3339Ms(text: string): number {
  if (!PLAIN.test(text)) return RFC_3339.test(text) ? Date.parse(text) : Number.NaN;
  const dayMs = Date.UTC(digitsAt(text, 0, 4), digitsAt(text, 5, 2) - 1, digitsAt(text, 8, 2));
  const ms = text.length > SECONDS_END + 1 ? digitsAt(text, SECONDS_END + 1, 3) : 0;
  return dayMs + clockSecondsAt(text, 11) * 1000 + ms;
}
