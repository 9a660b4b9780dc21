// Which API server to ask, by which route and as whom. The client library sets up TLS and proxies.
import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import type { Config } from '../../schemas/config.js';
import { NO_USER } from '../../schemas/kubeconfig.js';
import { cannotRead, UserError } from '../program/user-error.js';
import { ExecPlugin } from './exec-plugin.js';
import { chooseContext, type KubeContext } from './kubeconfig.js';
import { proxyFromEnvironment } from './proxy.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface Connection {
  server: string;
  /** Missing for a pod's service account. */
  context?: string;
  /** The one that kubectl would use. */
  namespace: string;
  /** Its host and port, without any password. */
  proxy?: string;
  applyTo(options: RequestOptions, signal: AbortSignal): Promise<void>;
  /** The server has refused them, so a plugin must be asked again. */
  forgetCredentials(): void;
}

type Target = Pick<KubeContext, 'cluster' | 'user' | 'namespace'> & { name?: string };

function serviceAccount({ context }: Config['kube'], env: NodeJS.ProcessEnv): Target {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = `${SERVICE_ACCOUNT}/token`;
  if (context || !host || !port || !existsSync(tokenFile)) {
    throw new UserError(
      env.KUBECONFIG
        ? `found no kubeconfig: each file in KUBECONFIG is missing or empty (${env.KUBECONFIG})`
        : 'found no kubeconfig: give --kubeconfig FILE, or set KUBECONFIG',
    );
  }
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  const cluster = { server, 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt`, extensions: [] };
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  const namespace = existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : '';
  return { cluster, user: { ...NO_USER, tokenFile }, namespace };
}

function proxyOf({ cluster }: Target, env: NodeJS.ProcessEnv): URL | undefined {
  const text = cluster['proxy-url'] ?? proxyFromEnvironment(cluster.server, env);
  if (text === undefined) return undefined;
  // Go has a SOCKS proxy resolve the server's name, which elsewhere takes the `h`.
  const url = text.replace(/^socks5:/, 'socks5h:');
  if (/^(?:https?|socks\w*):/i.test(url) && URL.canParse(url)) return new URL(url);
  const place = cluster['proxy-url']
    ? "the kubeconfig's proxy-url"
    : 'the proxy in the environment';
  throw new UserError(`${place} is not an http, https or socks5 URL`);
}

function load(client: KubeConfig, { cluster, user }: Target, proxy: URL | undefined): void {
  const name = 'chosen';
  client.loadFromClusterAndUser(
    {
      name,
      server: cluster.server,
      caFile: cluster['certificate-authority'],
      caData: cluster['certificate-authority-data'],
      skipTLSVerify: cluster['insecure-skip-tls-verify'] === true,
      tlsServerName: cluster['tls-server-name'],
      proxyUrl: proxy?.href,
    },
    {
      name,
      certFile: user['client-certificate'],
      certData: user['client-certificate-data'],
      keyFile: user['client-key'],
      keyData: user['client-key-data'],
      username: user.username,
      password: user.password,
      impersonateUser: user.as,
      authProvider: user['auth-provider'],
    },
  );
}

/** The file is read each time, since kubelet replaces it. It outranks a token given beside it. */
async function tokenOf({ user: { token, tokenFile } }: Target): Promise<string | undefined> {
  if (tokenFile === undefined) return token;
  try {
    return (await readFile(tokenFile, 'utf8')).trim() || token;
  } catch (error) {
    if (token === undefined) throw cannotRead(tokenFile, error);
    return token;
  }
}

/** The named kubeconfig, else $KUBECONFIG or ~/.kube/config, else the pod's service account. */
export async function connect(settings: Config['kube'], env = process.env): Promise<Connection> {
  // The client is slow to load, which no other command should pay for.
  const client = new (await import('@kubernetes/client-node')).KubeConfig();
  const target: Target = chooseContext(settings, env) ?? serviceAccount(settings, env);
  const { name, cluster, user } = target;
  const proxy = proxyOf(target, env);
  load(client, target, proxy);
  // As with kubectl, credentials in the file leave the plugin unused.
  const hasOwn =
    user.token ??
    user.tokenFile ??
    user.username ??
    user['client-certificate'] ??
    user['client-certificate-data'];
  const plugin = user.exec && !hasOwn ? new ExecPlugin(user.exec, cluster) : undefined;
  return {
    server: cluster.server,
    context: name,
    namespace: target.namespace || 'default',
    proxy: proxy?.host,
    forgetCredentials: () => plugin?.forget(),
    async applyTo(options, signal) {
      const issued = await plugin?.get(signal);
      const token = issued?.token ?? (await tokenOf(target));
      options.cert = issued?.clientCertificateData;
      options.key = issued?.clientKeyData;
      options.headers = {
        ...options.headers,
        ...(token && { Authorization: `Bearer ${token}` }),
        ...(user['as-uid'] && { 'Impersonate-Uid': user['as-uid'] }),
        ...(user['as-groups'].length > 0 && { 'Impersonate-Group': user['as-groups'] }),
      };
      await client.applyToHTTPSOptions(options);
    },
  };
}
