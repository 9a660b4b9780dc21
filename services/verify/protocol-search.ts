// Breadth-first search of the protocol alone, for safety and for liveness under weak fairness.
import { hash } from 'node:crypto';
import scc from 'strongly-connected-components';
import type { Cluster } from '../../machines/model/cluster.js';
import {
  boundCluster,
  type Conditions,
  choicesOf,
  isTooSoon,
  LIVENESS,
  PROTOCOL_PROPERTIES,
  type ProtocolProperty,
  SAFETY,
  situationUnder,
} from '../../machines/model/protocol.js';
import type { Action } from '../../machines/model/step.js';
import { after } from '../../machines/model/system.js';

export interface ProtocolRun {
  property: ProtocolProperty;
  /** Each with the cluster after it. */
  steps: { action: Action; cluster: Cluster }[];
}

export interface ProtocolResult {
  states: number;
  isComplete: boolean;
  /** The shortest run that breaks a property. The search stops at it. */
  run?: ProtocolRun;
}

interface State {
  cluster: Cluster;
  mishaps: number;
}

/** What is kept of a state once it has been expanded. */
interface Vertex {
  parent: number;
  /** Which of the parent's successors it is. */
  choice: number;
  /** Where the cluster's own steps lead, and a number for each of those steps. */
  next: number[];
  actions: number[];
  /** A liveness property that would be broken if the cluster stayed here. */
  unmet?: ProtocolProperty;
}

function successorsOf(conditions: Conditions, { cluster, mishaps }: State) {
  const situation = situationUnder(conditions, cluster);
  const choices = choicesOf(conditions, situation, mishaps);
  return (['own', 'user', 'mishaps'] as const).flatMap((kind) =>
    choices[kind].map((action) => ({
      action,
      isOwn: kind === 'own',
      cluster: after(situation, action.apply),
      mishaps: mishaps + Number(kind === 'mishaps'),
    })),
  );
}

/** History, which no step of the protocol and none of its properties reads. */
const HISTORY = new Set(['hasRun', 'isDetaching', 'detachedWhileStaged']);

/** The values alone, which is several times shorter than JSON. Every field is always there. */
export function flatten(record: object): string {
  let text = '';
  for (const field in record) {
    const value: unknown = record[field as keyof object];
    if (typeof value === 'object' && value) text += flatten(value);
    else if (!HISTORY.has(field)) text += value === false ? ',' : `${value},`;
  }
  return `${text};`;
}

/** A set of states that the cluster can stay in for ever, though it takes every step that stays possible. */
function isFair(component: number[], vertices: Vertex[]): boolean {
  const members = new Set(component);
  const own = component.map((id) => vertices[id] as Vertex);
  const isTakenInside = (action: number): boolean =>
    own.some(({ actions, next }) => members.has(next[actions.indexOf(action)] ?? -1));
  const lasting = own[0]?.actions.filter((action) =>
    own.every(({ actions }) => actions.includes(action)),
  );
  return lasting?.every(isTakenInside) ?? false;
}

export function searchProtocol(
  conditions: Conditions,
  properties: readonly ProtocolProperty[],
  maxStates: number,
): ProtocolResult {
  const brokenIn = (cluster: Cluster, among: object): ProtocolProperty | undefined =>
    properties.find((name) => name in among && !PROTOCOL_PROPERTIES[name].holds(cluster));
  const first: State = { cluster: boundCluster(), mishaps: 0 };
  const vertices: Vertex[] = [];
  const waiting: (State | undefined)[] = [];
  const [ids, actionIds] = [new Map<string, number>(), new Map<string, number>()];

  function add({ cluster, mishaps }: State, parent: number, choice: number): number {
    const key = hash(
      'sha1',
      `${mishaps}${isTooSoon(conditions, cluster)}${flatten(cluster)}`,
      'base64',
    );
    const known = ids.get(key);
    if (known !== undefined) return known;
    ids.set(key, vertices.length);
    waiting.push({ cluster, mishaps });
    return (
      vertices.push({ parent, choice, next: [], actions: [], unmet: brokenIn(cluster, LIVENESS) }) -
      1
    );
  }

  function foundAt(id: number, property: ProtocolProperty): ProtocolResult {
    const choices: number[] = [];
    for (let at = vertices[id]; at && at.parent >= 0; at = vertices[at.parent])
      choices.unshift(at.choice);
    let state = first;
    const steps = choices.flatMap((choice) => {
      const step = successorsOf(conditions, state)[choice];
      state = step ?? state;
      return step ?? [];
    });
    return { states: vertices.length, isComplete: true, run: { property, steps } };
  }

  add(first, -1, 0);
  for (const [id, vertex] of vertices.entries()) {
    const state = waiting[id] as State;
    waiting[id] = undefined;
    const unsafe = brokenIn(state.cluster, SAFETY);
    if (unsafe) return foundAt(id, unsafe);
    if (vertices.length > maxStates) return { states: maxStates, isComplete: false };
    for (const [choice, successor] of successorsOf(conditions, state).entries()) {
      const next = add(successor, id, choice);
      if (!successor.isOwn) continue;
      const name = `${successor.action.component} ${successor.action.story}`;
      if (!actionIds.has(name)) actionIds.set(name, actionIds.size);
      vertex.next.push(next);
      vertex.actions.push(actionIds.get(name) ?? 0);
    }
    if (vertex.unmet && vertex.next.length === 0) return foundAt(id, vertex.unmet);
  }
  // No state at rest breaks a property, which leaves the cycles.
  for (const component of scc(vertices.map(({ next }) => next)).components) {
    const id = component.toSorted((a, b) => a - b).find((each) => vertices[each]?.unmet);
    const unmet = id === undefined ? undefined : vertices[id]?.unmet;
    if (id !== undefined && unmet && isFair(component, vertices)) return foundAt(id, unmet);
  }
  return { states: vertices.length, isComplete: true };
}
