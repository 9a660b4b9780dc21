import { type FastifyInstance, fastify } from 'fastify';
import type { Logger } from 'pino';
import { findingSchema } from '../../schemas/finding.js';
import { UserError } from '../cli/user-error.js';
import { encodeFindings } from '../pipeline/encoding.js';
import type { Store } from '../store/store.js';
import { isLoopback } from './loopback.js';

const findingFilterSchema = findingSchema
  .pick({ cluster: true, rule: true, status: true })
  .partial()
  .strict();

/** The read-only HTTP API. */
export function createApi(store: Store, log: Logger): FastifyInstance {
  const api = fastify({ forceCloseConnections: true });

  api.addHook('onRequest', async (request, reply) => {
    reply.header('x-content-type-options', 'nosniff').header('cache-control', 'no-store');
    // A web page can point its own name at 127.0.0.1, but it cannot forge the Host header.
    if (!isLoopback(request.hostname)) {
      return reply.code(403).send({ error: 'the Host header must name a loopback address' });
    }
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
