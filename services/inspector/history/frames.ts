// Spells a moment out as the frame that the inspector shows.

import { RUNNERS } from '../../../machines/runtime/runner.js';
import type { Fact } from '../../../schemas/fact.js';
import {
  chartNameSchema,
  type Frame,
  type Instance,
  type Transition,
  type VolumeSummary,
} from '../../../schemas/inspector.js';
import { timeText } from '../../monitor/index.js';
import { chartGraphs } from '../diagram/graph.js';
import { loggedFactOf } from './logged-fact.js';
import type { Moment } from './moments.js';
import { RETIRED_TRANSITIONS } from './retired-transitions.js';

/** By the name that the history keeps. A wait that the end of the input cut short has its own. */
const TRANSITIONS = new Map<string, Transition>(
  [...RETIRED_TRANSITIONS, ...chartGraphs().flatMap(({ transitions }) => transitions)]
    .flatMap((each) => (each.delay ? [each, { ...each, guard: 'suspectedAtEndOfInput' }] : each))
    .map((each) => [`${each.from} ${each.guard ?? each.delay}`, each]),
);

const DELAYS = new Map(
  chartNameSchema.options
    .flatMap((chart) => [...RUNNERS[chart].chart.delays])
    .map(([delay, { eventType, stateId }]) => [eventType, { state: stateId, delay }]),
);

const regionOf = (state: string): string | undefined => state.split('.', 1)[0];

function instanceOf(pictured: Moment['instances'][number]): Instance {
  const {
    key,
    node,
    pod,
    snapshot,
    states = [],
    taken = [],
    timeouts = [],
    findings = [],
  } = pictured;
  const chart = chartNameSchema.parse(key.split(':', 1)[0]);
  return {
    key,
    chart,
    node: node ?? null,
    pod: pod ?? null,
    snapshot,
    states: RUNNERS[chart]
      .stateOf({})
      .leaves.map(
        (initial) =>
          `${chart}.${states.find((state) => regionOf(state) === regionOf(initial)) ?? initial}`,
      ),
    taken: taken.flatMap((name) => TRANSITIONS.get(name) ?? []),
    timeouts: timeouts.flatMap(({ event, since, deadline, isRunning }) => {
      const delay = DELAYS.get(event);
      const times = {
        since: timeText(since),
        deadline: deadline === null ? null : timeText(deadline),
      };
      return delay ? { ...delay, ...times, isRunning } : [];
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
