// A listener in front of the mock broker, which has no TLS or SASL and cannot be slowed down.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { createServer as createTlsServer, type TlsOptions } from 'node:tls';
import { type Account, startLogin } from './security-login.js';

const API = { fetch: 1, metadata: 3, coordinator: 10, handshake: 17, versions: 18, login: 36 };
const UNSUPPORTED_SASL_MECHANISM = 33;
const SASL_AUTHENTICATION_FAILED = 58;

function int(bytes: number, value: number) {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
}
const sized = (bytes: number, value: string | Buffer) =>
  Buffer.concat([int(bytes, Buffer.byteLength(value)), Buffer.from(value)]);

function onFrames(socket: Socket, handle: (frame: Buffer) => void) {
  let unread = Buffer.alloc(0);
  socket.on('data', (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= 4 && unread.length >= 4 + unread.readInt32BE()) {
      const end = 4 + unread.readInt32BE();
      handle(unread.subarray(4, end));
      unread = unread.subarray(end);
    }
  });
}

/** Adds versions 0 and 1 of the two SASL requests to an ApiVersions answer. */
function withSaslVersions(frame: Buffer) {
  const added = [API.handshake, 0, 1, API.login, 0, 1].map((value) => int(2, value));
  const count = int(4, frame.readInt32BE(6) + 2);
  return Buffer.concat([frame.subarray(0, 6), count, ...added, frame.subarray(10)]);
}

export interface FrontOptions {
  tls?: TlsOptions;
  account?: Account;
}

export async function startFront(mockAddress: string, { tls, account }: FrontOptions = {}) {
  const [host, mockPort] = mockAddress.split(':');
  const advertised = (port: number) => Buffer.concat([sized(2, host), int(4, port)]);
  const clients = new Set<Socket>();
  const held: (() => void)[] = [];
  let heldTopic: string | undefined;
  const counts = { logins: 0, cutLogins: 0 };
  let cutsLogins = false;

  function accept(client: Socket) {
    const mock = connect(Number(mockPort), host).setNoDelay();
    clients.add(client.setNoDelay());
    const close = () => {
      clients.delete(client);
      client.destroy();
      mock.destroy();
    };
    for (const socket of [client, mock]) socket.on('error', close).on('close', close);
    const apiById = new Map<number, number>();
    const login = account && startLogin(account);

    function answerSasl(api: number, body: Buffer) {
      if (api === API.handshake) {
        const offered = account.mechanism.toUpperCase();
        const code = body.subarray(2).toString() === offered ? 0 : UNSUPPORTED_SASL_MECHANISM;
        return [int(2, code), int(4, 1), sized(2, offered)];
      }
      const sent = body.subarray(4).toString();
      const answer = login.answer(sent);
      if (login.succeeded()) counts.logins++;
      // The refusal quotes what was sent, as a careless login plugin might.
      const outcome =
        answer === undefined
          ? [int(2, SASL_AUTHENTICATION_FAILED), sized(2, `refused ${sent}`)]
          : [int(2, 0), int(2, -1)];
      return [...outcome, sized(4, answer ?? ''), Buffer.alloc(8)];
    }

    onFrames(client, (frame) => {
      const [api, id] = [frame.readInt16BE(0), frame.readInt32BE(4)];
      const body = frame.subarray(10 + frame.readInt16BE(8));
      if (cutsLogins && api === API.login) {
        counts.cutLogins++;
        client.end();
      } else if (login && (api === API.handshake || api === API.login)) {
        client.write(sized(4, Buffer.concat([int(4, id), ...answerSasl(api, body)])));
      } else if (login && !login.succeeded() && api !== API.versions) {
        client.end();
      } else {
        apiById.set(id, api);
        const forward = () => mock.write(sized(4, frame));
        const isFetch = api === API.fetch;
        if (isFetch && heldTopic && body.includes(sized(2, heldTopic))) held.push(forward);
        else forward();
      }
    });
    onFrames(mock, (frame) => {
      const api = apiById.get(frame.readInt32BE());
      apiById.delete(frame.readInt32BE());
      const at = frame.indexOf(advertised(Number(mockPort)));
      if ((api === API.metadata || api === API.coordinator) && at >= 0) {
        advertised(port).copy(frame, at);
      }
      client.write(sized(4, api === API.versions ? withSaslVersions(frame) : frame));
    });
  }

  // Bytes that are no Kafka request, such as a TLS hello, make a broker hang up.
  const acceptPlain = (client: Socket) => {
    client.once('data', (first: Buffer) => first[0] === 0 || client.end());
    accept(client);
  };
  const server = tls ? createTlsServer(tls, accept) : createServer(acceptPlain);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const dropConnections = () => {
    for (const client of clients) client.destroy();
  };

  return {
    address: `127.0.0.1:${port}`,
    counts,
    /** Holds the fetches of a topic until `release`. */
    holdFetches(topic: string) {
      heldTopic = topic;
    },
    isHolding: () => held.length > 0,
    /** Lets the fetch that is held through, and goes on holding those after it. */
    passHeld: () => held.shift()?.(),
    release() {
      heldTopic = undefined;
      for (const forward of held.splice(0)) forward();
    },
    /** Like a broker that keeps restarting: it drops everybody, and hangs up in each login. */
    cutLogins(cuts: boolean) {
      cutsLogins = cuts;
      if (cuts) dropConnections();
    },
    stop() {
      server.close();
      dropConnections();
    },
  };
}
export type Front = Awaited<ReturnType<typeof startFront>>;
