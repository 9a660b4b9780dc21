// What a receiver's answer says besides its status: when to come back, and why it refuses.
import { SECOND_MS } from '../../../schemas/duration.js';
import { printable } from '../../program/terminal.js';

const MAX_BODY_BYTES = 8192;
const MAX_REASON_CHARACTERS = 500;

/** Retry-After is seconds or a date. A date is by the receiver's clock, which may not be ours. */
export function retryAfterMs(headers: Headers): number | undefined {
  const value = headers.get('retry-after') ?? '';
  if (/^\d+$/.test(value)) return Math.min(Number(value) * SECOND_MS, Number.MAX_SAFE_INTEGER);
  const waitMs = httpDate(value) - (httpDate(headers.get('date') ?? '') || Date.now());
  return Number.isNaN(waitMs) ? undefined : Math.max(waitMs, 0);
}

/** Each of HTTP's three forms starts with the weekday and is in GMT, though one does not say so. */
const httpDate = (text: string): number =>
  /^[A-Z][a-z]{2}/.test(text) ? Date.parse(text.replace(/( GMT)?$/, ' GMT')) : Number.NaN;

/** The start of the body as one line for a log. A receiver may quote the request's `secrets`. */
export async function reasonIn({ body }: Response, secrets: string[]): Promise<string> {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of body ?? []) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length >= MAX_BODY_BYTES) break;
    }
  } catch {
    // The status stands, even if the body breaks off.
  }
  const masked = secrets.reduce(
    (text, secret) => text.replaceAll(secret, '*'.repeat(secret.length)),
    bytes.toString(),
  );
  return printable(masked.slice(0, MAX_REASON_CHARACTERS)).trim();
}
