// TLS, SASL and OAuth, against Apache Kafka's own listeners.
import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { node, startFakeApiServer } from '../collector/fake-api-server.js';
import { CLIENT, ISSUER, startTokenEndpoint, type TokenEndpoint } from '../kafka/token-endpoint.js';
import { type Served, scratch, start, until, volstate } from '../pipeline/program.js';
import { type OwnBroker, startOwnBroker } from './broker.js';
import { type Deployment, deploy } from './deployment.js';
import { claim, HOUR_AGO, isReady, logOf, storageClass } from './kafka-support.js';
import { file, makeCertificates, read, removeCertificates } from './security-certificates.js';

const PASSWORD = 'correct-horse é;';
const WRONG = 'battery-staple';
/** Every JWT starts with the last. */
const SECRETS = /correct-horse|battery-staple|eyJ/;
const SESSION_MS = 4000;

const LISTENERS = {
  TLS: 'SSL',
  MUTUAL: 'SSL',
  MISNAMED: 'SSL',
  LOGIN: 'SASL_SSL',
  SCRAM: 'SASL_PLAINTEXT',
};

/** The broker's own validator checks each token's signature, issuer, audience and expiry. */
function brokerProperties(jwksUrl: string) {
  const module = (name: string, options = '') =>
    `org.apache.kafka.common.security.${name}LoginModule required ${options};`;
  return {
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': file('server.pem'),
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': file('ca.crt'),
    'listener.name.mutual.ssl.client.auth': 'required',
    'listener.name.misnamed.ssl.keystore.location': file('misnamed.pem'),
    'listener.name.scram.sasl.enabled.mechanisms': 'SCRAM-SHA-256',
    'listener.name.scram.scram-sha-256.sasl.jaas.config': module('scram.Scram'),
    'listener.name.login.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-512,OAUTHBEARER',
    'listener.name.login.plain.sasl.jaas.config': module(
      'plain.Plain',
      `user_volstate="${PASSWORD.replace('é', '\\u00e9')}"`,
    ),
    'listener.name.login.scram-sha-512.sasl.jaas.config': module('scram.Scram'),
    'listener.name.login.oauthbearer.sasl.jaas.config': module('oauthbearer.OAuthBearer'),
    'listener.name.login.oauthbearer.sasl.server.callback.handler.class':
      'org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler',
    'sasl.oauthbearer.jwks.endpoint.url': jwksUrl,
    'sasl.oauthbearer.expected.issuer': ISSUER,
    'sasl.oauthbearer.expected.audience': 'kafka',
    'connections.max.reauth.ms': SESSION_MS,
  };
}

let broker: OwnBroker;
let endpoint: TokenEndpoint;
beforeAll(async () => {
  makeCertificates();
  writeFileSync(file('password'), `${PASSWORD}\n`);
  writeFileSync(file('secret'), `${CLIENT.clientSecret}\n`);
  endpoint = await startTokenEndpoint({ cert: read('server.crt'), key: read('server.key') });
  broker = await startOwnBroker({
    listeners: LISTENERS,
    properties: brokerProperties(endpoint.jwksUrl),
    jvmOptions: [`-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${endpoint.jwksUrl}`],
    formatArguments: [256, 512].map(
      (bits) => `--add-scram=SCRAM-SHA-${bits}=[name=volstate,${scramSecret(bits)}]`,
    ),
  });
}, 300_000);
beforeEach(() => {
  Object.assign(endpoint, { lifeSeconds: 3600, override: undefined, forms: [], tokens: [] });
});
afterAll(async () => {
  endpoint?.stop();
  await broker?.stop();
  removeCertificates();
});

/** Salted here, because Java reads its arguments in the locale's encoding. */
function scramSecret(bits: number) {
  const salt = randomBytes(18);
  const salted = pbkdf2Sync(PASSWORD, salt, 4096, bits / 8, `sha${bits}`);
  return `iterations=4096,salt="${salt.toString('base64')}",saltedpassword="${salted.toString('base64')}"`;
}

