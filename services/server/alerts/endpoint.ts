// Posts JSON to an address that may hold secrets in its user, path or query.
import { unescape as percentDecode } from 'node:querystring';
import { SECOND_MS } from '../../../schemas/duration.js';
import { printable } from '../../program/terminal.js';

const REQUEST_TIMEOUT_MS = 10_000;

/** These answers are about the body, so sending the same one again cannot help. */
const REFUSALS = new Set([400, 413, 422]);

/** These are about the address or the media type, so every body would get the same. */
const DEAD_ENDS = new Set([410, 415]);

/** Shorter parts of a URL are words, not keys. */
const MIN_KEY_LENGTH = 8;

/** The receiver neither accepted nor refused the body. The message holds no secret. */
export class DeliveryError extends Error {
  override name = 'DeliveryError';

  /** `waitMs` is how long the receiver wants to be left alone, which may be for ever. */
  constructor(
    message: string,
    readonly waitMs = 0,
  ) {
    super(message);
  }
}

type Answer = 'accepted' | { status: number; reason: string };

/** Resolves once the receiver has accepted or refused the body. Any other outcome rejects, and may be retried. */
export type Post = (body: unknown) => Promise<Answer>;

export interface Endpoint {
  url: URL;
  /** Sent as a bearer token. Beats a user and password in the URL. */
  token: string | undefined;
  contentType: string;
  timeoutMs?: number;
}

function authorization({ url, token }: Endpoint): Record<string, string> {
  if (token !== undefined) return { authorization: `Bearer ${token}` };
  if (url.username === '' && url.password === '') return {};
  const pair = percentDecode(`${url.username}:${url.password}`);
  return { authorization: `Basic ${Buffer.from(pair).toString('base64')}` };
}

/** Longest first, since one may hold another. */
function secretsOf(endpoint: Endpoint): string[] {
  const { username, password, pathname, search } = endpoint.url;
  const credentials = authorization(endpoint).authorization?.replace(/^\w+ /, '') ?? '';
  const keys = (pathname + search).split(/[/?&=]/).filter(({ length }) => length >= MIN_KEY_LENGTH);
  return [credentials, password || username, pathname, search.slice(1), ...keys]
    .flatMap((secret) => [secret, percentDecode(secret)])
    .filter(({ length }) => length > 1)
    .sort((a, b) => b.length - a.length);
}

/** Fetch's own messages can quote the URL or a header; those of the network beneath it do not. */
function safeReason(error: unknown): string {
  if (error instanceof DOMException) return 'no answer in time';
  const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
  return cause?.message || cause?.code || 'the token cannot be sent in an HTTP header';
}

export function poster(endpoint: Endpoint, stopping: AbortSignal): Post {
  const headers = { 'content-type': endpoint.contentType, ...authorization(endpoint) };
  const { origin, pathname, search } = endpoint.url;
  const secrets = secretsOf(endpoint);
  return async (body) => {
    stopping.throwIfAborted();
    // AbortSignal.any would leave a reference on `stopping` for every request.
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, endpoint.timeoutMs ?? REQUEST_TIMEOUT_MS);
    stopping.addEventListener('abort', abort);
    let response: Response;
    let reason = '';
    try {
      response = await fetch(origin + pathname + search, {
        method: 'POST',
        headers,
        body: JSON.stringify(body),
        // A redirect that is followed may become a GET, whose success would lose the body.
        redirect: 'manual',
        signal: request.signal,
      });
      if (REFUSALS.has(response.status) || DEAD_ENDS.has(response.status))
        reason = await reasonIn(response, secrets);
      else await response.body?.cancel();
    } catch (error) {
      throw new DeliveryError(safeReason(error));
    } finally {
      clearTimeout(timer);
      stopping.removeEventListener('abort', abort);
    }
    if (response.ok) return 'accepted';
    const { status } = response;
    const waitMs = retryAfterMs(response.headers);
    // With Retry-After, a 413 says that the limit is a passing one.
    if (REFUSALS.has(status) && (status !== 413 || waitMs === undefined)) return { status, reason };
    throw new DeliveryError(
      `the answer was HTTP ${status}${reason && `: ${reason}`}`,
      waitMs ?? (DEAD_ENDS.has(status) ? Number.POSITIVE_INFINITY : 0),
    );
  };
}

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
