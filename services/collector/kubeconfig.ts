// Finds and merges kubeconfigs by kubectl's rules. The client library's own choose another cluster.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
import { decodeBuffer } from 'encoding-sniffer';
import { CORE_SCHEMA, loadAll, mergeTag } from 'js-yaml';
import { z } from 'zod';
import type { Config } from '../../schemas/config.js';
import {
  type KubeCluster,
  type Kubeconfig,
  type KubeUser,
  kubeconfigSchema,
  NO_USER,
} from '../../schemas/kubeconfig.js';
import { cannotRead, UserError } from '../program/user-error.js';

const YAML = { schema: CORE_SCHEMA.withTags(mergeTag), json: true };

const oidcProviderSchema = z.object({
  name: z.literal('oidc'),
  config: z.object({ 'id-token': z.string() }),
});

/** One context, with what it refers to. Its paths are absolute. */
export interface KubeContext {
  name: string;
  cluster: KubeCluster & { server: string };
  user: KubeUser;
  namespace?: string;
}

/** A relative path is relative to the file that holds it. */
function resolvePaths({ clusters, users }: Kubeconfig, folder: string): void {
  for (const { cluster } of clusters) {
    if (cluster?.['certificate-authority'])
      cluster['certificate-authority'] = resolve(folder, cluster['certificate-authority']);
  }
  for (const { user } of users) {
    if (!user) continue;
    user.tokenFile ??= user['token-file'];
    for (const key of ['tokenFile', 'client-certificate', 'client-key'] as const)
      user[key] &&= resolve(folder, user[key]);
    // A bare name is looked up in PATH.
    if (user.exec?.command.includes(sep)) user.exec.command = resolve(folder, user.exec.command);
  }
}

/** Undefined if the file is empty. */
function readKubeconfig(path: string): Kubeconfig | undefined {
  let document: unknown;
  try {
    [document] = loadAll(decodeBuffer(readFileSync(path), { defaultEncoding: 'utf8' }), YAML);
  } catch (error) {
    // Past its first line, a YAML error quotes the file, which holds credentials.
    throw cannotRead(path, String(error instanceof Error ? error.message : error).split('\n')[0]);
  }
  if (document == null) return undefined;
  const { data, error } = kubeconfigSchema.safeParse(document);
  if (!data) {
    const key = error.issues[0]?.path.join('.');
    throw cannotRead(path, `it is not a kubeconfig${key ? `: ${key} is not valid` : ''}`);
  }
  resolvePaths(data, dirname(path));
  return data;
}

/** A file that is named outright must be there; one that is only looked for need not. */
function readKubeconfigs(named: string | undefined, env: NodeJS.ProcessEnv): Kubeconfig[] {
  if (named === undefined) {
    const paths = env.KUBECONFIG
      ? env.KUBECONFIG.split(delimiter)
      : [join(homedir(), '.kube', 'config')];
    return paths.filter(existsSync).flatMap((path) => readKubeconfig(path) ?? []);
  }
  const file = readKubeconfig(named);
  if (!file) throw cannotRead(named, 'it is not a kubeconfig');
  return [file];
}

/** The client library cannot renew an OIDC token, so the server gets it as it is, and may refuse it. */
function withOidcToken(user: KubeUser): KubeUser {
  const { data: provider } = oidcProviderSchema.safeParse(user['auth-provider']);
  return provider
    ? { ...user, token: provider.config['id-token'], 'auth-provider': undefined }
    : user;
}

/** The first file to have a name, or a current context, wins. Undefined if there is no file at all. */
export function chooseContext(
  settings: Config['kube'],
  env: NodeJS.ProcessEnv,
): KubeContext | undefined {
  const files = readKubeconfigs(settings.kubeconfig, env);
  if (files.length === 0) return undefined;
  const contexts = files.flatMap((file) => file.contexts);
  const name = settings.context || files.map((file) => file['current-context']).find(Boolean);
  const chosen = contexts.find((each) => each.name === name);
  if (!name || !chosen) {
    const problem = name ? `no context "${name}"` : 'no current context';
    const names = [...new Set(contexts.map((each) => each.name))];
    const choice = names.length > 0 ? `; give --context with one of: ${names.join(', ')}` : '';
    throw new UserError(`the kubeconfig has ${problem}${choice}`);
  }
  const wanted = chosen.context;
  const cluster = files
    .flatMap((file) => file.clusters)
    .find((each) => each.name === wanted?.cluster)?.cluster;
  const user = files.flatMap((file) => file.users).find((each) => each.name === wanted?.user)?.user;
  const server = cluster?.server?.replace(/\/+$/, '') ?? '';
  if (!cluster || !URL.canParse(server))
    throw new UserError(`the kubeconfig's context "${name}" names no cluster with a server URL`);
  return {
    name,
    cluster: { ...cluster, server },
    user: withOidcToken(user ?? NO_USER),
    namespace: wanted?.namespace,
  };
}