const identity = (name: string) => ({
  certFile: file(`${name}.crt`),
  keyFile: file(`${name}.key`),
});
const TRUST = { caFile: file('ca.crt') };
const MUTUAL = { ...TRUST, ...identity('client') };
const account = (mechanism: string, password?: string) => ({
  mechanism,
  username: 'volstate',
  ...(password ? { password } : { passwordFile: file('password') }),
});
const withOAuth = (changes = {}) => ({
  tls: TRUST,
  sasl: {
    mechanism: 'oauthbearer',
    oauth: {
      tokenUrl: endpoint.tokenUrl,
      clientId: CLIENT.clientId,
      clientSecretFile: file('secret'),
      audience: 'kafka',
      extensions: { logicalCluster: 'lkc-1', identityPoolId: 'pool-1' },
      ...TRUST,
      ...changes,
    },
  },
});

const deployOn = (listener: string, kafka: object) =>
  deploy(
    { ...broker, address: broker.nodes[0].addresses[listener] },
    { kafka, time: { settle: '1s', lateness: '1s' }, log: { level: 'debug' } },
  );

/** Sends one more stuck claim, and waits for its finding on the findings topic. */
async function expectFinding(deployment: Deployment, served: Served, name: string) {
  broker.produce(
    deployment.inputs[0],
    [storageClass(HOUR_AGO), claim(name, 'Pending', HOUR_AGO)],
    0,
  );
  await until(
    () => `the finding for ${name}: ${served.output.stderr}`,
    () => {
      served.assertRunning();
      return broker.consume(deployment.findings).some(({ value }) => value.includes(name));
    },
  );
}

async function expectCleanStop(served: Served) {
  const { code, stderr } = await served.stop();
  expect(stderr).not.toMatch(SECRETS);
  expect(code).toBe(0);
}

test.each([
  ['TLS', 'TLS', { tls: TRUST }],
  ['mutual TLS', 'MUTUAL', { tls: MUTUAL }],
  ['TLS and PLAIN', 'LOGIN', { tls: TRUST, sasl: account('plain') }],
  ['SCRAM-SHA-256', 'SCRAM', { sasl: account('scram-sha-256') }],
])('a finding travels over %s', async (_name, listener, kafka) => {
  const deployment = await deployOn(listener, kafka);
  const served = await deployment.start();
  await expectFinding(deployment, served, 'stuck-claim');
  await expectCleanStop(served);
});

test('a finding travels over TLS and SCRAM-SHA-512, also after the broker was killed', async () => {
  const deployment = await deployOn('LOGIN', { tls: TRUST, sasl: account('scram-sha-512') });
  const served = await deployment.start();
  await expectFinding(deployment, served, 'first-claim');
  await broker.nodes[0].kill();
  await broker.nodes[0].start();
  await expectFinding(deployment, served, 'second-claim');
  await expectCleanStop(served);
});

test('OAuth outlasts its sessions, its tokens and an outage of the token endpoint', async () => {
  endpoint.lifeSeconds = 8;
  const deployment = await deployOn('LOGIN', withOAuth());
  const served = await deployment.start();
  const log = () => served.output.stderr;
  await expectFinding(deployment, served, 'first-claim');
  const tokensBefore = endpoint.tokens.length;
  await until(log, () => endpoint.tokens.length >= tokensBefore + 4);
  await expectFinding(deployment, served, 'second-claim');
  expect(logOf(served).filter(({ msg }) => msg === 'joined the group')).toHaveLength(2);

  endpoint.override = (response) => response.writeHead(503).end();
  await until(log, async () => !(await isReady(served)) && /OAuth token.*HTTP 503/.test(log()));
  const requestsBefore = endpoint.forms.length;
  endpoint.override = (response) => response.destroy();
  await until(log, () => endpoint.forms.length >= requestsBefore + 30);
  endpoint.override = undefined;
  await expectFinding(deployment, served, 'third-claim');
  await until(log, () => isReady(served));
  await expectCleanStop(served);
});

test('a client secret that is revoked ends serve, which says why', async () => {
  endpoint.lifeSeconds = 8;
  const deployment = await deployOn('LOGIN', withOAuth());
  const { output, exited } = start(['serve', '--port', '0', ...deployment.flags]);
  await until(
    () => output.stderr,
    () => output.stderr.match(/joined the group/g)?.length === 2,
  );
  endpoint.override = (response) => response.writeHead(401).end('{"error":"invalid_client"}');
  const { code, stderr } = await exited;
  expect(stderr).toMatch(/^volstate: .*HTTP 401 invalid_client/m);
  expect(stderr).not.toMatch(SECRETS);
  expect(code).toBe(2);
});

