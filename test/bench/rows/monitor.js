// The monitor's own engine against one live XState actor for each chart instance.
import assert from 'node:assert/strict';
import { watchStream } from '../inputs/watch.js';
import { benchFile, grouped, medians, runForJson } from '../measure.js';

export async function* monitor({ runs, scaled }) {
  const { path } = watchStream(scaled(1000));
  const { speed, facts, engineMs, actorsMs } = await medians(runs, async () => {
    const actors = await runForJson([benchFile('probes/monitor.js'), path, 'actors']);
    const engine = await runForJson([benchFile('probes/monitor.js'), path, 'engine']);
    assert(engine.facts > 0);
    assert.deepEqual({ ...engine, ms: 0 }, { ...actors, ms: 0 });
    const { facts } = engine;
    return { speed: actors.ms / engine.ms, facts, engineMs: engine.ms, actorsMs: actors.ms };
  });
  const perFact = (ms) => `${((ms * 1000) / facts).toFixed(1)} µs`;
  yield {
    work: `the monitor alone, ${grouped(facts)} facts`,
    figure: speed,
    unit: 'times as fast',
    atLeast: 1.5,
    detail: `${perFact(engineMs)} a fact; actors ${perFact(actorsMs)}`,
  };
}
