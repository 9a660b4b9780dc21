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
import { isOptional, KINDS, type KubernetesObject } from '../../schemas/kinds/index.js';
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

const envelopeOf = (cluster: string, at: number): Envelope => ({
  v: FACT_VERSION,
  cluster,
  at,
  source: 'kube',
});

const factsOfObjects = (listings: Listing[], envelope: Envelope): Fact[] =>
  listings
    .flatMap(({ objects }) => objects)
    .flatMap((each) => objectFacts(each, { envelope, via: 'snapshot', deleted: false }));

/** Complete lists as one moment, at which the input also ends. */
export function factsOfList(listings: Listing[], cluster: string, at: number): Fact[] {
  const listed = listings.filter(({ refusal }) => !refusal);
  const unavailable: Unavailable = {};
  for (const { kind, refusal } of listings)
    if (refusal && isOptional(kind)) unavailable[kind] = refusal.absence;
  const envelope = envelopeOf(cluster, at);
  const marks = (phase: 'start' | 'end'): Fact[] =>
    listed.map(({ kind }) => ({ kind: 'List', ...envelope, of: kind, phase }));
  return [
    ...marks('start'),
    ...factsOfObjects(listed, envelope),
    ...marks('end'),
    { kind: 'Heartbeat', ...envelope, unavailable },
    { kind: 'SourceEnd', ...envelope },
    { kind: 'InputEnd', ...envelope },
  ];
}

/** One namespace is no list of the cluster. It is marked as kubectl's output would be. */
function factsOfNamespace(listings: Listing[], envelope: Envelope, namespace: string): Fact[] {
  const listed = listings.filter(({ refusal }) => !refusal);
  return [
    ...factsOfObjects(listed, envelope),
    ...listed.map(
      ({ kind }): Fact => ({
        kind: 'List',
        ...envelope,
        of: kind,
        phase: 'snapshot',
        ...(KINDS[kind].resource.namespaced && { namespace }),
      }),
    ),
    { kind: 'SourceEnd', ...envelope },
    { kind: 'InputEnd', ...envelope },
  ];
}

export interface ClusterList {
  facts: Fact[];
  records: number;
  connection: Connection;
  /** Set if only this one could be listed. */
  namespace?: string;
  /** The required collections that the user may not list. */
  forbidden: string[];
}

const isRefused = (listings: Listing[], kind: ObjectKind): boolean =>
  listings.some((each) => each.kind === kind && each.refusal);

/** The whole cluster, or else one namespace, if that is the only way to see any pods. */
async function listPermitted(
  connection: Connection,
  namespace: string,
  warn: Warn,
): Promise<{ api: ApiServer; listings: Listing[] }> {
  const listWith = async (api: ApiServer): ReturnType<typeof listPermitted> => ({
    api,
    listings: await listAll(api, warn),
  });
  const whole = await listWith(new ApiServer(connection));
  if (!isRefused(whole.listings, 'Pod')) return whole;
  const part = await listWith(new ApiServer(connection, namespace));
  return isRefused(part.listings, 'Pod') ? whole : part;
}

/** The cluster as it is now, as a finite input. A second list goes over the first one's connection. */
export async function listOnce(
  config: Config,
  warn: Warn,
  given: { namespace?: string; connection?: Connection } = {},
): Promise<ClusterList> {
  const connection = given.connection ?? (await connect(config.kube));
  const wanted = given.namespace ?? connection.namespace;
  const { api, listings } = await listPermitted(connection, wanted, warn);
  const { namespace } = api;
  const required = listings.filter(({ kind }) => !isOptional(kind));
  if (required.every(({ refusal }) => refusal)) {
    throw new UserError(
      `the cluster at ${connection.server} lets you list nothing, not even in namespace ${wanted} (-n names another): ${required[0]?.refusal?.text}`,
    );
  }
  for (const { kind, refusal } of listings) {
    if (refusal?.absence === 'failing')
      warn(`cannot list ${pluralOf(kind)}: ${refusal.text.split('\n')[0]}`);
    else if (refusal && !isOptional(kind) && namespace === undefined)
      warn(`forbidden to list ${pluralOf(kind)} in the whole cluster`);
  }
  const { cluster } = config;
  return {
    facts:
      namespace === undefined
        ? factsOfList(listings, cluster, api.now())
        : factsOfNamespace(listings, envelopeOf(cluster, api.now()), namespace),
    records: listings.reduce((sum, { objects }) => sum + objects.length, 0),
    connection,
    namespace,
    forbidden: required.flatMap(({ kind, refusal }) => (refusal ? pluralOf(kind) : [])),
  };
}
