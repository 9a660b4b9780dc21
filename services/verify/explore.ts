// Exhaustive search of the model times the production monitor.
import type { AnyTransitionDefinition } from 'xstate';
import { objectsOf } from '../../machines/model/objects.js';
import { remember, type Violation, violationIn } from '../../machines/model/properties.js';
import { firstWorld, type Move, type Scenario, type World } from '../../machines/model/scenario.js';
import { type Memory, NO_MEMORY } from '../../machines/model/transition.js';
import { movesOf } from '../../machines/model/world.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { type Input, inputOf } from './feed.js';
import type { Observed, ObserverGraph } from './observer-graph.js';

/** A state of the model alone. */
interface Place {
  id: number;
  world: World;
  edges?: Edge[];
}

interface Edge {
  move: Move;
  to: Place;
  input: Input;
  label: string;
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
  raised: Set<VolumeRule>;
  /** In some run the fault took effect. */
  hasBitten: boolean;
  /** The shortest run that breaks a property. */
  counterexample?: { violation: Violation; moves: Move[] };
}

function pathTo(visit: Visit, last: Move): Move[] {
  const moves = [last];
  for (let at: Visit | undefined = visit; at?.move; at = at.parent) moves.unshift(at.move);
  return moves;
}

/** A lagging watch that has held nothing back is as if none lagged, so both share their states. */
function seenAs(input: Input, before: Input['objects']): Input {
  const { held, objects, says } = input;
  if (held === undefined || held === 'all' || (held === 'Event' && says?.length)) return input;
  const ofKind = (all: Input['objects']): string =>
    JSON.stringify(Object.values(all).filter(({ kind }) => kind === held));
  return ofKind(before) === ofKind(objects)
    ? { ...input, wasHeld: undefined, held: undefined }
    : input;
}

class Search {
  private readonly places = new Map<string, Place>();

  constructor(
    private readonly scenario: Scenario,
    private readonly graph: ObserverGraph,
    private readonly maxStates: number,
  ) {}

  private placeOf(world: World): Place {
    const key = JSON.stringify(world);
    const place = this.places.get(key) ?? { id: this.places.size, world };
    this.places.set(key, place);
    return place;
  }

  private edgesOf(place: Place): Edge[] {
    const { scenario } = this;
    place.edges ??= movesOf(scenario, place.world).map((move) => {
      const input = inputOf(scenario, place.world, move);
      return { move, input, label: JSON.stringify(input), to: this.placeOf(move.next) };
    });
    return place.edges;
  }

  private step({ place, observed }: Visit, from: Observed, { input, label }: Edge) {
    if (observed.hasBacklog || input.held === undefined) return this.graph.step(from, input, label);
    const { cluster } = place.world;
    const plain = seenAs(input, objectsOf({ cluster, profile: this.scenario.profile }));
    return this.graph.step(from, plain, plain === input ? label : JSON.stringify(plain));
  }

  run(order: 'depth-first' | 'breadth-first'): Exploration {
    const { scenario, graph, maxStates } = this;
    const first = { place: this.placeOf(firstWorld()), observed: graph.first, memory: NO_MEMORY };
    const waiting: Visit[] = [first];
    const seen = new Set<string>();
    const result: Exploration = {
      states: 0,
      transitions: 0,
      isComplete: true,
      taken: new Set(),
      raised: new Set(),
      hasBitten: false,
    };
    const takeNext = (): Visit | undefined =>
      order === 'depth-first' ? waiting.pop() : waiting.shift();
    for (let visit = takeNext(); visit; visit = takeNext()) {
      const { place, memory } = visit;
      const { world } = place;
      // A watch that lagged with nothing to deliver is no different from one that did not.
      const isIdleLag = world.held !== 'all' && !visit.observed.hasBacklog;
      const edges = this.edgesOf(place).filter(({ move }) => !(move.is === 'release' && isIdleLag));
      // Runs that meet are merged where they would next branch.
      const from = edges.length > 1 ? graph.canonical(visit.observed) : visit.observed;
      const key = `${place.id} ${from.id} ${memory.raised} ${memory.toldOfDetach}`;
      if (seen.has(key)) continue;
      seen.add(key);
      if (++result.states > maxStates) return { ...result, states: maxStates, isComplete: false };
      result.hasBitten ||= world.hasBitten;
      for (const edge of edges) {
        const { move, to } = edge;
        result.transitions++;
        const { next, reaction, taken } = this.step(visit, from, edge);
        for (const transition of taken) result.taken.add(transition);
        for (const { rule } of reaction.raised) result.raised.add(rule);
        const transition = { scenario, world, move, reaction, memory };
        const violation = violationIn(transition);
        if (violation)
          return { ...result, counterexample: { violation, moves: pathTo(visit, move) } };
        waiting.push({
          place: to,
          observed: next,
          memory: remember(transition),
          parent: visit,
          move,
        });
      }
    }
    return result;
  }
}

/** Depth first lets one monitor run on, and breadth first then finds the shortest counterexample. */
export function explore(scenario: Scenario, graph: ObserverGraph, maxStates: number): Exploration {
  const search = new Search(scenario, graph, maxStates);
  const result = search.run('depth-first');
  if (!result.counterexample) return result;
  return {
    ...result,
    counterexample: search.run('breadth-first').counterexample ?? result.counterexample,
  };
}
