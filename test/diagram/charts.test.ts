import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { createMachine } from 'xstate';
import { VOLUME_RULES } from '../../schemas/rules.js';
import { chartsPage, mermaidOf } from '../../services/inspector/diagram/charts-page.js';
import { chartGraphs, descendantsOf, graphOf } from '../../services/inspector/diagram/graph.js';

test('docs/charts.md is up to date (`npm run docs` rewrites it)', () => {
  expect(readFileSync(new URL('../../docs/charts.md', import.meta.url), 'utf8')).toBe(chartsPage());
});

test('the graphs are plain data, and have a state for every rule', () => {
  const graphs = chartGraphs();
  expect(JSON.parse(JSON.stringify(graphs))).toEqual(graphs);
  const states = graphs.flatMap(({ regions }) => regions.flatMap(descendantsOf));
  expect(new Set(states.flatMap(({ rule }) => rule ?? []))).toEqual(new Set(VOLUME_RULES));
});

test('a diagram shows nesting, guards, delays and verdicts', () => {
  const busy = {
    initial: 'trying',
    states: {
      trying: { after: { patience: 'stuck' } },
      stuck: { meta: { rule: 'mount-stalled' } },
    },
  };
  const work = {
    initial: 'idle',
    always: { guard: 'reset', target: '.idle' },
    states: { idle: { always: { guard: 'wanted', target: 'busy' } }, busy },
  };
  const graph = graphOf(createMachine({ id: 'toy', type: 'parallel', states: { work } }));
  expect(mermaidOf(graph, graph.regions[0])).toBe(`stateDiagram-v2
  state "idle" as work_idle
  state "busy" as work_busy
  state work_busy {
    state "trying" as work_busy_trying
    state "stuck (mount-stalled)" as work_busy_stuck
    [*] --> work_busy_trying
  }
  [*] --> work_idle
  state "first guard that holds" as work
  work --> work_idle: 1
  work_idle --> work_busy: wanted
  work_busy_trying --> work_busy_stuck: after patience
  classDef finding stroke:#d1242f,stroke-width:3px
  class work_busy_stuck finding`);
});

test('the precedence is numbered in the order of the machine, with its stays', () => {
  const page = chartsPage();
  expect(page).toContain(`| 7 | \`mountIsProven\` | \`mounted\` |
| 8 | It is in \`mounting.stalled\` | It stays |
| 9 | It is in \`mounting.notAttached\` | It stays |
| 10 | \`podHasNoNode\` | \`unscheduled\` |`);
  expect(page).toContain('lifecycle --> lifecycle_done: 2, 3, 6\n');
});
