// The whole monitor, against one plain XState actor for each chart instance.
import assert from 'node:assert/strict';
import { watchStream } from '../inputs/watch.js';
import { benchFile, grouped, medians, runForJson } from '../measure.js';

export async function* monitor({ runs, scaled }) {
  const { path } = watchStream(scaled(1000));
  const { speed, facts, monitorMs, actorsMs } = await medians(runs, async () => {
    const result = await runForJson([benchFile('probes/monitor.js'), path]);
    assert(result.facts > 0);
    return { ...result, speed: result.actorsMs / result.monitorMs };
  });
  const perFact = (ms) => `${((ms * 1000) / facts).toFixed(1)} µs`;
  yield {
    work: `the monitor alone, ${grouped(facts)} facts`,
    figure: speed,
    unit: 'times as fast',
    atLeast: 1.5,
    detail: `${perFact(monitorMs)} a fact; actors ${perFact(actorsMs)}`,
  };
}
