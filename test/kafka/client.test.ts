import { EventEmitter, once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { afterEach, expect, jest, test } from '@jest/globals';
import { kafkaSchema } from '../../schemas/kafka.js';
import { inSteps, MESSAGES_PER_STEP } from '../../services/kafka/batches.js';
import { createKafka } from '../../services/kafka/client.js';
import { decompress } from '../../services/kafka/codecs.js';
import { createConsumer } from '../../services/kafka/consumer.js';
import { reasonOf } from '../../services/kafka/errors.js';

afterEach(() => jest.useRealTimers());

const kafkaWith = (settings: object, log = {}) => createKafka(kafkaSchema.parse(settings), log);

const OAUTH = { tokenUrl: 'https://127.0.0.1/token', clientId: 'me', clientSecret: 'secret' };
const oauthWith = (changes: object) => ({
  sasl: { mechanism: 'oauthbearer', oauth: { ...OAUTH, ...changes } },
});

test.each([
  [{ tls: { certFile: 'a.crt' } }, 'kafka.tls.certFile needs kafka.tls.keyFile'],
  [{ tls: { keyFile: 'a.key' } }, 'kafka.tls.keyFile needs kafka.tls.certFile'],
  [{ tls: { caFile: 'absent.crt' } }, 'kafka.tls.caFile: cannot read absent.crt'],
  [{ tls: { caFile: 'package.json' } }, 'kafka.tls.caFile: expected certificates in PEM format'],
  [{ sasl: { username: 'me', password: 'secret' } }, 'kafka.sasl.mechanism: a login needs'],
  [{ sasl: { mechanism: 'plain', password: 'secret' } }, 'needs kafka.sasl.username'],
  [{ sasl: { mechanism: 'plain', username: 'me' } }, 'needs kafka.sasl.password'],
  [{ sasl: { oauth: OAUTH } }, 'kafka.sasl.oauth needs kafka.sasl.mechanism'],
  [{ sasl: { ...oauthWith({}).sasl, username: 'me' } }, 'not kafka.sasl.username'],
  [oauthWith({ tokenUrl: undefined }), 'needs kafka.sasl.oauth.tokenUrl'],
  [oauthWith({ clientId: undefined }), 'needs kafka.sasl.oauth.clientId'],
  [oauthWith({ clientSecret: undefined }), 'needs kafka.sasl.oauth.clientSecret'],
  [oauthWith({ caFile: 'package.json' }), 'kafka.sasl.oauth.caFile: expected certificates'],
  [oauthWith({ extensions: { auth: 'a' } }), 'expected a name of letters only'],
  [oauthWith({ extensions: { pool_id: 'a' } }), 'expected a name of letters only'],
  [oauthWith({ extensions: { pool: 'a\x01b=c' } }), 'expected printable ASCII'],
  [{ brokers: ['::1:9092'] }, 'or [IPV6]:PORT'],
  [{ brokers: ['[::g]:9092'] }, 'or [IPV6]:PORT'],
  [{ brokers: ['[::1]'] }, 'or [IPV6]:PORT'],
])('%j is refused by its key', (settings, message) => {
  expect(() => kafkaWith(settings)).toThrow(message);
});

test('a broker is reached at an IPv6 address', async () => {
  const broker = createServer((socket) => socket.resume().end()).listen(0, '::1');
  await once(broker, 'listening');
  const kafka = kafkaWith({ brokers: [`[::1]:${broker.address().port}`] });
  const admin = kafka.admin({ retry: { retries: 0 } });
  await expect(admin.connect().finally(() => broker.close())).rejects.toThrow('Closed connection');
});

test.each([43, 76])('Produce error %i names the setting that mends it', (code) => {
  const { createErrorFromCode } = createRequire(import.meta.url)('kafkajs/src/protocol/error');
  expect(reasonOf(createErrorFromCode(code))).toContain('set kafka.compression to none');
});

test("kafkajs's log passes on nothing of a broker's answer to a login", () => {
  const warn = jest.fn();
  const text = 'SASL PLAIN authentication failed: refused\nhunter2';
  kafkaWith({}, { warn }).logger().error(`Crash: ${text}`, { error: text, stack: text });
  expect(JSON.stringify(warn.mock.calls)).toContain('the SASL login failed');
  expect(JSON.stringify(warn.mock.calls)).not.toContain('hunter2');
});

test('an idle connection sets no timer, and a throttled request is still sent', () => {
  jest.useFakeTimers();
  kafkaWith({});
  const RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue');
  const queue = new RequestQueue({ logger: { debug() {} }, maxInFlightRequests: null });
  queue.checkPendingRequests();
  expect(jest.getTimerCount()).toBe(0);

  const sendRequest = jest.fn();
  queue.maybeThrottle(100);
  queue.push({ entry: { correlationId: 1 }, expectResponse: true, sendRequest });
  expect(sendRequest).not.toHaveBeenCalled();
  jest.advanceTimersByTime(100);
  expect(sendRequest).toHaveBeenCalled();
});

test('a damaged batch is not fetched again and again', async () => {
  await expect(decompress('GZIP', Buffer.from('junk'))).rejects.toMatchObject({ retriable: false });
});

test('a slow step keeps its heartbeats going, and holds back the next', async () => {
  jest.useFakeTimers();
  const messages = Array.from({ length: MESSAGES_PER_STEP + 1 }, (_, offset) => ({
    offset: String(offset),
  }));
  const [heartbeat, resolveOffset] = [jest.fn(async () => {}), jest.fn()];
  const step = jest.fn(() => new Promise((resolve) => setTimeout(resolve, 60_000)));
  const done = inSteps({ batch: { messages }, heartbeat, resolveOffset }, step);
  await jest.advanceTimersByTimeAsync(59_000);
  expect(heartbeat.mock.calls.length).toBeGreaterThan(59);
  expect(step).toHaveBeenCalledTimes(1);
  expect(resolveOffset).not.toHaveBeenCalled();
  await jest.advanceTimersByTimeAsync(61_000);
  await done;
  expect(resolveOffset.mock.calls).toEqual([
    [`${MESSAGES_PER_STEP - 1}`],
    [`${MESSAGES_PER_STEP}`],
  ]);
  expect(jest.getTimerCount()).toBe(0);
});

function fakeConsumer(sessionTimeout: string) {
  const emitter = new EventEmitter();
  const consumer = jest.fn(() => ({
    events: new Proxy({}, { get: (_target, name) => name }),
    on: (name, listener) => emitter.on(name, (payload) => listener({ payload })),
  }));
  const fail = jest.fn();
  const context = { settings: kafkaSchema.parse({ sessionTimeout }), fail };
  createConsumer({ consumer }, 'group', context, () => {});
  return { options: consumer.mock.calls[0][0], emitter, fail };
}

test.each([
  ['4s', { sessionTimeout: 4000, heartbeatInterval: 800 }],
  ['30s', { sessionTimeout: 30_000, heartbeatInterval: 3000 }],
])('heartbeats follow a session timeout of %s', (sessionTimeout, expected) => {
  expect(fakeConsumer(sessionTimeout).options).toMatchObject(expected);
});

test('a crash that kafkajs will not retry ends the pipeline', () => {
  const { emitter, fail } = fakeConsumer('30s');
  emitter.emit('CRASH', { restart: true, error: new Error('Connection timeout') });
  expect(fail).not.toHaveBeenCalled();
  emitter.emit('CRASH', { restart: false, error: new Error('Not authorized') });
  expect(fail.mock.calls[0][0].message).toBe('the consumer group stopped: Not authorized');
});
