// A real etcd, API server and controller manager on loopback.
import { execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { freePort } from '../../infra/kafka/ports.js';
import { until } from '../pipeline/program.js';
import { tool } from './tools.js';

/** Without the node lifecycle controller, the test's nodes stay Ready with no leases to renew. */
const CONTROLLERS = [
  'persistentvolume-binder-controller',
  'persistentvolume-attach-detach-controller',
  'persistentvolume-protection-controller',
  'persistentvolumeclaim-protection-controller',
  'serviceaccount-controller',
];

function launch(name: string, flags: Record<string, unknown>) {
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  const child = spawn(tool(name), args, { stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log = (log + chunk).slice(-4000);
  });
  const exited = once(child, 'close');
  return {
    until: (probe: () => Promise<unknown>) =>
      until(
        () => `${name}: ${log}`,
        () => {
          if (child.exitCode !== null) throw new Error(`${name} exited: ${log}`);
          return probe().catch(() => false);
        },
      ),
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

export async function startControlPlane({
  moreControllers = [] as string[],
  apiServerFlags = {},
  controllerFlags = {},
} = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'volstate-cluster-'));
  const file = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const [etcdPort, peerPort, port] = [await freePort(), await freePort(), await freePort()];
  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${etcdPort}`, `http://127.0.0.1:${peerPort}`];
  const server = `https://127.0.0.1:${port}`;
  const adminToken = randomUUID();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const signingKey = file('signing.key', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  // The API server signs this itself.
  const certificate = join(folder, 'apiserver.crt');

  const kubeconfigFor = (token: string) =>
    file(
      `${randomUUID()}.kubeconfig`,
      JSON.stringify({
        'current-context': 'test',
        contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
        clusters: [{ name: 'test', cluster: { server, 'certificate-authority': certificate } }],
        users: [{ name: 'test', user: { token } }],
      }),
    );
  const kubeconfig = kubeconfigFor(adminToken);

  async function call(method: string, path: string, body?: object) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const content = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${adminToken}`,
      'content-type': type,
      'content-length': Buffer.byteLength(content),
    };
    const sent = request(server + path, { method, headers, ca: readFileSync(certificate) });
    const [response] = await once(sent.on('error', () => {}).end(content), 'response');
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return answer.startsWith('{') ? JSON.parse(answer) : answer;
  }

  const launchApiServer = () =>
    launch('kube-apiserver', {
      'etcd-servers': etcdUrl,
      'bind-address': '127.0.0.1',
      'secure-port': port,
      // Only a label: with no endpoint reconciler, nothing is sent there.
      'advertise-address': '192.0.2.10',
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.96.0.0/24',
      'authorization-mode': 'Node,RBAC',
      'cert-dir': folder,
      'token-auth-file': file('tokens.csv', `${adminToken},admin,admin,system:masters\n`),
      'service-account-issuer': server,
      'service-account-key-file': signingKey,
      'service-account-signing-key-file': signingKey,
      ...apiServerFlags,
    });

  const etcd = launch('etcd', {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
  });
  let apiServer = launchApiServer();
  let controllers: ReturnType<typeof launch> | undefined;
  const stop = async () => {
    await Promise.all([controllers?.stop(), apiServer.stop(), etcd.stop()]);
    rmSync(folder, { recursive: true });
  };
  const startControllers = () => {
    controllers = launch('kube-controller-manager', {
      kubeconfig,
      controllers: [...CONTROLLERS, ...moreControllers].join(','),
      'leader-elect': false,
      'secure-port': 0,
      'flex-volume-plugin-dir': join(folder, 'flex'),
      ...controllerFlags,
    });
    return controllers;
  };
  try {
    await apiServer.until(() => call('GET', '/readyz'));
    await startControllers().until(() =>
      call('GET', '/api/v1/namespaces/default/serviceaccounts/default'),
    );
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    server,
    certificate,
    adminToken,
    call,
    file,
    kubeconfigFor,
    stop,
    async helm(...args: string[]) {
      const env = { ...process.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: join(folder, 'cache') };
      return (await promisify(execFile)(tool('helm'), args, { env })).stdout;
    },
    async kubectl(...args: string[]) {
      const own = ['--kubeconfig', kubeconfig, '--cache-dir', join(folder, 'cache')];
      return (await promisify(execFile)(tool('kubectl'), [...own, ...args])).stdout;
    },
    stopApiServer: () => apiServer.stop(),
    /** The controllers start afresh too, or they would sit out a long back-off. */
    async startApiServer() {
      await controllers?.stop();
      apiServer = launchApiServer();
      await apiServer.until(() => call('GET', '/readyz'));
      startControllers();
    },
  };
}
export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;
