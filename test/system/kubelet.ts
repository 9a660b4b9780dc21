// Runs a pod of the chart as a plain process, with what a kubelet would give its container.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { ROOT, scratch, until } from '../pipeline/program.js';
import type { ControlPlane } from './control-plane.js';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

const stops: (() => Promise<unknown>)[] = [];
afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

const decoded = (data: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]),
  );

/** The mounts are under a scratch folder, and the paths that the pod names are moved there. */
export async function runPod(plane: ControlPlane, { metadata, spec }) {
  const [{ args, env, volumeMounts }] = spec.containers;
  const root = scratch('root');
  const mountPaths = volumeMounts.map(({ mountPath }) => mountPath).join('|');
  const moved = (text: string) =>
    text.replace(new RegExp(`(?<![\\w/])(?:${mountPaths})/`, 'g'), `${root}$&`);
  const dataOf = async (kind: string, name: string) =>
    (await plane.call('GET', `/api/v1/namespaces/${metadata.namespace}/${kind}/${name}`)).data;

  async function filesOf({ configMap, secret, projected }): Promise<Record<string, string>> {
    if (configMap) return dataOf('configmaps', configMap.name);
    if (secret) return decoded(await dataOf('secrets', secret.secretName));
    if (!projected) return {};
    const token = await plane.kubectl(
      ...['create', 'token', '-n', metadata.namespace, spec.serviceAccountName],
      ...['--bound-object-kind=Pod', `--bound-object-name=${metadata.name}`],
    );
    return { token, 'ca.crt': readFileSync(plane.certificate, 'utf8') };
  }
  mkdirSync(join(root, ACCOUNT), { recursive: true });
  for (const { name, mountPath } of volumeMounts) {
    mkdirSync(join(root, mountPath), { recursive: true });
    const files = await filesOf(spec.volumes.find((volume) => volume.name === name));
    for (const [file, text] of Object.entries(files))
      writeFileSync(join(root, mountPath, file), moved(text));
  }

  const { hostname, port } = new URL(plane.server);
  const variables = {
    PATH: process.env.PATH,
    HOME: root,
    KUBERNETES_SERVICE_HOST: hostname,
    KUBERNETES_SERVICE_PORT: port,
  };
  for (const { name, value, valueFrom } of env) {
    const from = valueFrom?.secretKeyRef;
    variables[name] = moved(from ? decoded(await dataOf('secrets', from.name))[from.key] : value);
  }

  // The account's path is fixed, so it is there only for this process, in a mount namespace.
  const withAccount = `mount -t tmpfs none /var/run && cp -r var/run/secrets /var/run && exec "$@"`;
  const child = spawn(
    'unshare',
    [
      ...['--map-root-user', '--mount', 'sh', '-c', withAccount, 'sh'],
      ...[process.execPath, join(ROOT, 'dist/bundle/command/volstate.js'), ...args.map(moved)],
      // It has no network of its own.
      ...['--host', '127.0.0.1', '--port', '0'],
    ],
    { cwd: root, env: variables },
  );
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      output += text;
    });
  }
  const exited = once(child, 'close');
  stops.push(() => {
    child.kill('SIGKILL');
    return exited;
  });

  const whileRunning = <Result>(what: string, probe: () => Result | Promise<Result>) =>
    until(
      () => `${what}: ${output}`,
      () => {
        if (child.exitCode !== null) throw new Error(`the pod exited ${child.exitCode}: ${output}`);
        return probe();
      },
    );
  const url = await whileRunning('the address', () => /inspector at (\S+)\n/.exec(output)?.[1]);
  return { url, whileRunning };
}
