// The model's states and steps, with no time. They are worked out on demand, and once.
import { BOTH, type Cluster } from '../../../machines/model/cluster.js';
import { FAULTS, type FaultName } from '../../../machines/model/faults.js';
import type { FixName } from '../../../machines/model/fixes.js';
import { crashes, lookAlikes } from '../../../machines/model/mishaps.js';
import { type ApiObjects, objectsOf } from '../../../machines/model/objects.js';
import { type Action, all, type Situation } from '../../../machines/model/step.js';
import { after, complaints, systemSteps } from '../../../machines/model/system.js';
import { laterPodSteps, podSteps, userSteps } from '../../../machines/model/user.js';
import { flatten } from '../protocol-search.js';
import { type Change, changesOf } from './changes.js';
import { restartOf, sayingOf } from './events.js';
import type { Trace } from './reduce.js';
import { limitMs } from './timing.js';

/** A step that the cluster must take, once it has been possible for `limitMs`. */
export interface Duty {
  name: string;
  limitMs: number;
  step: Action;
}

export interface State {
  id: number;
  situation: Situation;
  objects: ApiObjects;
  duties: Duty[];
  edges?: Edge[];
  /** What a retry would say. */
  complaints?: string[];
}

export interface Edge {
  step: Action;
  /** Its place among the duties, if it is one. */
  duty?: number;
  changes: Change[];
  sayings: string[];
  next: State;
}

const nameOf = ({ component, story }: Action): string => `${component} ${story}`;

/** A recorded user is not held to the few things that a profile lets one do. */
function* recordedUserSteps(situation: Situation): Iterable<Action> {
  const profile = { ...situation.profile, grows: true, offline: true, stateful: false };
  const free = { ...situation, profile };
  for (const steps of [userSteps(free), podSteps(free), laterPodSteps(free)])
    for (const step of steps) yield { ...step, component: 'user' };
}

export class Graph {
  private readonly states = new Map<string, State>();
  private readonly switches = new Map<string, Edge | undefined>();
  private readonly texts: Set<string>;

  constructor(
    private readonly trace: Trace,
    private readonly lacks: readonly FixName[],
    private readonly holds: (cluster: Cluster) => boolean,
  ) {
    this.texts = new Set([...trace.watches.values()].flat().map(({ text }) => text));
  }

  stateOf(cluster: Cluster, fault?: FaultName): State {
    // Of what `flatten` leaves out, a watcher can see whether a pod has run.
    const key = `${fault} ${cluster.pods[0].hasRun} ${cluster.pods[1].hasRun} ${flatten(cluster)}`;
    let state = this.states.get(key);
    if (!state) {
      const situation = this.situationOf(cluster, fault);
      const duties = systemSteps(situation).map((step) => ({
        name: nameOf(step),
        limitMs: limitMs(step, this.trace.graceMs),
        step,
      }));
      state = { id: this.states.size, situation, objects: objectsOf(situation), duties };
      this.states.set(key, state);
    }
    return state;
  }

  edgesOf(state: State): Edge[] {
    const { situation, duties } = state;
    if (state.edges) return state.edges;
    const worsen = situation.fault && FAULTS[situation.fault].worsen;
    const optional: Action[] = [
      ...recordedUserSteps(situation),
      ...lookAlikes(situation),
      ...crashes(situation),
      ...(worsen ? [{ component: 'fault', story: 'gets worse', apply: worsen }] : []),
    ];
    state.edges = [...duties.map(({ step }) => step), ...optional].flatMap((step, place) => {
      const edge = this.edgeOf(state, step, situation.fault);
      return edge ? { ...edge, duty: place < duties.length ? place : undefined } : [];
    });
    return state.edges;
  }

  complaintsOf(state: State): string[] {
    state.complaints ??= complaints(state.situation).map(sayingOf);
    return state.complaints;
  }

  /** The fault strikes, or is lifted if it is in force. */
  switchOf(state: State, fault: FaultName): Edge | undefined {
    const key = `${state.id} ${fault}`;
    if (this.switches.has(key)) return this.switches.get(key);
    const { story, canBegin, begin, lift } = FAULTS[fault];
    const { cluster, fault: active } = state.situation;
    const component = 'fault';
    let edge: Edge | undefined;
    if (active) edge = this.edgeOf(state, { component, story: 'is lifted', apply: all(lift) });
    else if (canBegin?.(cluster) ?? true)
      edge = this.edgeOf(state, { component, story, apply: all(begin) }, fault);
    this.switches.set(key, edge);
    return edge;
  }

  private situationOf(cluster: Cluster, fault: FaultName | undefined): Situation {
    const lacks = [...this.lacks, ...((fault && FAULTS[fault].lacks) ?? [])];
    return { cluster, profile: this.trace.profile, fault, lacks, logs: false };
  }

  /** Nothing, for a step that shows something which is nowhere in the recording. */
  private edgeOf(state: State, step: Action, fault?: FaultName): Edge | undefined {
    const { says = [] } = step;
    if (!says.every(this.trace.allows)) return undefined;
    const situation = this.situationOf(state.situation.cluster, fault);
    const cluster = after(situation, step.apply);
    if (!this.holds(cluster)) return undefined;
    const changes = changesBetween(state.objects, objectsOf({ ...situation, cluster }));
    if (!changes.every(({ text }) => this.texts.has(text))) return undefined;
    const restarted = BOTH.map(restartOf).filter((saying) => saying === nameOf(step));
    const sayings = [...says.map(sayingOf), ...restarted];
    return { step, changes, sayings, next: this.stateOf(cluster, fault) };
  }
}

/** Most steps leave most objects alone, and this is far cheaper than to word both. */
function isSame(a: object | undefined, b: object | undefined): boolean {
  if (!a || !b) return false;
  for (const field in a) if (a[field as keyof object] !== b[field as keyof object]) return false;
  return true;
}

const changesBetween = (before: ApiObjects, next: ApiObjects): Change[] =>
  Object.keys({ ...before, ...next }).flatMap((key) =>
    isSame(before[key], next[key]) ? [] : changesOf(key, before[key], next[key]),
  );
