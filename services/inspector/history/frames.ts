// Spells a moment out as the frame that the inspector shows.
import type { Fact } from '../../../schemas/fact.js';
import {
  chartNameSchema,
  type Frame,
  type Instance,
  type Transition,
  type VolumeSummary,
} from '../../../schemas/inspector.js';
import { statesOf } from '../../monitor/census.js';
import { timeText } from '../../monitor/findings.js';
import { chartGraphs } from '../diagram/graph.js';
import { loggedFactOf } from './logged-fact.js';
import type { Moment } from './moments.js';

const TRANSITIONS = new Map<string, Transition>(
  chartGraphs()
    .flatMap(({ transitions }) => transitions)
    .map((each) => [`${each.from} ${each.delay ?? each.guard}`, each]),
);

const regionOf = (state: string): string | undefined => state.split('.', 1)[0];

function instanceOf(pictured: Moment['instances'][number]): Instance {
  const { key, node, pod, states = [], taken = [], timeouts = [], findings = [] } = pictured;
  const chart = chartNameSchema.parse(key.split(':', 1)[0]);
  return {
    key,
    chart,
    node: node ?? null,
    pod: pod ?? null,
    states: statesOf(chart, {}).map(
      (initial) =>
        `${chart}.${states.find((state) => regionOf(state) === regionOf(initial)) ?? initial}`,
    ),
    taken: taken.flatMap((name) => TRANSITIONS.get(name) ?? []),
    timeouts: timeouts.map(({ event, since, deadline, isRunning }) => {
      const [, , delay = '', ...state] = event.split('.');
      return {
        state: state.join('.'),
        delay,
        since: timeText(since),
        deadline: deadline === null ? null : timeText(deadline),
        isRunning,
      };
    }),
    findings,
  };
}

/** A fact that is past its retention counts as omitted. */
export function frameOf(
  moment: Moment,
  factsByOffset: ReadonlyMap<number, Fact>,
  volume: VolumeSummary,
): Frame {
  const facts = moment.offsets.flatMap((offset) => {
    const fact = factsByOffset.get(offset);
    return fact ? loggedFactOf(offset, fact, volume) : [];
  });
  return {
    at: timeText(moment.at),
    facts,
    omittedFacts: moment.omittedFacts + moment.offsets.length - facts.length,
    instances: moment.instances.map(instanceOf),
    omittedInstances: moment.omittedInstances,
  };
}
