import { setMaxListeners } from 'node:events';
import type { Config } from '../../schemas/config.js';
import {
  type Absence,
  type Envelope,
  FACT_VERSION,
  type Fact,
  type ObjectKind,
  type Unavailable,
} from '../../schemas/fact.js';
import { isOptional, type KubernetesObject } from '../../schemas/kinds/index.js';
import { objectFacts } from '../ingest/objects.js';
import { UserError } from '../program/user-error.js';
import { ApiServer, absenceFor, isForbidden, isUnauthorized } from './api-server.js';
import { type Connection, connect } from './connection.js';
import { KINDS_IN_LIST_ORDER, parseObject, pluralOf } from './resources.js';
import { reasonOf } from './retry.js';

type Warn = (text: string) => void;

interface Listing {
  kind: ObjectKind;
  objects: KubernetesObject[];
  /** Why the kind could not be listed, with the server's words. */
  refusal?: { absence: Absence; text: string };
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
    if (!isForbidden(error) && !isOptional(kind)) throw error;
    return { kind, objects: [], refusal: { absence: absenceFor(error), text: reasonOf(error) } };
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
export function factsOfList(listings: Listing[], cluster: string, at: number): Fact[] {
  const listed = listings.filter(({ refusal }) => !refusal);
  const unavailable: Unavailable = {};
  for (const { kind, refusal } of listings)
    if (refusal && isOptional(kind)) unavailable[kind] = refusal.absence;
  const envelope: Envelope = { v: FACT_VERSION, cluster, at, source: 'kube' };
  const marks = (phase: 'start' | 'end'): Fact[] =>
    listed.map(({ kind }) => ({ kind: 'List', ...envelope, of: kind, phase }));
  const objects = listed.flatMap((listing) => listing.objects);
  return [
    ...marks('start'),
    ...objects.flatMap((each) => objectFacts(each, { envelope, via: 'snapshot', deleted: false })),
    ...marks('end'),
    { kind: 'Heartbeat', ...envelope, unavailable },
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
  const required = listings.filter(({ kind }) => !isOptional(kind));
  if (required.every(({ refusal }) => refusal)) {
    throw new UserError(
      `the cluster at ${api.connection.server} lets you list nothing: ${required[0]?.refusal?.text}`,
    );
  }
  for (const { kind, refusal } of listings) {
    if (refusal?.absence === 'failing')
      warn(`cannot list ${pluralOf(kind)}: ${refusal.text.split('\n')[0]}`);
    else if (refusal && !isOptional(kind))
      warn(`forbidden to list ${pluralOf(kind)} in the whole cluster`);
  }
  const facts = factsOfList(listings, config.cluster, api.now());
  const records = listings.reduce((sum, { objects }) => sum + objects.length, 0);
  return { facts, records, connection: api.connection };
}
