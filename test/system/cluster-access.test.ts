// Gives kubectl and `check --kube` the same files and environment. They must fare the same.
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer, request } from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { ROOT, scratch } from '../pipeline/program.js';
import { type ControlPlane, startControlPlane } from './control-plane.js';
import { tool } from './tools.js';

const keys = mkdtempSync(join(tmpdir(), 'volstate-keys-'));
const [CERT, KEY] = [join(keys, 'admin.crt'), join(keys, 'admin.key')];
let plane: ControlPlane;
let home: string;

beforeAll(async () => {
  const request = [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    '-subj',
    '/O=system:masters/CN=admin',
  ];
  execFileSync(tool('openssl'), [...request, '-out', CERT, '-keyout', KEY], { stdio: 'ignore' });
  plane = await startControlPlane({ apiServerFlags: { 'client-ca-file': CERT } });
}, 900_000);

afterAll(async () => {
  await plane?.stop();
  rmSync(keys, { recursive: true });
});

beforeEach(() => {
  home = dirname(scratch('home'));
});

function save(path: string, content: string | Buffer) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), content, { mode: 0o700 });
  return path;
}

/** Every file calls its cluster and its user the same, as those of kubeadm do. */
const kubeconfig = (name: string, user: object = { token: plane.adminToken }, cluster = {}) =>
  JSON.stringify({
    'current-context': name,
    contexts: [{ name, context: { cluster: 'kubernetes', user: 'admin' } }],
    clusters: [
      {
        name: 'kubernetes',
        cluster: { server: plane.server, 'certificate-authority': plane.certificate, ...cluster },
      },
    ],
    users: [{ name: 'admin', user }],
  });

const run = (file: string, args: string[], env: object) =>
  new Promise((resolve) => {
    const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, ...env } };
    execFile(file, args, options, (error, stdout, stderr) =>
      resolve({ works: !error, stdout, stderr }),
    );
  });

/** Each gives the context through which it could list the cluster, or false. */
const PROGRAMS = {
  async kubectl(env: object) {
    const { works } = await run(tool('kubectl'), ['get', '--raw', '/api/v1/nodes'], env);
    return works && (await run(tool('kubectl'), ['config', 'current-context'], env)).stdout.trim();
  },
  async volstate(env: object) {
    const main = join(ROOT, 'dist/bundle/command/volstate.js');
    const { works, stdout, stderr } = await run(
      process.execPath,
      [main, 'check', '--kube', '--json'],
      env,
    );
    expect(stderr).toMatch(works ? /^$/ : /^volstate: .*\n$/);
    return works && JSON.parse(stdout).kube.context;
  },
};

/** `observe` is called after each program, and gives what else that one did. */
async function both(env: object, observe = () => undefined) {
  const results = [];
  for (const program of Object.values(PROGRAMS)) results.push([await program(env), observe()]);
  expect(results[1]).toEqual(results[0]);
  return results[0][1] === undefined ? results[0][0] : results[0];
}

const asUser = (user: object, cluster = {}) => ({
  KUBECONFIG: save('conf/config', kubeconfig('only', user, cluster)),
});

test('the first file to name a context, a user or a cluster wins', async () => {
  save('a', kubeconfig('a'));
  save('b', kubeconfig('b'));
  save('stale', kubeconfig('stale', { token: 'stale' }));
  save('misnamed', kubeconfig('misnamed', undefined, { 'tls-server-name': 'another' }));
  save('choice', 'current-context: b\n');
  expect(await both({ KUBECONFIG: 'a:b:stale:misnamed' })).toBe('a');
  expect(await both({ KUBECONFIG: 'choice:a:b' })).toBe('b');
  expect(await both({ KUBECONFIG: 'choice:stale:b' })).toBe(false);
  expect(await both({ KUBECONFIG: 'choice:misnamed:b' })).toBe(false);
});

test('missing and empty files are passed over, and the default is read without KUBECONFIG', async () => {
  save('.kube/config', kubeconfig('default'));
  save('a', kubeconfig('a'));
  save('empty', '');
  save('broken', 'clusters: [');
  expect(await both({ KUBECONFIG: 'missing::empty:a' })).toBe('a');
  expect(await both({ KUBECONFIG: 'a:broken' })).toBe(false);
  expect(await both({ KUBECONFIG: '' })).toBe('default');
});

test('a file that PowerShell saved as UTF-16 is read', async () => {
  save('a', Buffer.from(`\ufeff# saved\r\n${kubeconfig('a')}\r\n`, 'utf16le'));
  expect(await both({ KUBECONFIG: 'a' })).toBe('a');
});

test('paths are relative to the file that holds them', async () => {
  save('conf/ca.crt', readFileSync(plane.certificate));
  save('conf/admin.crt', readFileSync(CERT));
  save('conf/admin.key', readFileSync(KEY));
  const { KUBECONFIG } = asUser(
    { 'client-certificate': 'admin.crt', 'client-key': 'admin.key' },
    { 'certificate-authority': 'ca.crt' },
  );
  expect(await both({ KUBECONFIG: `${save('first', 'kind: Config\n')}:${KUBECONFIG}` })).toBe(
    'only',
  );
});

test('a token file is sent, and outranks a token', async () => {
  save('conf/token', `${plane.adminToken}\n`);
  expect(await both(asUser({ tokenFile: 'token' }))).toBe('only');
  expect(await both(asUser({ tokenFile: 'token', token: 'stale' }))).toBe('only');
  expect(await both(asUser({ tokenFile: 'missing' }))).toBe(false);
});

