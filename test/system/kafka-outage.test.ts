// Brokers that are down, hang or lack what the config asks for.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { scratch, start, until, volstate } from '../pipeline/program.js';
import { type OwnBroker, startOwnBroker } from './broker.js';
import { deploy } from './deployment.js';
import { isReady } from './kafka-support.js';

let broker: OwnBroker;
beforeAll(async () => {
  broker = await startOwnBroker();
});
afterEach(() => broker.nodes[0].freeze(false));
afterAll(() => broker?.stop());

const serveArgs = (address: string) => [
  ...['serve', '--kafka', address, '--topic', 'events'],
  ...['--port', '0', '--store', scratch('volstate.db')],
];

const refusal = (reason: string) => ({
  code: 2,
  stdout: '',
  stderr: expect.stringMatching(
    new RegExp(`^volstate: cannot use Kafka at \\S+: .*${reason}.*\n$`),
  ),
});

test('a broker that is down at the start is named in one line', async () => {
  await broker.nodes[0].kill();
  const result = await volstate(...serveArgs(broker.address)).finally(broker.nodes[0].start);
  expect(result).toEqual(refusal('ECONNREFUSED'));
});

test('so is one that hangs', async () => {
  broker.nodes[0].freeze(true);
  expect(await volstate(...serveArgs(broker.address))).toEqual(refusal('did not answer'));
});

test('so is one that knows no SASL', async () => {
  const sasl = { mechanism: 'plain', username: 'volstate', password: 'secret' };
  const { flags } = await deploy(broker, { kafka: { sasl } });
  const result = await volstate('serve', '--port', '0', ...flags);
  expect(result).toEqual(refusal('the SASL login failed'));
});

test.each(['SIGTERM', 'SIGINT'] as const)(
  '%s stops a start that waits for a broker',
  async (signal) => {
    const mute = createServer().listen(0, '127.0.0.1').unref();
    await once(mute, 'listening');
    const served = start(serveArgs(`127.0.0.1:${(mute.address() as AddressInfo).port}`));
    const [connection] = await once(mute, 'connection');
    const { code, stderr } = await served.stop(signal);
    connection.destroy();
    mute.close();
    expect(code).toBe(0);
    expect(JSON.parse(stderr)).toMatchObject({ msg: 'stopped', signal });
  },
);

test('serve is not ready while its broker hangs, and is again afterwards', async () => {
  const deployment = await deploy(broker);
  const served = await deployment.start();
  const readiness = (isWanted: boolean) =>
    until(
      () => `readiness to be ${isWanted}`,
      async () => (await isReady(served)) === isWanted,
    );
  await readiness(true);
  broker.nodes[0].freeze(true);
  await readiness(false);
  broker.nodes[0].freeze(false);
  await readiness(true);
  expect((await served.stop()).code).toBe(0);
});