test('collect logs in with OAuth, and goes on after an outage of the token endpoint', async () => {
  endpoint.lifeSeconds = 8;
  const api = await startFakeApiServer();
  api.items.nodes = [node('node-a')];
  const [topic] = (await broker.names()).inputs;
  const kafka = { ...withOAuth(), brokers: [broker.nodes[0].addresses.LOGIN], topics: [topic] };
  const kube = { kubeconfig: api.kubeconfig, heartbeatInterval: '1s' };
  writeFileSync(file('collect.yaml'), JSON.stringify({ kafka, kube }));
  const { output, stop } = start(['collect', '--config', file('collect.yaml')]);
  const log = () => output.stderr;
  await until(log, () => broker.consume(topic).some(({ value }) => value.includes('node-a')));

  endpoint.override = (response) => response.writeHead(503).end();
  await until(log, () => /OAuth token.*HTTP 503/.test(log()));
  const recordsBefore = broker.consume(topic).length;
  endpoint.override = undefined;
  await until(log, () => broker.consume(topic).length > recordsBefore);
  expect(await stop()).toMatchObject({ code: 0, stderr: expect.not.stringMatching(SECRETS) });
});

test.each([
  ['an unknown CA', 'TLS', { tls: { enabled: true } }, /handshake failed: .*kafka.tls.caFile/],
  ['a wrong host name', 'MISNAMED', { tls: TRUST }, /TLS handshake failed: Hostname/],
  ['no client certificate', 'MUTUAL', { tls: TRUST }, /a client certificate \(kafka.tls.certFile/],
  [
    'an untrusted client certificate',
    'MUTUAL',
    { tls: { ...TRUST, ...identity('stranger') } },
    /another client certificate/,
  ],
  ['TLS to a plain listener', 'PLAINTEXT', { tls: TRUST }, /TLS handshake failed/],
  ['plain text to a TLS listener', 'TLS', {}, /may demand TLS \(kafka.tls\)/],
  ['no login', 'SCRAM', {}, /may demand .*a SASL login/],
  [
    'a login that is not wanted',
    'PLAINTEXT',
    { sasl: account('plain') },
    /did not expect one; remove kafka.sasl/,
  ],
  [
    'a wrong PLAIN password',
    'LOGIN',
    { tls: TRUST, sasl: account('plain', WRONG) },
    /SASL login failed; check/,
  ],
  [
    'a wrong SCRAM password',
    'SCRAM',
    { sasl: account('scram-sha-256', WRONG) },
    /SASL login failed; check/,
  ],
  [
    'a mechanism that is not offered',
    'SCRAM',
    { sasl: account('plain') },
    /does not offer this kafka.sasl.mechanism/,
  ],
  [
    "another certificate's key",
    'MUTUAL',
    { tls: { ...MUTUAL, keyFile: file('stranger.key') } },
    /keyFile is not the key of kafka.tls.certFile/,
  ],
  [
    'a certificate for a key',
    'MUTUAL',
    { tls: { ...MUTUAL, keyFile: file('ca.crt') } },
    /kafka.tls.keyFile: expected a private key/,
  ],
])('%s is explained in one line', expectRefusal);

test.each([
  [
    'a wrong client secret',
    { clientSecretFile: undefined, clientSecret: WRONG },
    /OAuth token .*HTTP 401 invalid_client/,
  ],
  ["a token endpoint's unknown CA", { caFile: undefined }, /OAuth token .*certificate/],
  ['a token for another audience', { audience: 'shop' }, /the broker refused the OAuth token/],
])('%s is explained in one line', (name, changes, message) =>
  expectRefusal(name, 'LOGIN', withOAuth(changes), message),
);

async function expectRefusal(_name: string, listener: string, kafka: object, message: RegExp) {
  const config = scratch('volstate.yaml');
  writeFileSync(config, JSON.stringify({ kafka }));
  const flags = ['--config', config, '--store', scratch('volstate.db'), '--topic', 'records'];
  flags.push('--kafka', broker.nodes[0].addresses[listener]);
  const { code, stderr } = await volstate('serve', '--port', '0', ...flags);
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^volstate: .*\n$/);
  expect(stderr).not.toMatch(SECRETS);
  expect(code).toBe(2);
}