test('a user and groups are impersonated', async () => {
  const user = { token: plane.adminToken, as: 'visitor' };
  expect(await both(asUser(user))).toBe(false);
  expect(await both(asUser({ ...user, 'as-groups': ['guests', 'system:masters'] }))).toBe('only');
});

test('a credential plugin is run once, and is told the same', async () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const exec = {
    apiVersion,
    command: './login',
    env: [{ name: 'RUNS', value: 'runs' }],
    interactiveMode: 'IfAvailable',
  };
  const answering = (status: object) =>
    save(
      'conf/login',
      `#!/bin/sh\nprintenv KUBERNETES_EXEC_INFO >>$RUNS\ncat <<'END'\n${JSON.stringify({ apiVersion, kind: 'ExecCredential', status })}\nEND\n`,
    );
  const runs = () => {
    const lines = readFileSync(join(home, 'runs'), 'utf8').split('\n').filter(Boolean);
    save('runs', '');
    return lines.map((line) => JSON.parse(line));
  };
  answering({ token: plane.adminToken });
  const extensions = [
    { name: 'client.authentication.k8s.io/exec', extension: { audience: 'east' } },
  ];
  expect(
    await both(asUser({ exec: { ...exec, provideClusterInfo: true } }, { extensions }), runs),
  ).toMatchObject([
    'only',
    [
      {
        spec: {
          interactive: false,
          cluster: { server: plane.server, config: { audience: 'east' } },
        },
      },
    ],
  ]);
  answering({
    clientCertificateData: readFileSync(CERT, 'utf8'),
    clientKeyData: readFileSync(KEY, 'utf8'),
  });
  expect(await both(asUser({ exec }), runs)).toEqual([
    'only',
    [{ apiVersion, kind: 'ExecCredential', spec: { interactive: false } }],
  ]);
  expect(await both(asUser({ exec, token: plane.adminToken }), runs)).toEqual(['only', []]);
  expect(await both(asUser({ exec: { ...exec, interactiveMode: 'Always' } }), runs)).toEqual([
    false,
    [],
  ]);
});

async function listening(server, use: (port: number) => Promise<void>) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await use(server.address().port).finally(() => server.close().closeAllConnections());
}

test('HTTPS_PROXY is used, unless NO_PROXY or loopback exempts the server', async () => {
  const { port } = new URL(plane.server);
  let tunnels = 0;
  const proxy = createHttpServer().on('connect', (_, socket) => {
    tunnels++;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => {});
  });
  const wasUsed = () => {
    const used = tunnels > 0;
    tunnels = 0;
    return used;
  };
  await listening(proxy, async (proxyPort) => {
    const HTTPS_PROXY = `http://127.0.0.1:${proxyPort}`;
    const admin = { token: plane.adminToken };
    expect(await both({ ...asUser(admin), HTTPS_PROXY }, wasUsed)).toEqual(['only', false]);
    // This address reaches the same server, and does not count as loopback.
    const remote = { server: `https://0.0.0.0:${port}`, 'tls-server-name': 'kubernetes' };
    for (const [env, isProxied] of [
      [{ HTTPS_PROXY }, true],
      [{ https_proxy: `127.0.0.1:${proxyPort}` }, true],
      [{ HTTP_PROXY: HTTPS_PROXY }, false],
      [{ HTTPS_PROXY, no_proxy: 'example.com, 0.0.0.0/8' }, false],
      [{ HTTPS_PROXY, NO_PROXY: '0.0.0.0:1' }, true],
    ]) {
      expect(await both({ ...asUser(admin, remote), ...env }, wasUsed)).toEqual([
        'only',
        isProxied,
      ]);
    }
    const named = asUser(admin, { ...remote, 'proxy-url': HTTPS_PROXY });
    expect(await both({ ...named, NO_PROXY: '*' }, wasUsed)).toEqual(['only', true]);
  });
});

test.each([429, 503])('an answer of %d with Retry-After is waited out', async (code) => {
  const cert = readFileSync(plane.certificate);
  const key = readFileSync(plane.certificate.replace(/crt$/, 'key'));
  const refused = new Set();
  const front = createServer({ cert, key }, ({ url, headers }, response) => {
    if (!refused.has(url)) {
      refused.add(url);
      response.writeHead(code, { 'retry-after': '1' }).end('Try again later.');
      return;
    }
    request(plane.server + url, { headers, ca: cert }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).end();
  });
  await listening(front, async (port) => {
    expect(
      await both(asUser({ token: plane.adminToken }, { server: `https://127.0.0.1:${port}` })),
    ).toBe('only');
  });
});

test("with no kubeconfig, it logs in with the pod's service account", async () => {
  const folder = '/var/run/secrets/kubernetes.io/serviceaccount';
  // The files are there only for this process, in a mount namespace of its own.
  const inPod = `mount -t tmpfs none /var/run && mkdir -p ${folder} && cp account/* ${folder} && exec "$@"`;
  const command = [
    process.execPath,
    join(ROOT, 'dist/bundle/command/volstate.js'),
    'check',
    '--kube',
  ];
  const { hostname, port } = new URL(plane.server);
  const checkWith = (token: string) => {
    save('account/ca.crt', readFileSync(plane.certificate));
    save('account/token', token);
    return run('unshare', ['--map-root-user', '--mount', 'sh', '-c', inPod, 'sh', ...command], {
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
    });
  };
  expect(await checkWith(plane.adminToken)).toMatchObject({ works: true });
  expect(await checkWith('another')).toMatchObject({
    works: false,
    stderr: expect.stringContaining('does not accept your credentials'),
  });
});
