// `node monitor.js FILE` times the whole monitor on the facts of a file, and then plain XState
// actors on nothing but the events that it sent to its charts.
import assert from 'node:assert/strict';
import { createActor, SimulatedClock } from 'xstate';
import { monitorConfigSchema } from '../../../dist/schemas/config.js';
import { readInputs } from '../../../dist/services/ingest/files.js';
import {
  attachmentMachine,
  createMonitor,
  mountMachine,
  snapshotMachine,
  volumeMachine,
} from '../../../dist/services/library/index.js';
import { Fleet } from '../../../dist/services/monitor/index.js';

const facts = [];
const { batches } = readInputs([process.argv[2]], { cluster: 'c', onUnreadable: console.error });
for await (const batch of batches) facts.push(...batch);

const fleet = new Fleet(monitorConfigSchema.parse({}));
const startedAt = performance.now();
for (const fact of facts) fleet.apply(fact);
const monitorMs = performance.now() - startedAt;

const MACHINES = {
  volume: volumeMachine,
  attachment: attachmentMachine,
  mount: mountMachine,
  snapshot: snapshotMachine,
};
let actorsMs = 0;
const instances = new Map();
function onEvent({ id, chart, event, state }) {
  const sentAt = performance.now();
  if (!instances.has(id)) {
    const clock = new SimulatedClock();
    instances.set(id, { clock, actor: createActor(MACHINES[chart], { clock }).start() });
  }
  const { actor, clock } = instances.get(id);
  if ('now' in event) clock.set(event.now);
  actor.send(event);
  if ('now' in event) clock.increment(1000);
  actorsMs += performance.now() - sentAt;
  assert.deepEqual(actor.getSnapshot().value, state);
}
const monitor = createMonitor({}, { onEvent, onEnd: (id) => instances.delete(id) });
for (const fact of facts) monitor.apply(fact);
console.log(JSON.stringify({ facts: facts.length, monitorMs, actorsMs }));
