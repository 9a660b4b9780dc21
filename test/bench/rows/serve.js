// `serve` against merely consuming the same topic.
import assert from 'node:assert/strict';
import { createReadStream, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { withBroker } from '../broker.js';
import { HEARTBEAT_MS, heartbeat, timeOf } from '../inputs/copies.js';
import { fleetStream, watchStream } from '../inputs/watch.js';
import { benchFile, grouped, medians, runForJson, seconds } from '../measure.js';
import { withSite } from '../site.js';
import { assertFindings } from '../truth.js';

/** The topic is filled first, so that no producer sets the pace. */
function againstConsuming(options, { path, lines, records, faults }, { what, atLeast }) {
  return withBroker(async (broker) => {
    const topic = await broker.newTopic();
    await broker.produce(topic, lines ?? readFileSync(path));
    const { rate, baselineMs, serveMs } = await medians(options.runs, async () => {
      const args = [benchFile('probes/consume.js'), broker.address, topic, records];
      const baseline = await runForJson(args);
      assert.equal(baseline.records, records, 'the broker dropped records');
      const serveMs = await withSite(options, broker, {}, async ({ serve }) => {
        const served = serve(topic);
        const doneAt = await served.committed(records - 1);
        const findings = await served.findingsAfter(records);
        if (faults) assertFindings(findings, faults);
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

/** A stream's first records, with the heartbeats by which a collector has them reconciled. */
async function openingOf(path, count) {
  const lines = [];
  let beatAt;
  for await (const line of createInterface(createReadStream(path))) {
    const at = timeOf(JSON.parse(line));
    for (beatAt ??= at; beatAt <= at; beatAt += HEARTBEAT_MS) lines.push(heartbeat(beatAt));
    if (lines.push(line) >= count) break;
  }
  lines.push(heartbeat(beatAt));
  return { lines: `${lines.join('\n')}\n`, records: lines.length };
}

export async function* serve(options) {
  const input = watchStream(options.scaled(4000));
  yield againstConsuming(options, input, { what: 'all about volumes', atLeast: 0.2 });
  if (options.watchFile === undefined) return;
  const given = await openingOf(options.watchFile, options.scaled(100_000));
  yield againstConsuming(options, given, { what: 'given watch stream', atLeast: 0.4 });
}

export async function* serveFleet(options) {
  const input = fleetStream(options.scaled(400));
  yield againstConsuming(options, input, { what: "fleet's mix" });
}
