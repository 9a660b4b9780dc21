import { hostname } from 'node:os';
import swagger from '@fastify/swagger';
import {
  type FastifyError,
  type FastifyInstance,
  type FastifySchemaValidationError,
  fastify,
} from 'fastify';
import { validatorCompiler } from 'fastify-type-provider-zod';
import { z } from 'zod';
import {
  type DiagnosisQuery,
  diagnosisQuerySchema,
  MAX_PASTE_BYTES,
  reportSchema,
} from '../../../schemas/inspector.js';
import { type Page, renderPage } from '../../inspector/page.js';
import { UserError } from '../../program/user-error.js';
import type { Service } from '../service.js';
import { refusalOf } from './access.js';
import { Diagnoser } from './diagnosis.js';
import { ACCESS_FAILURES, failure, json, SWAGGER_OPTIONS, text } from './openapi.js';
import { addStoreRoutes, readStatus } from './routes.js';
import { MAX_STREAMS, StatusStream } from './status-stream.js';
import { UPLOAD_LIMITS, type UploadLimits, Uploads } from './uploads.js';

/** Probes and links carry no token, and these answers tell nothing of any cluster. */
const OPEN_ROUTES = ['/healthz', '/readyz', '/'];

const OWN_ERRORS: Record<string, string> = {
  FST_ERR_CTP_BODY_TOO_LARGE: `more than the limit of ${MAX_PASTE_BYTES / 2 ** 20} MiB: compress it, or run volstate check --html on it`,
  FST_ERR_CTP_INVALID_MEDIA_TYPE: 'send the body with "Content-Type: application/octet-stream"',
};

const probeSchema = z.object({ status: z.string() });

function describeProblems(problems: FastifySchemaValidationError[]): Error {
  const described = problems.map(({ instancePath, message }) =>
    [...instancePath.split('/').filter(Boolean), message].join(': '),
  );
  return new Error(described.join('; '));
}

/** The inspector and the HTTP API. No route changes anything. */
export function createApi(
  service: Service,
  isReady: () => boolean,
  limits: UploadLimits = UPLOAD_LIMITS,
): FastifyInstance {
  const { config, log } = service;
  const api = fastify({ forceCloseConnections: true, requestTimeout: limits.totalMs });
  api.setValidatorCompiler(validatorCompiler);
  api.setSchemaErrorFormatter(describeProblems);
  // Answers are parsed as they leave the store, so the routes' schemas only describe them.
  api.setSerializerCompiler(() => (answer) => JSON.stringify(answer));

  api.addHook('onRequest', async (request, reply) => {
    reply.headers({
      'cache-control': 'no-store',
      'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
      'x-content-type-options': 'nosniff',
    });
    if (OPEN_ROUTES.includes(request.routeOptions.url ?? '')) return;
    const refusal = refusalOf(config.http, request.hostname, request.headers.authorization);
    if (!refusal) return;
    if (refusal.status === 401) reply.header('www-authenticate', 'Bearer');
    return reply.code(refusal.status).send({ error: refusal.error });
  });
  api.setErrorHandler((error: FastifyError, request, reply) => {
    const status = error.statusCode ?? 500;
    if (status < 500)
      return reply.code(status).send({ error: OWN_ERRORS[error.code] ?? error.message });
    // A database's own words are not for every reader.
    log.error({ url: request.url, error: error.message }, 'request failed');
    return reply.code(503).send({ error: 'the store cannot be read now' });
  });
  api.setNotFoundHandler((_request, reply) =>
    reply
      .code(404)
      .send({ error: 'not found: the inspector is at /, and /api/openapi.json lists the routes' }),
  );

  // The description holds the routes that are added once its plugin has loaded.
  api.register(swagger, SWAGGER_OPTIONS).after(() => {
    api.get('/api/openapi.json', { schema: { hide: true } }, async () => api.swagger());
    addStoreRoutes(api, service);
    addInspectorRoutes(api, service);
    addDiagnosisRoute(api, service, new Uploads(limits));
    addOperationsRoutes(api, service, isReady);
  });
  return api;
}

