import { describe, expect, test } from '@jest/globals';
import { initialTransition, transition } from 'xstate';
import { getShortestPaths, getStateNodes, toDirectedGraph } from 'xstate/graph';
import {
  attachmentMachine,
  mountMachine,
  snapshotMachine,
  volumeMachine,
} from '../../services/library/index.js';
import { Fleet } from '../../services/monitor/index.js';
import { config, factsOf, RECORDINGS, recording } from '../monitor/support.js';
import { MEANINGS } from './meanings.js';
import { nameOf, stories, watch } from './watched.js';

const MACHINES = [volumeMachine, attachmentMachine, mountMachine, snapshotMachine];

const recordings = RECORDINGS.map((name) =>
  watch((observers) => {
    const fleet = new Fleet(config, undefined, observers);
    for (const fact of factsOf(recording(name))) fleet.apply(fact);
  }),
);
const runs = [...stories, ...recordings];

test("a transition's name is true when it is taken", () => {
  expect(runs.flatMap(({ untrue }) => untrue)).toEqual([]);
});

const edgesOf = (node) => [...node.edges, ...node.children.flatMap(edgesOf)];

describe.each(MACHINES)('the $id chart', (machine) => {
  const states = getStateNodes(machine);
  const transitions = [
    ...edgesOf(toDirectedGraph(machine)).map((edge) => edge.transition),
    ...states.flatMap(({ always = [] }) => always),
  ].filter(({ target }) => target);

  test('has no transition that no story or recording takes', () => {
    const taken = new Set(runs.flatMap((run) => run.taken.map(nameOf)));
    expect(transitions.length).toBeGreaterThan(10);
    expect([...new Set(transitions.map(nameOf))].filter((name) => !taken.has(name))).toEqual([]);
  });

  test('has a stated meaning for each guard of a precedence', () => {
    const ordered = transitions.filter(({ eventType }) => eventType === 'cluster.*');
    expect(ordered.map(({ guard }) => guard).filter((name) => !MEANINGS[name])).toEqual([]);
  });

  // One event for each state that a run was in. From here on they come in any order, as after a relist.
  const events = [
    ...new Map(
      runs
        .flatMap((run) => run.events)
        .filter(({ chart, event }) => chart === machine.id && 'now' in event)
        .filter(({ event }) => event.type !== 'cluster.inputEnded')
        .map(({ state, event }) => [JSON.stringify(state), { ...event, isHistory: true }]),
    ).values(),
  ];
  const timeouts = states.flatMap(({ after }) =>
    after.slice(0, 1).map(({ eventType: type }) => ({ type })),
  );
  const timeoutsIn = (state) => timeouts.filter((event) => state.can(event));
  const paths = getShortestPaths(machine, {
    events: (state) => [...events, ...timeoutsIn(state)],
    // Two states are alike if their timeouts would end alike too.
    serializeState: (state) =>
      JSON.stringify(
        [state, ...timeoutsIn(state).map((event) => transition(machine, state, event)[0])].map(
          ({ value }) => value,
        ),
      ),
    serializeEvent: (event) => `${event.type} ${events.indexOf(event)}`,
  });

  test('has a path to each of its states', () => {
    const isReached = ({ path }) => paths.some(({ state }) => state.matches(path.join('.')));
    expect(states.filter((state) => !isReached(state)).map(({ id }) => id)).toEqual([]);
  });

  test('comes to rest after any event in any state, so that a repeat changes nothing', () => {
    for (const { state } of [{ state: initialTransition(machine)[0] }, ...paths]) {
      for (const event of events) {
        const [once] = transition(machine, state, event);
        const [twice] = transition(machine, once, event);
        expect(twice.value).toEqual(once.value);
      }
    }
  });
});
