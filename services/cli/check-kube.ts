// `check --kube`: a list of the current cluster, what is in progress there, and the states of a named object's volumes.
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config, MonitorConfig } from '../../schemas/config.js';
import { formatDuration, SECOND_MS } from '../../schemas/duration.js';
import type { Fact } from '../../schemas/fact.js';
import type { Finding } from '../../schemas/finding.js';
import { KINDS } from '../../schemas/kinds/index.js';
import type { Fleet } from '../monitor/index.js';
import {
  type InProgress,
  namesObject,
  type ObjectName,
  operationsInProgress,
  type Underway,
  type VolumeStates,
  volumesOf,
} from '../monitor/index.js';
import type { Progress } from '../program/progress.js';
import { printable } from '../program/terminal.js';
import { UserError } from '../program/user-error.js';
import { type FiniteInput, reconcileInput } from '../server/pipeline/finite-input.js';

/** Kubelet reports an unmount with its next status, so a healthy one can show for one `time.settle`. */
const SECOND_LIST_SETTLES = 1.5;
const MAX_SHOWN_OPERATIONS = 10;
const CLUSTER_SCOPED: Partial<Record<ObjectName['kind'], string>> = {
  node: KINDS.Node.resource.plural,
  pv: KINDS.PersistentVolume.resource.plural,
};

export interface ListedCluster {
  input: FiniteInput;
  /** The config to check it with. */
  config: MonitorConfig;
  kube: {
    /** Null for a pod's service account. */
    context: string | null;
    server: string;
    /** Set if the user may list only this one. */
    namespace?: string;
    /** The collections that the user may not list, if there are any. */
    forbidden?: string[];
  };
  /** The one that was asked about, in the namespace that it was taken to be in. */
  object?: ObjectName;
}

export interface Focus {
  object?: ObjectName;
  /** Of several objects with the name, take the one in the context's namespace, as kubectl would. */
  prefersOwnNamespace?: boolean;
}

/** A misspelt namespace has no findings, which must not read as an all-clear. */
function requireNamespace(name: string, facts: Fact[], warn: (text: string) => void): void {
  const listed = facts.filter((fact) => fact.kind === 'Namespace');
  if (listed.length > 0 && listed.every((each) => each.name !== name))
    throw new UserError(`namespace ${name} was not found`);
  if (!facts.some((fact) => 'namespace' in fact && fact.namespace === name) && listed.length === 0)
    warn(`there is nothing in namespace ${name}, and it may not exist`);
}

/** Lists the cluster. Where a wait has no timestamp, only a second list shows whether it lasts. */
export async function listCluster(
  given: Config,
  { object: asked, prefersOwnNamespace }: Focus,
  progress: Progress,
): Promise<ListedCluster> {
  const { listOnce } = await import('../collector/list-once.js');
  const warnings = new Set<string>();
  const warnOnce = (text: string): void => {
    if (!warnings.has(text)) progress.warn(text);
    warnings.add(text);
  };
  const first = await listOnce(given, warnOnce, { namespace: asked?.namespace });
  if (asked?.kind === 'namespace') requireNamespace(asked.name, first.facts, warnOnce);
  const { connection } = first;
  const { context, server } = connection;
  // The same name may stand for another cluster in the kubeconfig that kubectl finds by itself.
  const kubeconfig = given.kube.kubeconfig && resolve(given.kube.kubeconfig);
  const clusters = context ? { [given.cluster]: { context, kubeconfig } } : given.clusters;
  const listed = (
    { facts, records, namespace, forbidden }: typeof first,
    lingering: string[],
  ): ListedCluster => ({
    input: {
      batches: [facts],
      counts: { records, recognised: records, unreadable: 0 },
      shortfall: () => undefined,
    },
    config: { ...given, clusters, currentList: { lingering: new Set(lingering) } },
    kube: {
      context: context ?? null,
      server,
      namespace,
      ...(forbidden.length > 0 && { forbidden }),
    },
  });
  const once = listed(first, []);
  const { fleet } = await reconcileInput(once.input, once.config);
  // What was not listed must not be reported as not found.
  const within = asked && { ...asked, namespace: asked.namespace ?? first.namespace };
  const own = within && { ...within, namespace: within.namespace ?? connection.namespace };
  const isShown = (name: ObjectName): boolean =>
    fleet.caches().some((cache) => volumesOf(cache, name));
  const object = prefersOwnNamespace && own && isShown(own) ? own : within;
  const collection = object && CLUSTER_SCOPED[object.kind];
  if (collection && first.forbidden.includes(collection) && !isShown(object))
    throw new UserError(
      `${object.kind}/${object.name} cannot be seen: you may not list ${collection}`,
    );
  const undated = inProgressFor(object, fleet).filter(({ isUndated }) => isUndated);
  if (undated.length === 0) return { ...once, object };
  const untilAt = performance.now() + given.time.settle * SECOND_LIST_SETTLES;
  for (let leftMs = 1; leftMs > 0; leftMs = untilAt - performance.now()) {
    progress.show(
      () => `Listing again in ${Math.ceil(leftMs / SECOND_MS)} s, to see whether a wait ends`,
    );
    await sleep(Math.min(leftMs, SECOND_MS));
  }
  progress.clear();
  const second = await listOnce(given, warnOnce, { namespace: first.namespace, connection });
  const lingering = undated.map(({ key }) => key);
  return { ...listed(second, lingering), object };
}

