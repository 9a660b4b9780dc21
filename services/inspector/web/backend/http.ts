import { createParser } from 'eventsource-parser';
import type { ZodType } from 'zod';
import { incidentHistorySchema } from '../../../../schemas/incident-history.js';
import {
  errorSchema,
  findingDetailSchema,
  findingPageSchema,
  nodeDetailSchema,
  type Report,
  reportSchema,
  type Status,
  statusSchema,
  volumeDetailSchema,
  volumePageSchema,
} from '../../../../schemas/inspector.js';
import { queryString } from '../route.js';
import type { Backend } from './backend.js';

const ANSWER_TIMEOUT_MS = 30_000;
const DIAGNOSIS_TIMEOUT_MS = 180_000;
const SILENCE_MS = 10_000;

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface HttpOptions {
  /** The page's own address, against which `api/...` is resolved. */
  base: string;
  token: string | null;
  onUnauthorized(): void;
  silenceMs?: number;
}

function parseAnswer<Answer>(schema: ZodType<Answer>, text: string): Answer {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Error('The answer is not one that this page can read. Reload the page.');
  }
}

function within(timeoutMs: number, signal?: AbortSignal): AbortSignal {
  return AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]);
}

function orNull(error: unknown): null {
  // 414 is the answer to an id that is longer than any.
  if (error instanceof HttpError && [404, 414].includes(error.status)) return null;
  throw error;
}

export class HttpBackend implements Backend {
  constructor(private readonly options: HttpOptions) {}

  findingGroups: Backend['findingGroups'] = (query, signal) =>
    this.get(`finding-groups${queryString(query)}`, findingPageSchema, signal);

  finding: Backend['finding'] = (id, signal) =>
    this.get(`findings/${encodeURIComponent(id)}`, findingDetailSchema, signal).catch(orNull);

  volumes: Backend['volumes'] = (query, signal) =>
    this.get(`volumes${queryString(query)}`, volumePageSchema, signal);

  volume: Backend['volume'] = (address, signal) =>
    this.get(`volume${queryString(address)}`, volumeDetailSchema, signal).catch(orNull);

  node: Backend['node'] = (address, signal) =>
    this.get(`node${queryString(address)}`, nodeDetailSchema, signal).catch(orNull);

  history: Backend['history'] = (query, signal) =>
    this.get(`incident-history${queryString(query)}`, incidentHistorySchema, signal);

  async postmortem(incident: string): Promise<string> {
    const path = `incidents/${encodeURIComponent(incident)}/postmortem`;
    return (await this.send(path, within(ANSWER_TIMEOUT_MS))).text();
  }

  async diagnose(input: Blob, signal?: AbortSignal): Promise<Report> {
    const path = `diagnosis${queryString({ name: input instanceof File ? input.name : undefined })}`;
    const response = await this.send(path, within(DIAGNOSIS_TIMEOUT_MS, signal), input);
    return parseAnswer(reportSchema, await response.text());
  }

  /**
   * Passes on each status until the stream ends, fails or falls silent. It is read with `fetch`,
   * because an EventSource cannot send a token.
   */
  async followStatus(onStatus: (status: Status) => void, signal: AbortSignal): Promise<void> {
    const ended = new AbortController();
    const either = AbortSignal.any([signal, ended.signal]);
    const watchSilence = (): ReturnType<typeof setTimeout> =>
      setTimeout(() => ended.abort(), this.options.silenceMs ?? SILENCE_MS);
    let silence = watchSilence();
    const receive = (status: Status): void => {
      clearTimeout(silence);
      silence = watchSilence();
      onStatus(status);
    };
    const parser = createParser({
      onEvent: ({ event, data }) => event === 'status' && receive(parseAnswer(statusSchema, data)),
    });
    try {
      // Asked for outright too, so that the page works behind a proxy that buffers the stream.
      receive(await this.get('status', statusSchema, either));
      const { body } = await this.send('status/stream', either);
      await body
        ?.pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write: parser.feed }));
    } finally {
      clearTimeout(silence);
      ended.abort();
    }
  }

  private async get<Answer>(
    path: string,
    schema: ZodType<Answer>,
    signal?: AbortSignal,
  ): Promise<Answer> {
    const response = await this.send(path, within(ANSWER_TIMEOUT_MS, signal));
    return parseAnswer(schema, await response.text());
  }

  private async send(path: string, signal: AbortSignal, body?: Blob): Promise<Response> {
    const { base, token, onUnauthorized } = this.options;
    const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
    if (body) headers.set('content-type', 'application/octet-stream');
    const request = { method: body ? 'POST' : 'GET', headers, body, signal };
    const response = await fetch(new URL(`api/${path}`, base), request).catch(() => {
      throw new Error('The server does not answer.');
    });
    if (response.ok) return response;
    if (response.status === 401) onUnauthorized();
    const refusal = errorSchema.safeParse(await response.json().catch(() => null)).data;
    throw new HttpError(
      response.status,
      refusal?.error ?? `The server answered ${response.status}.`,
    );
  }
}
