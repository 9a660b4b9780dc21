import { setMaxListeners } from 'node:events';
import type { Config } from '../../schemas/config.js';
import { type Envelope, FACT_VERSION, type Fact, type ObjectKind } from '../../schemas/fact.js';
import type { KubernetesObject } from '../../schemas/kinds/index.js';
import { objectFacts } from '../ingest/objects.js';
import { UserError } from '../program/user-error.js';
import { ApiServer, isForbidden, isUnauthorized } from './api-server.js';
import { type Connection, connect } from './connection.js';
import { KINDS_IN_LIST_ORDER, parseObject, pluralOf } from './resources.js';
import { reasonOf } from './retry.js';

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
  const { server, context, proxy } = api.connection;
  const attempt = new AbortController();
  setMaxListeners(4 * KINDS_IN_LIST_ORDER.length, attempt.signal);
  try {
    // One small request first: a dead server shows sooner.
    await api.reach('CSIDriver');
    // Side by side, so that the lists are as near to one moment as they can be.
    return await Promise.all(
      KINDS_IN_LIST_ORDER.map((kind) => listKind(api, kind, warn, attempt.signal)),
    );
  } catch (error) {
    attempt.abort();
    throw new UserError(
      isUnauthorized(error)
        ? `the cluster at ${server} does not accept your credentials (401): log in again${context ? ` for context ${context}` : ''}`
        : `cannot list the cluster at ${server}${proxy ? ` through the proxy ${proxy}` : ''}: ${reasonOf(error).split('\n')[0]}`,
    );
  }
}

/** Complete lists as one moment, at which the input also ends. */
export function factsOfList(listed: Listing[], cluster: string, at: number): Fact[] {
  const envelope: Envelope = { v: FACT_VERSION, cluster, at, source: 'kube' };
  const marks = (phase: 'start' | 'end'): Fact[] =>
    listed.map(({ kind }) => ({ kind: 'List', ...envelope, of: kind, phase }));
  const objects = listed.flatMap((listing) => listing.objects);
  return [
    ...marks('start'),
    ...objects.flatMap((each) => objectFacts(each, { envelope, via: 'snapshot', deleted: false })),
    ...marks('end'),
    { kind: 'SourceEnd', ...envelope },
    { kind: 'InputEnd', ...envelope },
  ];
}

/** The cluster as it is now, as a finite input. A second list goes over the first one's connection. */
export async function listOnce(
  config: Config,
  warn: Warn,
  earlier?: Connection,
): Promise<{ facts: Fact[]; records: number; connection: Connection }> {
  const api = new ApiServer(earlier ?? (await connect(config.kube)));
  const listings = await listAll(api, warn);
  const listed = listings.filter(({ refusal }) => refusal === undefined);
  if (listed.length === 0) {
    throw new UserError(
      `the cluster at ${api.connection.server} lets you list nothing: ${listings[0]?.refusal}`,
    );
  }
  for (const { kind, refusal } of listings) {
    if (refusal) warn(`forbidden to list ${pluralOf(kind)} in the whole cluster`);
  }
  const facts = factsOfList(listed, config.cluster, api.now());
  const records = listed.reduce((sum, { objects }) => sum + objects.length, 0);
  return { facts, records, connection: api.connection };
}