function addOperationsRoutes(api: FastifyInstance, service: Service, isReady: () => boolean): void {
  const { metrics } = service;
  api.get('/metrics', {
    schema: {
      operationId: 'getMetrics',
      summary: 'Prometheus metrics',
      response: { ...ACCESS_FAILURES, 200: text('The metrics', 'text/plain') },
    },
    handler: async (_request, reply) => {
      const status = await readStatus(service).catch(() => undefined);
      return reply.type(metrics.registry.contentType).send(await metrics.render(status));
    },
  });
  api.get('/healthz', {
    schema: {
      operationId: 'getHealth',
      summary: 'Whether the process runs',
      security: [],
      response: { 200: json('Alive', probeSchema) },
    },
    handler: async () => ({ status: 'alive' }),
  });
  api.get('/readyz', {
    schema: {
      operationId: 'getReadiness',
      summary: 'Whether it reads its input and reaches its store',
      security: [],
      response: { 200: json('Ready', probeSchema), 503: json('Not ready', probeSchema) },
    },
    handler: async (_request, reply) =>
      reply.code(isReady() ? 200 : 503).send({ status: isReady() ? 'ready' : 'not ready' }),
  });
}

function addInspectorRoutes(api: FastifyInstance, service: Service): void {
  let page: Page | undefined;
  api.get('/', { schema: { hide: true } }, async (_request, reply) => {
    page ??= renderPage();
    return reply
      .header('content-security-policy', `${page.contentSecurityPolicy}; frame-ancestors 'none'`)
      .type('text/html; charset=utf-8')
      .send(page.html);
  });

  const statusStream = new StatusStream(() => readStatus(service));
  const schema = {
    operationId: 'streamStatus',
    summary: 'The status, once a second, as server-sent events',
    response: {
      ...ACCESS_FAILURES,
      200: text('Events named `status`, whose data is a Status', 'text/event-stream'),
      429: failure('Too many streams are open'),
    },
  };
  api.get('/api/status/stream', { schema, exposeHeadRoute: false }, async (_request, reply) => {
    const stream = statusStream.open();
    if (!stream) return reply.code(429).send({ error: `${MAX_STREAMS} streams are open already` });
    // nginx would hold the events back otherwise.
    return reply.type('text/event-stream').header('x-accel-buffering', 'no').send(stream);
  });
}

function addDiagnosisRoute(api: FastifyInstance, { config }: Service, uploads: Uploads): void {
  // Another site's page cannot send this type without a preflight, which nothing here answers.
  api.removeAllContentTypeParsers();
  api.addContentTypeParser(
    'application/octet-stream',
    { parseAs: 'buffer', bodyLimit: MAX_PASTE_BYTES },
    (_request, body, done) => done(null, body),
  );
  api.addHook('preParsing', async ({ method }, reply, body) =>
    method === 'GET' || method === 'HEAD' ? body : uploads.bounded(body, reply.raw),
  );
  const diagnoser = new Diagnoser(config);
  api.addHook('onClose', () => diagnoser.close());
  const schema = {
    operationId: 'diagnose',
    summary: 'Diagnoses the body as `check` would, and stores nothing',
    consumes: ['application/octet-stream'],
    querystring: diagnosisQuerySchema,
    body: z.unknown().describe(`Text, gzip or tar, of at most ${MAX_PASTE_BYTES} bytes`),
    response: {
      ...ACCESS_FAILURES,
      200: json('The diagnosis', reportSchema),
      400: failure('The name is empty or too long'),
      408: failure('The upload stalled'),
      413: failure('The body is too large, or takes too much time or memory'),
      415: failure('The body is not sent as application/octet-stream'),
      422: failure('Nothing in the body was recognised, or too much of it is damaged'),
      429: failure('Other bodies are being sent or diagnosed'),
    },
  };
  type Request = { Body: Buffer | undefined; Querystring: DiagnosisQuery };
  api.post<Request>('/api/diagnosis', { schema }, async (request, reply) => {
    if (!request.body?.length) return reply.code(422).send({ error: 'the paste is empty' });
    const { status, body } = await diagnoser.diagnose(request.body, request.query.name);
    return reply.code(status).type('application/json').send(body);
  });
}

/** Starts listening and returns the address. */
export async function listen(api: FastifyInstance, host: string, port: number): Promise<string> {
  try {
    return await api.listen({ host, port });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UserError(
      code === 'EADDRINUSE'
        ? `port ${port} on ${host} is in use: choose another with --port, or --port 0 for any`
        : `cannot listen on ${host} port ${port}: ${message}`,
    );
  }
}

/** The address for links in alerts, where none is configured. As Prometheus does, it may guess. */
export function reachableAt(host: string, address: string): string {
  const url = new URL(address);
  if (['0.0.0.0', '::', '[::]'].includes(host)) url.hostname = hostname();
  return url.href;
}