export const originOf = ({ context, server }: ListedCluster['kube']): string =>
  printable(`${context === null ? "this pod's cluster" : `context ${context}`} at ${server}`);

/** What a user with rights in one namespace does not get to see. */
export function missingRights({ namespace, forbidden }: ListedCluster['kube']): string[] {
  if (namespace === undefined) return [];
  const others = forbidden ? `, and not ${forbidden.join(', ')}` : '';
  return [printable(`You may list only namespace ${namespace}${others}.`)];
}

/** The operations under way, in the whole cluster or on one object's volumes. */
export function inProgressFor(object: ObjectName | undefined, fleet: Fleet): Underway[] {
  const all = operationsInProgress(fleet);
  if (!object) return all;
  const isIt = isAmong(focusOn(object, fleet, []).volumes);
  return all.filter(({ shown: { volume, claim } }) => isIt({ name: volume, claim }));
}

export function inProgressLines(operations: InProgress[], nowAt: number): string[] {
  const lines = operations
    .slice(0, MAX_SHOWN_OPERATIONS)
    .map(({ operation, volume, claim, node, pod, since }) => {
      const ageMs = since === null ? 0 : nowAt - Date.parse(since);
      const parts = [
        claim ? `claim ${claim}` : volume && `volume ${volume}`,
        pod && `pod ${pod}`,
        node && `node ${node}`,
        ageMs >= SECOND_MS && `for ${formatDuration(ageMs)}`,
      ];
      return printable(`In progress: ${operation} (${parts.filter(Boolean).join(', ')})`);
    });
  const hidden = operations.length - lines.length;
  return hidden > 0 ? [...lines, `In progress: ${hidden} more, in the JSON form`] : lines;
}

/** The object's volumes, and the findings about them or it. */
export function focusOn(
  object: ObjectName,
  fleet: Fleet,
  findings: Finding[],
): { volumes: VolumeStates[]; findings: Finding[] } {
  const volumes = fleet
    .caches()
    .map((state) => volumesOf(state, object))
    .find(Boolean);
  if (!volumes) throw new UserError(notFound(object));
  const claims = new Set(volumes.map(({ claim }) => claim));
  const isAbout = (finding: Finding): boolean =>
    namesObject(finding, object) || (finding.claim !== null && claims.has(finding.claim));
  return { volumes, findings: findings.filter(isAbout) };
}

function notFound({ kind, name, namespace }: ObjectName): string {
  if (kind === 'node' || kind === 'pv') return `${kind}/${name} was not found`;
  const what =
    kind === 'pod' || kind === 'pvc' ? `${kind}/${name} was not` : `no pod of ${kind}/${name} was`;
  return `${what} found in ${namespace ? `namespace ${namespace}` : 'any namespace'}`;
}

export const isAmong =
  (volumes: VolumeStates[]): ((volume: Pick<VolumeStates, 'name' | 'claim'>) => boolean) =>
  ({ name, claim }) =>
    volumes.some((each) => (each.claim === null ? each.name === name : each.claim === claim));

export function formatVolumes(volumes: VolumeStates[]): string {
  const lines = volumes.flatMap(({ name, claim, states, attachments, mounts }) => [
    `Volume ${name ?? '(none yet)'}${claim ? `, claim ${claim}` : ''}: ${states.join(', ')}`,
    ...attachments.map((each) => `  on node ${each.node}: ${each.states.join(', ')}`),
    ...mounts.map((each) => `  in pod ${each.pod}: ${each.states.join(', ')}`),
  ]);
  return `${(lines.length > 0 ? lines : ['It has no persistent volumes.']).map(printable).join('\n')}\n\n`;
}
