// Breadth-first search of the model times the production monitor.
import { createHash } from 'node:crypto';
import type { AnyTransitionDefinition } from 'xstate';
import { objectsOf } from '../../machines/model/objects.js';
import {
  type Memory,
  type Reaction,
  remember,
  type Violation,
  violationIn,
} from '../../machines/model/properties.js';
import {
  firstWorld,
  type Move,
  movesOf,
  type Scenario,
  situationOf,
  type World,
} from '../../machines/model/world.js';
import type { Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { Feed, type Input } from './feed.js';
import { Observer, type Rows } from './observer.js';
import { type Precision, precisionOf, stateKey } from './state-key.js';

export const START_AT = Date.UTC(2026, 0, 1);

export function inputOf(
  scenario: Scenario,
  world: World,
  { next, says, passMs, retries }: Move,
): Input {
  const objects = objectsOf(situationOf(scenario, next));
  return { objects, says, passMs, retries, wasHeld: world.held, held: next.held };
}

export function firstFeed({ profile, graceMs, delivery }: Scenario): Feed {
  return new Feed({ profile, graceMs, serial: 1 }, delivery, START_AT);
}

interface Observed {
  id: number;
  feed: Feed;
  rows: Rows;
  steps: Map<string, Outcome>;
}

interface Outcome {
  next: Observed;
  reaction: Reaction;
  taken: AnyTransitionDefinition[];
}

/** A lagging watch has held nothing back yet, so the move is seen as if none lagged. */
function isLagIdle(feed: Feed, input: Input): boolean {
  if (input.held === undefined || input.held === 'all' || feed.backlog.length > 0) return false;
  const next = feed.copy();
  next.step(input);
  return next.backlog.length === 0;
}

/**
 * The observer's states for one profile and delivery, and its steps between them. Scenarios that
 * differ only in their fault share most of these, so each is computed once.
 */
export class ObserverGraph {
  readonly first: Observed;
  private readonly states = new Map<string, Observed>();
  private readonly precision: Precision;
  private taken: AnyTransitionDefinition[] = [];

  constructor(
    scenario: Scenario,
    private readonly config: MonitorConfig,
    private readonly runners: Runners,
  ) {
    this.precision = precisionOf(scenario);
    const observer = new Observer(firstFeed(scenario), config, this.runners, undefined, this.taken);
    observer.take(observer.feed.start(objectsOf(situationOf(scenario, firstWorld()))));
    this.first = this.intern(observer, false);
  }

  private intern(observer: Observer, isDown: boolean): Observed {
    const key = createHash('sha1')
      .update(stateKey(observer, this.precision, isDown))
      .digest('base64');
    let state = this.states.get(key);
    if (!state) {
      state = {
        id: this.states.size,
        feed: observer.feed,
        rows: observer.rows(),
        steps: new Map(),
      };
      this.states.set(key, state);
    }
    return state;
  }

  step(from: Observed, input: Input, label: string): Outcome {
    let outcome = from.steps.get(label);
    if (!outcome && isLagIdle(from.feed, input)) {
      const plain = { ...input, wasHeld: undefined, held: undefined };
      return this.step(from, plain, JSON.stringify(plain));
    }
    if (!outcome) {
      this.taken = [];
      const observer = new Observer(
        from.feed.copy(),
        this.config,
        this.runners,
        from.rows,
        this.taken,
      );
      const reaction = observer.react(input);
      outcome = { next: this.intern(observer, input.held === 'all'), reaction, taken: this.taken };
      from.steps.set(label, outcome);
    }
    return outcome;
  }
}

interface Place {
  id: number;
  world: World;
  edges?: { move: Move; input: Input; label: string; to: Place }[];
}

interface Visit {
  place: Place;
  observed: Observed;
  memory: Memory;
  parent?: Visit;
  move?: Move;
}

export interface Exploration {
  states: number;
  transitions: number;
  /** False when the search stopped at `maxStates`. */
  isComplete: boolean;
  taken: Set<AnyTransitionDefinition>;
  /** The shortest run that breaks a property. */
  counterexample?: { violation: Violation; moves: Move[] };
}

function pathTo(visit: Visit, last: Move): Move[] {
  const moves = [last];
  for (let at: Visit | undefined = visit; at?.move; at = at.parent) moves.unshift(at.move);
  return moves;
}

export function explore(scenario: Scenario, graph: ObserverGraph, maxStates: number): Exploration {
  const places = new Map<string, Place>();
  const placeOf = (world: World): Place => {
    const key = JSON.stringify(world);
    const place = places.get(key) ?? { id: places.size, world };
    places.set(key, place);
    return place;
  };
  const queue: Visit[] = [
    { place: placeOf(firstWorld()), observed: graph.first, memory: { raised: [], recent: [] } },
  ];
  const seen = new Set<string>();
  const result: Exploration = { states: 0, transitions: 0, isComplete: true, taken: new Set() };
  for (const visit of queue) {
    if (++result.states > maxStates) return { ...result, states: maxStates, isComplete: false };
    const { place, observed } = visit;
    const { world } = place;
    place.edges ??= movesOf(scenario, world).map((move) => {
      const input = inputOf(scenario, world, move);
      return { move, input, label: JSON.stringify(input), to: placeOf(move.next) };
    });
    for (const { move, input, label, to } of place.edges) {
      // A watch that lagged with nothing to deliver is no different from one that did not.
      if (move.is === 'release' && world.held !== 'all' && observed.feed.backlog.length === 0)
        continue;
      result.transitions++;
      const { next, reaction, taken } = graph.step(observed, input, label);
      for (const transition of taken) result.taken.add(transition);
      const transition = { scenario, world, move, reaction, memory: visit.memory };
      const violation = violationIn(transition);
      if (violation)
        return { ...result, counterexample: { violation, moves: pathTo(visit, move) } };
      const memory = remember(transition);
      const key = `${to.id} ${next.id} ${memory.raised} ${memory.recent}`;
      if (seen.has(key)) continue;
      seen.add(key);
      queue.push({ place: to, observed: next, memory, parent: visit, move });
    }
  }
  return result;
}
