import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { transformSync } from '@swc/core';
import { worstFirst } from '../../schemas/finding.js';
import { readInputs } from '../../services/ingest/files.js';
import * as library from '../../services/library/index.js';
import { reconcileInput } from '../../services/server/pipeline/finite-input.js';
import { libraryExamples } from '../cli/package.js';
import { SHIPPERS, valuesOf } from '../fixtures/shippers/samples.js';
import { ROOT, recordingNames, recordingPath } from '../pipeline/program.js';

const { createMonitor, ingestRecord, monitorConfigSchema, simulate } = library;

const linesOf = (name: string) => readFileSync(recordingPath(name), 'utf8').trim().split('\n');
const factsOf = (name: string) =>
  linesOf(name).flatMap((line) => ingestRecord(line, { source: name }).facts);

function findingsOf(records, source = 'test', monitor = createMonitor()) {
  const read = records.map((record, index) => ingestRecord(record, { source, line: index + 1 }));
  const changes = read.flatMap(({ facts }) => facts).flatMap((fact) => monitor.apply(fact));
  changes.push(...monitor.end(read.at(-1).at));
  const byId = new Map(changes.map(({ finding }) => [finding.id, finding]));
  return [...byId.values()].sort(worstFirst);
}

test('the exports are these, and the manual names each', () => {
  const names = Object.keys(library).sort();
  expect(names).toEqual([
    'attachmentMachine',
    'configSchema',
    'createMonitor',
    'factSchema',
    'findingSchema',
    'incidentSchema',
    'incidentsOf',
    'ingestRecord',
    'monitorConfigSchema',
    'mountMachine',
    'simulate',
    'snapshotMachine',
    'volumeMachine',
  ]);
  const manual = readFileSync(join(ROOT, 'docs/library.md'), 'utf8');
  for (const name of names) expect(manual).toContain(`\`${name}`);
  expect(Object.keys(createMonitor())).toEqual(['apply', 'end']);
  const machines = [library.volumeMachine, library.attachmentMachine, library.mountMachine];
  expect(machines.map(({ id }) => id)).toEqual(['volume', 'attachment', 'mount']);
});

