// The probes of `collect`. They say nothing about the cluster, so they need no token.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { Logger } from 'pino';
import type { Config } from '../../schemas/config.js';
import { SECOND_MS } from '../../schemas/duration.js';
import { UserError } from '../program/user-error.js';
import type { Collector } from './collector.js';
import { reasonOf } from './retry.js';

const MAX_CONNECTIONS = 64;
const IDLE_TIMEOUT_MS = 10 * SECOND_MS;

function answer(path: string | undefined, collector: Collector): [status: number, text: string] {
  if (path === '/healthz') return [200, 'ok'];
  if (path !== '/readyz') return [404, 'only /healthz and /readyz are served'];
  const reason = collector.unreadiness();
  return reason ? [503, reason] : [200, 'ok'];
}

export async function serveHealth(
  { host, port }: Config['http'],
  collector: Collector,
  log: Logger,
): Promise<{ close(): void }> {
  const server = createServer(({ url }, response) => {
    const [status, text] = answer(url?.split('?')[0], collector);
    response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
  }).setTimeout(IDLE_TIMEOUT_MS);
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host.replace(/[[\]]/g, '')), 'listening').catch(
    (error: unknown) => {
      throw new UserError(`cannot listen on ${host}:${port}: ${reasonOf(error)}`);
    },
  );
  log.info({ address: server.address() }, 'serving /healthz and /readyz');
  return { close: () => server.close().closeAllConnections() };
}
