// The exported machines, run by XState alone, against the monitor's own runner.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createActor, SimulatedClock } from 'xstate';
import { readInputs } from '../../services/ingest/files.js';
import {
  attachmentMachine,
  createMonitor,
  ingestRecord,
  mountMachine,
  simulate,
  snapshotMachine,
  volumeMachine,
} from '../../services/library/index.js';
import { ROOT, recordingNames, recordingPath } from '../pipeline/program.js';

const MACHINES = {
  volume: volumeMachine,
  attachment: attachmentMachine,
  mount: mountMachine,
  snapshot: snapshotMachine,
};

/** Gives every state that an actor was in. Fails where one differs from the monitor's. */
function runBeside(facts, machines = MACHINES) {
  const instances = new Map();
  const states = new Set<string>();
  const start = (chart) => {
    const clock = new SimulatedClock();
    return { clock, actor: createActor(machines[chart], { clock }).start() };
  };
  const monitor = createMonitor(
    {},
    {
      onEvent({ id, chart, event, state }) {
        if (!instances.has(id)) instances.set(id, start(chart));
        const { actor, clock } = instances.get(id);
        if (!('now' in event)) return actor.send(event);
        const before = actor.getSnapshot().value;
        clock.set(event.now);
        // A timer that fires here is one that the monitor slept through.
        expect(actor.getSnapshot().value).toEqual(before);
        actor.send(event);
        clock.increment(1000);
        const { value, context } = actor.getSnapshot();
        expect(value).toEqual(state);
        expect(context.detach).toEqual(event.subject.detach);
        states.add(JSON.stringify(value));
      },
      onEnd: (id) => expect(instances.delete(id)).toBe(true),
    },
  );
  for (const fact of facts) monitor.apply(fact);
  if (facts.at(-1).kind !== 'InputEnd') monitor.end();
  return [...states].join();
}

async function factsIn(path) {
  const facts = [];
  const { batches } = readInputs([path], { cluster: 'default', onUnreadable() {} });
  for await (const batch of batches) facts.push(...batch);
  return facts;
}

const foldersIn = (name) =>
  readdirSync(join(ROOT, 'test/fixtures', name))
    .filter((each) => !each.endsWith('.md'))
    .map((each) => join(ROOT, 'test/fixtures', name, each));

test.each(recordingNames())('the recording %s', async (name) => {
  expect(runBeside(await factsIn(recordingPath(name)))).toContain('lifecycle');
});

test.each(['captures', 'reports'])('the logs and snapshots among the %s', async (name) => {
  const states = [];
  for (const folder of foldersIn(name)) states.push(runBeside(await factsIn(folder)));
  expect(states.join()).toContain('"stalled"');
});

test('a simulated cluster with many faults', () => {
  const { records } = simulate({ seed: 12, volumes: 60, faultShare: 0.8 });
  const states = runBeside(
    [...records].flatMap((record) => ingestRecord(JSON.stringify(record), { source: 'w' }).facts),
  );
  for (const verdict of ['stalled', 'lost', 'broken', 'phantom', 'notAttached'])
    expect(states).toContain(`"${verdict}"`);
});

test("a program's own `raise` and `resolve` actions are told of each finding", async () => {
  const told = [];
  const tell =
    (what) =>
    (_args, { rule }) =>
      told.push(`${what} ${rule}`);
  const actions = { raise: tell('raised'), resolve: tell('resolved') };
  const machines = { ...MACHINES, attachment: attachmentMachine.provide({ actions }) };
  runBeside(await factsIn(recordingPath('attach-error-recovers')), machines);
  expect(told).toEqual(['raised attach-stalled', 'resolved attach-stalled']);
});

test('an overdue wait that no source vouches for is uncertain, and not stalled', async () => {
  const facts = await factsIn(recordingPath('provision-fails'));
  const claimAt = facts.findIndex(({ kind }) => kind === 'PersistentVolumeClaim');
  const { v, cluster, source, at } = facts[claimAt];
  const states = runBeside([
    ...facts.slice(0, claimAt + 1),
    { v, cluster, source, at, kind: 'SourceEnd' },
    { v, cluster, source: 'other', at: at + 3_600_000, kind: 'Heartbeat', watches: [] },
  ]);
  expect(states).toContain('"evidence":"uncertain"');
  expect(states).not.toContain('stalled');
});
