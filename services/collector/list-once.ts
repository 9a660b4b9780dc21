import type { Config } from '../../schemas/config.js';
import { type Envelope, FACT_VERSION, type Fact, type ObjectKind } from '../../schemas/fact.js';
import type { KubernetesObject } from '../../schemas/kubernetes.js';
import { objectFacts } from '../ingest/objects.js';
import { UserError } from '../program/user-error.js';
import { ApiError, ApiServer, isForbidden } from './api-server.js';
import { loadKubeconfig } from './kubeconfig.js';
import { KINDS, RESOURCES } from './resources.js';
import { parseObject } from './trim.js';
import { reasonOf } from './waiting.js';

const UNAUTHORIZED = 401;

type Warn = (text: string) => void;

interface Listing {
  kind: ObjectKind;
  objects: KubernetesObject[];
  /** The server's reason, when the kind is forbidden. */
  refusal?: string;
}

async function listKind(
  api: ApiServer,
  kind: ObjectKind,
  warn: Warn,
  signal: AbortSignal,
): Promise<Listing> {
  const objects: KubernetesObject[] = [];
  try {
    for await (const { items } of api.list(kind, signal)) {
      for (const item of items) {
        const object = parseObject(kind, item);
        if ('unreadable' in object) warn(`passed over one ${kind}: ${object.unreadable}`);
        else objects.push(object);
      }
    }
    return { kind, objects };
  } catch (error) {
    if (isForbidden(error)) return { kind, objects: [], refusal: reasonOf(error) };
    throw error;
  }
}

async function listAll(api: ApiServer, warn: Warn): Promise<Listing[]> {
  const attempt = new AbortController();
  try {
    // One small request first: a dead server shows sooner, and a credential plugin runs only once.
    await api.reach('CSIDriver');
    // Side by side, so that the lists are as near to one moment as they can be.
    return await Promise.all(KINDS.map((kind) => listKind(api, kind, warn, attempt.signal)));
  } catch (error) {
    attempt.abort();
    throw new UserError(
      error instanceof ApiError && error.code === UNAUTHORIZED
        ? `the cluster at ${api.url} does not accept your credentials (401): log in again`
        : `cannot list the cluster at ${api.url}: ${reasonOf(error).split('\n')[0]}`,
    );
  }
}

/** The cluster as it is now, as a finite input. */
export async function listOnce(
  config: Config,
  warn: Warn,
): Promise<{ facts: Fact[]; records: number }> {
  const api = new ApiServer(await loadKubeconfig(config.kube));
  const listings = await listAll(api, warn);
  const listed = listings.filter(({ refusal }) => refusal === undefined);
  if (listed.length === 0) {
    throw new UserError(`the cluster at ${api.url} lets you list nothing: ${listings[0]?.refusal}`);
  }
  for (const { kind, refusal } of listings) {
    if (refusal) warn(`forbidden to list ${RESOURCES[kind].plural} in the whole cluster`);
  }
  const { cluster } = config;
  const envelope: Envelope = { v: FACT_VERSION, cluster, at: Date.now(), source: 'kube' };
  const marks = (phase: 'start' | 'end'): Fact[] =>
    listed.map(({ kind }) => ({ kind: 'List', ...envelope, of: kind, phase }));
  const objects = listed.flatMap((listing) => listing.objects);
  const facts: Fact[] = [
    ...marks('start'),
    ...objects.flatMap((each) => objectFacts(each, { envelope, via: 'snapshot', deleted: false })),
    ...marks('end'),
    { kind: 'SourceEnd', ...envelope },
    { kind: 'InputEnd', ...envelope },
  ];
  return { facts, records: objects.length };
}
