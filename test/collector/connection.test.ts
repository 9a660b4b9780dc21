// What test/system/cluster-access.test.ts cannot compare with one run of kubectl.
import { readFileSync, writeFileSync } from 'node:fs';
import { beforeEach, expect, test } from '@jest/globals';
import { ApiServer } from '../../services/collector/api-server.js';
import { connect } from '../../services/collector/connection.js';
import { scratch } from '../pipeline/program.js';
import { type FakeApiServer, startFakeApiServer, TOKEN } from './fake-api-server.js';

let api: FakeApiServer;
beforeEach(async () => {
  api = await startFakeApiServer();
});

function saved(content: string | Buffer) {
  const path = scratch('file');
  writeFileSync(path, content);
  return path;
}

async function serverAs(user: object) {
  const config = {
    ...JSON.parse(readFileSync(api.kubeconfig, 'utf8')),
    users: [{ name: 'known', user }],
  };
  return new ApiServer(await connect({ kubeconfig: saved(JSON.stringify(config)) }, {}));
}

const shell = (script: string) => ({ exec: { command: 'sh', args: ['-c', script] } });

async function withPlugin(status: object) {
  const runs = saved('');
  const server = await serverAs(shell(`printf x >>${runs}; echo '${JSON.stringify({ status })}'`));
  return { probe: () => server.probe('Node'), runs: () => readFileSync(runs, 'utf8').length };
}

test('the first file in KUBECONFIG wins, and missing or empty ones are passed over', async () => {
  const other = saved(
    readFileSync(api.kubeconfig, 'utf8')
      .replace('"known"', '"stranger"')
      .replace(api.url, 'https://other.example'),
  );
  const KUBECONFIG = [scratch('missing'), '', saved(''), api.kubeconfig, other].join(':');
  expect(await connect({}, { KUBECONFIG })).toMatchObject({ context: 'known', server: api.url });
});

test("an OIDC provider's token is sent as it is, and an expired one is left to the server", async () => {
  const asOidcUser = (token: string) => {
    const renewal = { 'client-id': 'kubectl', 'refresh-token': 'r', 'idp-issuer-url': api.url };
    return serverAs({
      'auth-provider': { name: 'oidc', config: { ...renewal, 'id-token': token } },
    });
  };
  await (await asOidcUser(TOKEN)).probe('Node');
  const expired = ['{}', '{"exp":1}', 'signature'].map((part) =>
    Buffer.from(part).toString('base64url'),
  );
  await expect((await asOidcUser(expired.join('.'))).probe('Node')).rejects.toThrow(/^401 /);
});

test("a plugin's credential without an expiry is kept until it is refused", async () => {
  const { probe, runs } = await withPlugin({ token: TOKEN });
  await Promise.all([probe(), probe()]);
  await probe();
  expect(runs()).toBe(1);
  api.refuse = () => 401;
  await expect(probe()).rejects.toThrow('401');
  api.refuse = () => undefined;
  await probe();
  expect(runs()).toBe(2);
});

test.each([
  ['2000-01-01T00:00:00Z', 2],
  ['2999-01-01T00:00:00Z', 1],
])(
  'with an expiry at %s, two requests run the plugin %d times',
  async (expirationTimestamp, count) => {
    const { probe, runs } = await withPlugin({ token: TOKEN, expirationTimestamp });
    await probe();
    await probe();
    expect(runs()).toBe(count);
  },
);

test.each([
  [shell('echo session expired >&2; exit 1'), /plugin sh failed: session expired$/],
  [shell(`echo ${TOKEN}`), /plugin sh printed no ExecCredential with a token or a certificate$/],
  [
    { exec: { command: 'no-such-plugin', installHint: 'Install\nit.' } },
    /was not found: Install it/,
  ],
  [{ tokenFile: 'missing' }, /cannot read .*missing: .*no such file/],
])('credentials that cannot be had are explained: %j', async (user, message) => {
  await expect((await serverAs(user)).probe('Node')).rejects.toThrow(message);
});

test('a token file that is replaced is used from the next request on', async () => {
  const tokenFile = saved('old');
  const server = await serverAs({ tokenFile });
  await expect(server.probe('Node')).rejects.toThrow('401');
  writeFileSync(tokenFile, `${TOKEN}\n`);
  expect(await server.probe('Node')).toBe('100');
});
