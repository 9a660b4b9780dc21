// List and watch over the client's credentials. Its own Watch class hides errors and cannot time out.
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubeConfig } from '@kubernetes/client-node';
import { z } from 'zod';
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import type { ObjectKind } from '../../schemas/fact.js';
import { parseJson } from '../ingest/json.js';
import { readLines } from '../ingest/lines.js';
import { pathOf } from './resources.js';

const PAGE_ITEMS = 500;
/** The API server itself gives up on a list after a minute. */
const PAGE_PATIENCE_MS = MINUTE_MS + 5 * SECOND_MS;
const PROBE_PATIENCE_MS = 10 * SECOND_MS;
const FORBIDDEN = 403;
const GONE = 410;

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

export const isForbidden = (error: unknown): boolean =>
  error instanceof ApiError && error.code === FORBIDDEN;

/** The resourceVersion cannot be resumed from: it is compacted, or etcd was restored to before it. */
export const isExpired = (error: unknown): boolean =>
  error instanceof ApiError &&
  (error.code === GONE || /too large resource version/i.test(error.message));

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

export class ApiServer {
  readonly url: string;

  constructor(private readonly kubeconfig: KubeConfig) {
    this.url = (kubeconfig.getCurrentCluster()?.server ?? '').replace(/\/+$/, '');
  }

  /** The pages of one consistent list. */
  async *list(kind: ObjectKind, signal?: AbortSignal): AsyncGenerator<Page> {
    let next: string | null | undefined;
    do {
      const query = { limit: String(PAGE_ITEMS), ...(next && { continue: next }) };
      const { metadata, items } = await this.page(kind, query, PAGE_PATIENCE_MS, signal);
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      next = metadata.continue;
    } while (next);
  }

  /** The smallest list that there is. Gives the current resourceVersion. */
  async probe(kind: ObjectKind, signal?: AbortSignal): Promise<string> {
    const { metadata } = await this.page(kind, { limit: '1' }, PROBE_PATIENCE_MS, signal);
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

  private async page(
    ...request: Parameters<ApiServer['get']>
  ): Promise<z.infer<typeof pageSchema>> {
    const { data } = pageSchema.safeParse(parseJson(await text(await this.get(...request))));
    if (!data) throw new Error('the answer is not a Kubernetes list');
    return data;
  }

  /** Fails once the connection has been silent for `patienceMs`, at any stage. */
  private async get(
    kind: ObjectKind,
    query: Record<string, string>,
    patienceMs: number,
    signal: AbortSignal | undefined,
  ): Promise<IncomingMessage> {
    const url = new URL(`${this.url}${pathOf(kind)}?${new URLSearchParams(query)}`);
    const headers = { accept: 'application/json', 'user-agent': 'volstate' };
    const options: RequestOptions = { headers, timeout: patienceMs };
    // Tokens rotate, so each request asks for the credentials afresh.
    await this.kubeconfig.applyToHTTPSOptions(options);
    signal?.throwIfAborted();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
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
    const { statusCode = 0, statusMessage = '' } = response;
    if (statusCode === 200) return response;
    const { data: status } = statusSchema.safeParse(parseJson(await text(response)));
    throw new ApiError(statusCode, status?.message || statusMessage);
  }
}
