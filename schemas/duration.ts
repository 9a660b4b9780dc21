import { z } from 'zod';

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = {
  ms: 1,
  s: SECOND_MS,
  m: MINUTE_MS,
  h: HOUR_MS,
  d: DAY_MS,
  y: 365 * DAY_MS,
};
const WHOLE = /^(?:\d{1,9}(?:\.\d{1,9})?(?:ms|[smhdy])){1,6}$/;
const PART = /([\d.]+)(ms|[smhdy])/g;

/** Reads a duration as Go and kubectl print it: `500ms`, `2m2s`, `2d3h`. */
export function parseDurationMs(text: string): number | undefined {
  if (!WHOLE.test(text)) return undefined;
  let totalMs = 0;
  for (const [, amount, unit = ''] of text.matchAll(PART)) {
    totalMs += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  return Math.round(totalMs);
}

/** Prints the two largest units: `45s`, `2m10s`, `3h5m`, `2d3h`. */
export function formatDuration(durationMs: number): string {
  const seconds = Math.max(0, Math.floor(durationMs / SECOND_MS));
  const parts: [number, string][] = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ];
  const largest = parts.findIndex(([amount]) => amount > 0);
  if (largest < 0) return '0s';
  return parts
    .slice(largest, largest + 2)
    .map(([amount, unit]) => (amount > 0 ? `${amount}${unit}` : ''))
    .join('');
}

const EXPECTED = 'expected a duration from 1s to 1y with its unit, such as 90s, 2m or 1h30m';

/** A duration as a user writes it, read into milliseconds. */
export const durationSchema = z.string({ error: EXPECTED }).transform((text, context): number => {
  const durationMs = parseDurationMs(text.trim());
  if (durationMs !== undefined && durationMs >= SECOND_MS && durationMs <= 365 * DAY_MS) {
    return durationMs;
  }
  context.addIssue({ code: 'custom', message: EXPECTED });
  return z.NEVER;
});