test.each([
  [0, /^raised mount-stalled /],
  [
    1,
    /^node-a-\d+ cluster\.\w+ \{"controller":\{"attaching":"requested"\}.*"controller":"attached"/s,
  ],
])("the manual's example %i runs on the built package", (index, output) => {
  const { code } = transformSync(libraryExamples()[index], {
    jsc: { parser: { syntax: 'typescript' }, target: 'es2022' },
  });
  const args = ['--input-type=module', '-', 'examples/stage-fails.jsonl'];
  expect(
    execFileSync(process.execPath, args, { cwd: ROOT, input: code, encoding: 'utf8' }),
  ).toMatch(output);
});

test.each(recordingNames())('%s gives the findings of check', async (name) => {
  const path = recordingPath(name);
  const input = readInputs([path], { cluster: 'default', onUnreadable: () => {} });
  const { findings } = await reconcileInput(input, monitorConfigSchema.parse({}));
  expect(findingsOf(linesOf(name), path)).toEqual(findings);
});

test.each(SHIPPERS)('the monitor takes what ingestRecord makes of %s', (shipper) => {
  expect(findingsOf(valuesOf(shipper))).toContainEqual(
    expect.objectContaining({ rule: 'attached-elsewhere' }),
  );
});

test('a simulation has the defaults that the manual gives', () => {
  const faultsOf = (options?) => [...simulate(options).faults];
  expect(faultsOf()).toEqual(faultsOf({ volumes: 100, seed: 1, faultShare: 0.2 }));
  expect(faultsOf({ seed: 2 })).not.toEqual(faultsOf());
});

test('a simulated cluster gives the findings that its faults call for', () => {
  const { records, faults } = simulate({ volumes: 30, seed: 4, faultShare: 0.5 });
  const found = findingsOf([...records].map((record) => JSON.stringify(record)));
  const owed = [...faults].map(({ rule, claim }) => `${rule} ${claim}`);
  expect(owed.length).toBeGreaterThan(5);
  expect(found.map(({ rule, claim }) => `${rule} ${claim}`)).toEqual(expect.arrayContaining(owed));
});

test('the findings of a dead node make one incident, and anything else is refused', () => {
  const findings = findingsOf(linesOf('node-dies-force-detach'));
  expect(findings.length).toBeGreaterThan(1);
  expect(library.incidentsOf(findings)).toMatchObject([{ culprit: { kind: 'Node' } }]);
  expect(() => library.incidentsOf([{ rule: 'detach-stalled' }])).toThrow(/id/);
});

test('the end makes a failure suspected, or confirmed if the input lasted past its timeout', () => {
  const facts = factsOf('stage-fails');
  const endAfter = (extraMs: number) => {
    const monitor = createMonitor({ timeouts: { 'mount-stalled': '1h' } });
    expect(facts.flatMap((fact) => monitor.apply(fact))).toEqual([]);
    return monitor.end(facts.at(-1).at + extraMs).at(-1).finding.certainty;
  };
  expect([endAfter(0), endAfter(7_200_000)]).toEqual(['suspected', 'confirmed']);
});

test('a caller who changes facts or findings changes nothing in the monitor', () => {
  const wipe = (value) => {
    for (const [key, inner] of Object.entries(value)) {
      if (inner && typeof inner === 'object') wipe(inner);
      else value[key] = 'wiped';
    }
  };
  const run = (afterwards) => {
    const monitor = createMonitor();
    return factsOf('node-dies-force-detach').map((given) => {
      const fact = structuredClone(given);
      const changes = monitor.apply(fact);
      const seen = JSON.stringify(changes);
      afterwards([fact, changes]);
      return seen;
    });
  };
  const undisturbed = run(() => {});
  expect(undisturbed.join()).toContain('"change":"resolved"');
  expect(run(wipe)).toEqual(undisturbed);
});

test.each([
  [() => createMonitor({ timeouts: { 'mount-stalled': 90 } }), /config:.*duration.*mount-stalled/s],
  [() => createMonitor({ timeout: {} }), /config:.*"timeout"/s],
  [() => createMonitor().apply({ ...factsOf('stage-fails')[0], at: 'now' }), /fact:.*at at/s],
  [() => createMonitor({}, () => {}), /invalid listener/],
  [() => createMonitor().apply(null), /invalid fact/],
  [() => createMonitor().end(Number.NaN), /invalid end time/],
  [() => ingestRecord({ kind: 'Pod' }, { source: 'a' }), /JSON\.stringify/],
  [() => ingestRecord('{}', {}), /origin:.*source/s],
  [() => simulate({ volumes: 0, seed: 1, faultShare: 0 }), /options:.*volumes/s],
])('bad argument %# is a TypeError that says where', (call, message) => {
  expect(call).toThrow(TypeError);
  expect(call).toThrow(message);
});

test('an unreadable record is told, not thrown', () => {
  expect(ingestRecord('{"cut off', { source: 'a' })).toEqual({
    facts: [],
    unreadable: expect.stringContaining('not valid JSON'),
  });
});

test('an input ends once, and a live one never', () => {
  const [fact] = factsOf('stage-fails');
  const finite = createMonitor();
  expect(finite.end()).toEqual([]);
  expect(() => finite.apply(fact)).toThrow('has ended');
  expect(() => finite.end()).toThrow('has ended');
  const live = createMonitor();
  live.apply({ ...fact, receivedAt: fact.at });
  expect(() => live.end()).toThrow('has no end');
});

test('a time that a caller gives ends a day before those of a fact', () => {
  const lastAt = Date.UTC(9999, 11, 31);
  expect(createMonitor().end(lastAt)).toEqual([]);
  expect(() => createMonitor().end(lastAt + 1)).toThrow(/too big/i);
});
