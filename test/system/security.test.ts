// TLS and SASL, against the front: neither is Apache Kafka's own.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { until, volstate } from '../pipeline/program.js';
import { type Broker, startBroker } from './broker.js';
import { deploy } from './deployment.js';
import { type Front, type FrontOptions, startFront } from './kafka-front.js';
import { claim, isReady, storageClass } from './kafka-support.js';
import { tool } from './tools.js';

const PASSWORD = 'correct-horse é,=';
const WRONG_PASSWORD = 'battery-staple';
const folder = mkdtempSync(join(tmpdir(), 'volstate-tls-'));
const file = (name: string) => join(folder, name);

function makeCertificate(name: string, ...more: string[]) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
  const out = ['-subj', `/CN=${name}`, '-keyout', `${name}.key`, '-out', `${name}.crt`];
  execFileSync(tool('openssl'), ['req', '-x509', ...key, ...out, ...more], {
    cwd: folder,
    stdio: 'pipe',
  });
}

const identity = (name: string) => ({
  certFile: file(`${name}.crt`),
  keyFile: file(`${name}.key`),
});
const TRUST = { caFile: file('ca.crt') };
const MUTUAL = { ...TRUST, ...identity('client') };
const listener = (name: string, requestCert = false) => ({
  cert: readFileSync(file(`${name}.crt`)),
  key: readFileSync(file(`${name}.key`)),
  ca: readFileSync(file('ca.crt')),
  requestCert,
});
const account = (mechanism, password = PASSWORD) => ({ mechanism, username: 'volstate', password });

let broker: Broker;
let front: Front | undefined;
beforeAll(async () => {
  const signed = ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'];
  for (const name of ['ca', 'stranger']) makeCertificate(name);
  for (const name of ['client', 'misnamed']) makeCertificate(name, ...signed);
  makeCertificate('broker', ...signed, '-addext', 'subjectAltName=IP:127.0.0.1');
  // As an editor on Windows saves them.
  for (const name of ['client.crt', 'client.key']) {
    writeFileSync(file(name), `\ufeff${readFileSync(file(name), 'utf8').replaceAll('\n', '\r\n')}`);
  }
  writeFileSync(file('password'), `${PASSWORD}\n`);
  broker = await startBroker(null);
});
afterEach(() => front?.stop());
afterAll(() => {
  rmSync(folder, { recursive: true });
  return broker?.stop();
});

async function deployBehind(options: FrontOptions, kafka: object) {
  front = await startFront(broker.address, options);
  return deploy({ ...broker, address: front.address }, { kafka, log: { level: 'debug' } });
}

const stuckClaim = (name: string) => {
  const at = Date.now() - 3_600_000;
  return [storageClass(at), claim(name, 'Pending', at)];
};

test.each([
  ['TLS and PLAIN', false, 'plain'],
  ['TLS and SCRAM-SHA-256', false, 'scram-sha-256'],
  ['mutual TLS and SCRAM-SHA-512', true, 'scram-sha-512'],
])('a finding travels over %s', async (_name, isMutual, mechanism) => {
  const deployment = await deployBehind(
    { tls: listener('broker', isMutual), account: account(mechanism) },
    {
      tls: isMutual ? MUTUAL : TRUST,
      sasl: { mechanism, username: 'volstate', passwordFile: file('password') },
    },
  );
  broker.produce(deployment.inputs[0], stuckClaim('stuck'), 0);
  const served = await deployment.start();
  await deployment.settle(served);
  expect(broker.consume(deployment.findings)).toHaveLength(1);
  // The admin client, the producer and both consumers.
  expect(front.counts.logins).toBeGreaterThanOrEqual(4);
  const { code, stderr } = await served.stop();
  expect(code).toBe(0);
  expect(stderr).not.toContain('correct-horse');
});

test('a broker that hangs up during logins for a while is waited for', async () => {
  const sasl = account('plain');
  const deployment = await deployBehind(
    { tls: listener('broker'), account: sasl },
    { tls: TRUST, sasl },
  );
  const served = await deployment.start();
  await deployment.settle(served);
  front.cutLogins(true);
  await until(
    () => `serve to lose the broker: ${served.output.stderr}`,
    async () => !(await isReady(served)) && front.counts.cutLogins >= 10,
  );
  front.cutLogins(false);
  broker.produce(deployment.inputs[0], stuckClaim('stuck'), 0);
  await until(
    () => `the finding: ${served.output.stderr}`,
    async () => (await served.findings()).length === 1,
  );
  expect(await isReady(served)).toBe(true);
  expect(served.output.stderr).not.toContain('correct-horse');
});

const tlsFront = (name = 'broker', requestCert = false) => ({ tls: listener(name, requestCert) });
const saslFront = (mechanism: string) => ({ account: account(mechanism) });

test.each([
  ['an unknown CA', tlsFront, { tls: { enabled: true } }, /TLS handshake failed: .*certificate/],
  [
    'a wrong host name',
    () => tlsFront('misnamed'),
    { tls: TRUST },
    /TLS handshake failed: Hostname/,
  ],
  [
    'no client certificate',
    () => tlsFront('broker', true),
    { tls: TRUST },
    /TLS handshake failed: .*certificate required/,
  ],
  [
    'an untrusted client certificate',
    () => tlsFront('broker', true),
    { tls: { ...TRUST, ...identity('stranger') } },
    /another client certificate/,
  ],
  ['TLS to a plain listener', () => ({}), { tls: TRUST }, /TLS handshake failed/],
  ['plain text to a TLS listener', tlsFront, {}, /may demand TLS \(kafka.tls\)/],
  ['no login', () => saslFront('plain'), {}, /may demand .*a SASL login/],
  [
    'a wrong PLAIN password',
    () => saslFront('plain'),
    { sasl: account('plain', WRONG_PASSWORD) },
    /SASL login failed; check/,
  ],
  [
    'a wrong SCRAM password',
    () => saslFront('scram-sha-512'),
    { sasl: account('scram-sha-512', WRONG_PASSWORD) },
    /SASL login failed; check/,
  ],
  [
    'a mechanism that is not offered',
    () => saslFront('scram-sha-256'),
    { sasl: account('plain') },
    /does not offer this kafka.sasl.mechanism/,
  ],
  [
    "another certificate's key",
    tlsFront,
    { tls: { ...MUTUAL, keyFile: file('stranger.key') } },
    /keyFile is not the key of kafka.tls.certFile/,
  ],
  [
    'a certificate for a key',
    tlsFront,
    { tls: { ...MUTUAL, keyFile: file('ca.crt') } },
    /kafka.tls.keyFile: expected a private key/,
  ],
])('%s is explained in one line', async (_name, options, kafka, message) => {
  const deployment = await deployBehind(options(), kafka);
  const { code, stderr } = await volstate('serve', '--port', '0', ...deployment.flags);
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^volstate: .*\n$/);
  expect(stderr).not.toMatch(/correct-horse|battery-staple/);
  expect(code).toBe(2);
});
