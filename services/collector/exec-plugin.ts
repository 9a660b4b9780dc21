// Runs a kubeconfig's credential plugin by client-go's protocol.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { formatDuration, MINUTE_MS } from '../../schemas/duration.js';
import {
  type ExecConfig,
  type ExecCredential,
  execCredentialSchema,
  type KubeCluster,
} from '../../schemas/kubeconfig.js';
import { parseJson } from '../program/json.js';

/** Long enough for a person to log in with a browser. */
const PLUGIN_TIMEOUT_MS = 5 * MINUTE_MS;
const MAX_OUTPUT_CHARS = 1024 * 1024;
const MAX_COMPLAINT_CHARS = 1000;
const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';

function clusterInfo(cluster: KubeCluster): object {
  const { extensions, 'certificate-authority': caFile, ...plain } = cluster;
  return {
    ...plain,
    ...(caFile && { 'certificate-authority-data': readFileSync(caFile, 'base64') }),
    config: extensions.find(({ name }) => name === CLUSTER_EXTENSION)?.extension ?? null,
  };
}

/** Gives the end of what the stream has said so far. */
function capture(stream: Readable | null): () => string {
  let said = '';
  stream?.setEncoding('utf8').on('data', (chunk: string) => {
    said = (said + chunk).slice(-MAX_OUTPUT_CHARS);
  });
  return () => said;
}

export class ExecPlugin {
  private credential: ExecCredential | undefined;
  private running: Promise<ExecCredential> | undefined;

  constructor(
    private readonly config: ExecConfig,
    private readonly cluster: KubeCluster,
  ) {}

  /** One without an expiry lasts until it is refused. Requests that come together share one run. */
  async get(signal: AbortSignal): Promise<ExecCredential> {
    const { credential } = this;
    const hasExpired = Date.parse(credential?.expirationTimestamp ?? '') <= Date.now();
    if (credential && !hasExpired) return credential;
    this.running ??= this.run(signal).finally(() => {
      this.running = undefined;
    });
    this.credential = await this.running;
    return this.credential;
  }

  forget(): void {
    this.credential = undefined;
  }

  private async run(signal: AbortSignal): Promise<ExecCredential> {
    const { apiVersion, command, args, env, installHint, interactiveMode, provideClusterInfo } =
      this.config;
    const failure = (why: string): Error => new Error(`the credential plugin ${command} ${why}`);
    const interactive = interactiveMode !== 'Never' && process.stdin.isTTY === true;
    if (interactiveMode === 'Always' && !interactive) throw failure('needs a terminal');
    const spec = { interactive, ...(provideClusterInfo && { cluster: clusterInfo(this.cluster) }) };
    const child = spawn(command, args, {
      env: {
        ...process.env,
        ...Object.fromEntries(env.map(({ name, value }) => [name, value ?? ''])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
      },
      // A person must see its prompts. A log must stay JSON.
      stdio: [
        interactive ? 'inherit' : 'ignore',
        'pipe',
        process.stderr.isTTY ? 'inherit' : 'pipe',
      ],
      signal,
    });
    // The option of `spawn` would keep its timer, and so the process, alive if nothing starts.
    const timer = setTimeout(() => child.kill('SIGKILL'), PLUGIN_TIMEOUT_MS).unref();
    const [stdout, stderr] = [capture(child.stdout), capture(child.stderr)];
    const [code] = await once(child, 'close').catch((error: NodeJS.ErrnoException) => {
      const hint = installHint ? `: ${installHint.trim().replace(/\s+/g, ' ')}` : '';
      throw failure(
        error.code === 'ENOENT' ? `was not found${hint}` : `did not finish: ${error.message}`,
      );
    });
    clearTimeout(timer);
    if (child.killed) throw failure(`gave no answer in ${formatDuration(PLUGIN_TIMEOUT_MS)}`);
    const complaint = stderr().trim().replace(/\s+/g, ' ').slice(0, MAX_COMPLAINT_CHARS);
    if (code !== 0) throw failure(`failed${complaint && `: ${complaint}`}`);
    // What it printed may hold a token, so no error quotes it.
    const { data } = execCredentialSchema.safeParse(parseJson(stdout()));
    if (!data) throw failure('printed no ExecCredential with a token or a certificate');
    return data.status;
  }
}
