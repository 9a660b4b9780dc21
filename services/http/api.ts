import { type FastifyError, type FastifyInstance, fastify } from 'fastify';
import { findingSchema } from '../../schemas/finding.js';
import { UserError } from '../cli/user-error.js';
import { encodeFindings } from '../pipeline/encoding.js';
import type { Service } from '../pipeline/service.js';
import { refusalOf } from './access.js';

const findingFilterSchema = findingSchema
  .pick({ cluster: true, rule: true, status: true })
  .partial()
  .strict();

/** Probes carry no token and name the pod's address, and their answers tell nothing. */
const PROBES = ['/healthz', '/readyz'];

/** The read-only HTTP API. */
export function createApi(
  { config, store, log, metrics }: Service,
  isReady: () => boolean,
): FastifyInstance {
  const api = fastify({ forceCloseConnections: true });

  api.addHook('onRequest', async (request, reply) => {
    reply.header('x-content-type-options', 'nosniff').header('cache-control', 'no-store');
    if (PROBES.includes(request.routeOptions.url ?? '')) return;
    const refusal = refusalOf(config.http, request.hostname, request.headers.authorization);
    if (!refusal) return;
    if (refusal.status === 401) reply.header('www-authenticate', 'Bearer');
    return reply.code(refusal.status).send({ error: refusal.error });
  });
  api.get('/healthz', async () => ({ status: 'alive' }));
  api.get('/readyz', async (_request, reply) =>
    reply.code(isReady() ? 200 : 503).send({ status: isReady() ? 'ready' : 'not ready' }),
  );
  api.get('/metrics', async (_request, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.render()),
  );
  api.setErrorHandler((error: FastifyError, _request, reply) => {
    // The cause is in the log; a database's own words are not for every reader.
    const isOwn = (error.statusCode ?? 500) < 500;
    return reply
      .code(isOwn ? (error.statusCode ?? 400) : 503)
      .send({ error: isOwn ? error.message : 'the store cannot be read now' });
  });
  api.addHook('onError', async (request, _reply, error) => {
    log.error({ url: request.url, error: error.message }, 'request failed');
  });
  api.setNotFoundHandler((_request, reply) =>
    reply.code(404).send({ error: 'not found: findings are at GET /api/findings' }),
  );

  api.get('/api/findings', async (request, reply) => {
    const { data: filter, error } = findingFilterSchema.safeParse(request.query);
    if (error) {
      const problems = error.issues.map(({ path, message }) => [...path, message].join(': '));
      return reply.code(400).send({ error: problems.join('; ') });
    }
    return reply.type('application/json').send(encodeFindings(await store.findings(filter)));
  });
  return api;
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
