// Ports of loopback, for programs that cannot pick one themselves.
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

export const HOST = '127.0.0.1';

async function opens(socket) {
  try {
    await once(socket, 'listening');
    return true;
  } catch {
    socket.close();
    return false;
  }
}

export async function isFree(port) {
  const server = createServer().listen(port, HOST);
  if (!(await opens(server))) return false;
  await once(server.close(), 'close');
  return true;
}

/** The UDP port of the same number is a lock between processes, which ends with this one. */
const reserve = (port) => opens(createSocket('udp4').bind(port, HOST).unref());

/** Below the ports of outgoing connections, so that none takes it while its server is down. */
export async function freePort() {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(12_000, 32_000);
    if ((await reserve(port)) && (await isFree(port))) return port;
  }
  throw new Error(`cannot listen on any port of ${HOST}`);
}
