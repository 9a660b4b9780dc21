// `serve` against merely consuming the same topic.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { withBroker } from '../broker.js';
import { fleetStream, watchStream } from '../inputs/watch.js';
import { benchFile, grouped, medians, runForJson, seconds } from '../measure.js';
import { withSite } from '../site.js';
import { assertFindings } from '../truth.js';

/** The topic is filled first, so that no producer sets the pace. Gzipped, it fits the mock's 5 MiB. */
function againstConsuming(options, { path, records, faults }, { what, atLeast }) {
  return withBroker(async (broker) => {
    const topic = await broker.newTopic();
    await broker.produce(topic, readFileSync(path));
    const { rate, baselineMs, serveMs } = await medians(options.runs, async () => {
      const args = [benchFile('probes/consume.js'), broker.address, topic, records];
      const baseline = await runForJson(args);
      assert.equal(baseline.records, records, 'the broker dropped records');
      const serveMs = await withSite(options, broker, {}, async ({ serve }) => {
        const served = serve(topic);
        const doneAt = await served.committed(records - 1);
        assertFindings(await served.findingsAfter(records), faults);
        return doneAt - served.joinedAt;
      });
      return { rate: baseline.ms / serveMs, baselineMs: baseline.ms, serveMs };
    });
    return {
      work: `serve, ${grouped(records)} records, ${what}`,
      figure: rate,
      unit: "of the baseline's rate",
      atLeast,
      detail: `${seconds(serveMs)}; kafkajs + JSON.parse ${seconds(baselineMs)}`,
    };
  });
}

export async function* serve(options) {
  const input = watchStream(options.scaled(4000));
  yield againstConsuming(options, input, { what: 'all about volumes', atLeast: 0.3 });
}

export async function* serveFleet(options) {
  const input = fleetStream(options.scaled(400));
  yield againstConsuming(options, input, { what: "fleet's mix" });
}
