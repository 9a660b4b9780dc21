// List and watch over the client's credentials. Its own Watch class hides errors and cannot time out.
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import type { Absence, ObjectKind } from '../../schemas/fact.js';
import { readLines } from '../ingest/lines.js';
import { pause } from '../program/clock.js';
import { parseJson } from '../program/json.js';
import type { Connection } from './connection.js';
import { pathOf, versionsOf } from './resources.js';

const PAGE_ITEMS = 500;
/** The API server itself gives up on a list after a minute. */
const PAGE_PATIENCE_MS = MINUTE_MS + 5 * SECOND_MS;
const PROBE_PATIENCE_MS = 10 * SECOND_MS;
/** As often as kubectl tries again when the server asks it to wait. */
const MAX_RETRIES = 10;
const MAX_RETRY_AFTER_MS = MINUTE_MS;
const UNAUTHORIZED = 401;
const FORBIDDEN = 403;
const NOT_FOUND = 404;
const GONE = 410;
const TOO_MANY_REQUESTS = 429;
const SERVER_ERRORS_FROM = 500;

const pageSchema = z.object({
  metadata: z.object({ resourceVersion: z.string().min(1), continue: z.string().nullish() }),
  items: z.array(z.looseObject({})).nullish(),
});
const statusSchema = z.object({ code: z.number(), message: z.string().default('') });
const changeSchema = z.object({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK']),
  object: z.looseObject({ metadata: z.looseObject({ resourceVersion: z.string().min(1) }) }),
});
const watchEventSchema = z.discriminatedUnion('type', [
  changeSchema,
  z.object({ type: z.literal('ERROR'), object: statusSchema }),
]);
export type Change = z.infer<typeof changeSchema>;

type ListAnswer = z.infer<typeof pageSchema>;

export interface Page {
  items: object[];
  resourceVersion: string;
}

export interface WatchLimits {
  /** The server is asked to end the watch after this long. */
  watchSeconds: number;
  /** A watch that stays silent this much longer than that has hung. */
  watchGraceMs: number;
}

/** The API server's refusal. */
export class ApiError extends Error {
  override name = 'ApiError';

  constructor(
    readonly code: number,
    reason: string,
  ) {
    super(`${code} ${reason}`);
  }
}

export const isUnauthorized = (error: unknown): boolean =>
  error instanceof ApiError && error.code === UNAUTHORIZED;

export const isForbidden = (error: unknown): boolean =>
  error instanceof ApiError && error.code === FORBIDDEN;

export const isNotServed = (error: unknown): boolean =>
  error instanceof ApiError && error.code === NOT_FOUND;

/** Authorization comes first, so a kind that is forbidden may not be served either. */
export function absenceFor(error: unknown): Absence {
  if (isForbidden(error)) return 'forbidden';
  return isNotServed(error) ? 'not-served' : 'failing';
}

/** The resourceVersion cannot be resumed from: it is compacted, or etcd was restored to before it. */
export const isExpired = (error: unknown): boolean =>
  error instanceof ApiError &&
  (error.code === GONE || /too large resource version/i.test(error.message));

/** How long a server that is busy, or starting, wants to be left alone. */
function retryAfterMs({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  const isBusy = statusCode === TOO_MANY_REQUESTS;
  if (!isBusy && statusCode < SERVER_ERRORS_FROM) return undefined;
  const seconds = /^\d+$/.exec(headers['retry-after'] ?? '')?.[0];
  if (seconds === undefined) return isBusy ? SECOND_MS : undefined;
  return Math.min(Number(seconds) * SECOND_MS, MAX_RETRY_AFTER_MS);
}

async function* changesIn(body: AsyncIterable<Buffer>): AsyncGenerator<Change> {
  for await (const lines of readLines(body)) {
    for (const line of lines.filter(Boolean)) {
      const { data: event } = watchEventSchema.safeParse(parseJson(line));
      // Resuming would only meet it again, and passing over it would lose a change.
      if (!event) throw new ApiError(GONE, 'the watch sent something that is no watch event');
      if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object.message);
      yield event;
    }
  }
}

/** A Date header has whole seconds, and an answer takes some time to arrive. */
const MAX_CLOCK_SKEW_MS = 5 * SECOND_MS;

export class ApiServer {
  /** The server's clock less the monotonic one, to the second, as of its last answer. */
  private clockOffsetMs: number | undefined;
  /** The API version in which each kind's last list began. Its pages and watches keep to it. */
  readonly versions = new Map<ObjectKind, string>();

  /** With `namespace`, the kinds that have one are asked for there alone. */
  constructor(
    readonly connection: Connection,
    readonly namespace?: string,
  ) {}

