import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { afterEach, expect, jest, test } from '@jest/globals';
import kafkajs from 'kafkajs';
import { kafkaSchema } from '../../schemas/deployment.js';
import { explain } from '../../services/kafka/kafkajs/broker.js';
import { createKafka } from '../../services/kafka/kafkajs/client.js';
import { decompress } from '../../services/kafka/kafkajs/codecs.js';
import { reasonOf } from '../../services/kafka/kafkajs/errors.js';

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

test.each([
  ['Closed connection', 'Error', 'the connection was lost during the SASL login'],
  [
    'Invalid password hunter2',
    'UserError',
    'cannot write: the SASL login failed; check kafka.sasl.username, password and mechanism',
  ],
])('a login that ends in "%s" is thrown as %s', (answer, name, message) => {
  const text = `SASL SCRAM SHA512 authentication failed: ${answer}`;
  const error = new kafkajs.KafkaJSSASLAuthenticationError(text);
  expect(explain('cannot write', error)).toMatchObject({ name, message });
});

test("kafkajs's log passes on nothing of a broker's answer to a login", () => {
  const warn = jest.fn();
  const text = 'SASL PLAIN authentication failed: refused\nhunter2';
  kafkaWith({}, { warn }).logger().error(`Crash: ${text}`, { error: text, stack: text });
  expect(JSON.stringify(warn.mock.calls)).toContain('the SASL login failed');
  expect(JSON.stringify(warn.mock.calls)).not.toContain('hunter2');
});

test("kafkajs's log leaves a consumer's crash to the code that decides what follows", () => {
  const warn = jest.fn();
  const logger = kafkaWith({}, { warn }).logger().namespace('Consumer');
  logger.error('Crash: KafkaJSNumberOfRetriesExceeded: The coordinator is loading');
  logger.error('Failed to execute listener');
  expect(warn.mock.calls.map(([, message]) => message)).toEqual(['Failed to execute listener']);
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