  /** The pages of one consistent list. */
  async *list(kind: ObjectKind, signal?: AbortSignal): AsyncGenerator<Page> {
    let next: string | null | undefined;
    do {
      const query = { limit: String(PAGE_ITEMS), ...(next && { continue: next }) };
      const request = [kind, query, PAGE_PATIENCE_MS, signal] as const;
      const { metadata, items }: ListAnswer = await (next
        ? this.page(...request)
        : this.firstPage(...request));
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      next = metadata.continue;
    } while (next);
  }

  /** The smallest list that there is. Gives the current resourceVersion. */
  async probe(kind: ObjectKind, signal?: AbortSignal): Promise<string> {
    const { metadata } = await this.firstPage(kind, { limit: '1' }, PROBE_PATIENCE_MS, signal);
    return metadata.resourceVersion;
  }

  /** Throws unless the server answers and knows the user. To be forbidden is an answer too. */
  async reach(kind: ObjectKind, signal?: AbortSignal): Promise<void> {
    await this.probe(kind, signal).catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
    });
  }

  /** Resolves once the server has accepted the watch. Read it to its end, or abort `signal`. */
  async watch(
    kind: ObjectKind,
    resourceVersion: string,
    { watchSeconds, watchGraceMs }: WatchLimits,
    signal: AbortSignal,
  ): Promise<AsyncGenerator<Change>> {
    const timeoutSeconds = String(watchSeconds);
    const query = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds };
    return changesIn(await this.get(kind, query, watchSeconds * SECOND_MS + watchGraceMs, signal));
  }

  /** From the newest version that is served, which an upgrade of the cluster or a CRD can change. */
  private async firstPage(...request: Parameters<ApiServer['get']>): Promise<ListAnswer> {
    const [kind] = request;
    let refusal: unknown;
    for (const version of versionsOf(kind)) {
      this.versions.set(kind, version);
      try {
        return await this.page(...request);
      } catch (error) {
        if (!isNotServed(error)) throw error;
        refusal = error;
      }
    }
    throw refusal;
  }

  private async page(...request: Parameters<ApiServer['get']>): Promise<ListAnswer> {
    const { data } = pageSchema.safeParse(parseJson(await text(await this.get(...request))));
    if (!data) throw new Error('the answer is not a Kubernetes list');
    return data;
  }

  /** The objects' timestamps are by the server's clock, so this machine's counts only if it agrees. */
  now(): number {
    const local = Date.now();
    if (this.clockOffsetMs === undefined) return local;
    const server = Math.round(performance.now() + this.clockOffsetMs);
    return Math.abs(local - server) <= MAX_CLOCK_SKEW_MS ? local : server;
  }

  /** Asks again where the server says to, so that a list goes on from the page that it was at. */
  private async get(
    kind: ObjectKind,
    query: Record<string, string>,
    patienceMs: number,
    signal: AbortSignal = new AbortController().signal,
  ): Promise<IncomingMessage> {
    const path = pathOf(kind, this.versions.get(kind), this.namespace);
    const url = new URL(`${this.connection.server}${path}?${new URLSearchParams(query)}`);
    for (let retries = 0; ; retries++) {
      const response = await this.send(url, patienceMs, signal);
      const { statusCode = 0, statusMessage = '', headers } = response;
      if (statusCode === 200) {
        this.clockOffsetMs = Date.parse(headers.date ?? '') - performance.now() || undefined;
        return response;
      }
      const { data: status } = statusSchema.safeParse(parseJson(await text(response)));
      const error = new ApiError(statusCode, status?.message || statusMessage);
      if (isUnauthorized(error)) this.connection.forgetCredentials();
      const waitMs = retryAfterMs(response);
      if (waitMs === undefined || retries === MAX_RETRIES || isExpired(error)) throw error;
      await pause(waitMs, signal);
    }
  }

  /** Fails once the connection has been silent for `patienceMs`, at any stage. */
  private async send(url: URL, patienceMs: number, signal: AbortSignal): Promise<IncomingMessage> {
    const headers = { accept: 'application/json', 'user-agent': 'volstate' };
    const options: RequestOptions = { headers, timeout: patienceMs };
    // Tokens rotate, so each request asks for the credentials afresh.
    await this.connection.applyTo(options, signal);
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      let answer: IncomingMessage | undefined;
      const transport = url.protocol === 'http:' ? http : https;
      const request = transport.get(url, { ...options, signal }, (incoming) => {
        answer = incoming;
        resolve(incoming);
      });
      request.on('error', reject).on('timeout', () => {
        (answer ?? request).destroy(new Error(`no answer for ${patienceMs / SECOND_MS} s`));
      });
    });
  }
}
