import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { VOLUME_RULES } from '../../schemas/rules.js';
import { ingestRecord } from '../../services/ingest/record.js';
import { Fleet } from '../../services/monitor/index.js';
import { simulate } from '../../services/verify/simulator/simulate.js';
import { config, newest } from '../monitor/support.js';
import { scratch, volstate } from '../pipeline/program.js';

const ORIGIN = { source: 'simulation', cluster: 'default' };

const bytesOf = (values) => [...values].map((value) => `${JSON.stringify(value)}\n`).join('');
const timeOf = (record) =>
  record.observedAt ? Date.parse(record.observedAt) : record.__REALTIME_TIMESTAMP / 1000;

function isAbout(finding, { rule, volume, claim, subject }) {
  const isSameVolume =
    finding.claim === claim ||
    finding.volume.name === volume ||
    finding.pods.some((pod) => pod.split('/')[0] === claim.split('/')[0]);
  return (
    finding.rule === rule &&
    isSameVolume &&
    (subject === null || [...finding.pods, ...finding.nodes].includes(subject))
  );
}

describe('1,000 volumes with random faults, through ingest and the monitor', () => {
  const unread = [];
  let faults = [];
  let findings = [];
  // One finding follows a failure from pod to pod, so any of its versions may name the subject.
  let versions = [];

  beforeAll(() => {
    const simulation = simulate({ seed: 1, volumes: 1000, faultShare: 0.4 });
    const fleet = new Fleet(config);
    const changes = [];
    let end = {};
    for (const record of simulation.records) {
      const { facts, unreadable, at } = ingestRecord(JSON.stringify(record), ORIGIN);
      if (unreadable) unread.push(unreadable);
      for (const fact of facts) changes.push(...fleet.apply(fact));
      end = { v: 1, ...ORIGIN, at };
    }
    for (const kind of ['SourceEnd', 'InputEnd']) changes.push(...fleet.apply({ ...end, kind }));
    faults = [...simulation.faults];
    findings = newest(changes);
    versions = changes.filter(({ change }) => change !== 'evidence').map(({ finding }) => finding);
  });

  test('every record is read', () => expect([...new Set(unread)]).toEqual([]));

  test('every true fault is found', () => {
    const confirmed = versions.filter(({ certainty }) => certainty === 'confirmed');
    const missed = faults.filter(
      (fault) =>
        !confirmed.some((finding) => finding.rule === fault.rule && isAbout(finding, fault)),
    );
    expect(missed).toEqual([]);
  });

  test('nothing else is raised', () => {
    const isTrue = (finding) =>
      faults.some((fault) => finding.rule === fault.rule && isAbout(finding, fault));
    const trueIds = new Set(versions.filter(isTrue).map(({ id }) => id));
    const untrue = findings.filter(({ id }) => !trueIds.has(id));
    expect(untrue.map(({ rule, claim, summary }) => `${rule} ${claim}: ${summary}`)).toEqual([]);
  });

  test('every rule occurs, and some findings end while others stay', () => {
    expect(new Set(faults.map(({ rule }) => rule))).toEqual(new Set(VOLUME_RULES));
    expect(new Set(findings.map(({ status }) => status))).toEqual(new Set(['open', 'resolved']));
  });
});

describe('the stream', () => {
  const options = { seed: 7, volumes: 20, faultShare: 0.5 };

  test('is in time order, with each class and driver once and one heartbeat for all', () => {
    const records = [...simulate(options).records];
    const times = records.map(timeOf);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    const uids = records
      .filter(({ object }) => /StorageClass|CSIDriver/.test(object?.kind))
      .map(({ object }) => object.metadata.uid);
    expect(uids).toEqual([...new Set(uids)]);
    expect(records.filter(({ type }) => type === 'HEARTBEAT')).toHaveLength(
      (times.at(-1) - times[0]) / 10_000,
    );
  });

  test('starts without walking the volumes that come later', () => {
    const [, , , , , , , , , tenth] = simulate({
      ...options,
      volumes: Number.MAX_SAFE_INTEGER,
    }).records;
    expect(tenth).toEqual([...simulate(options).records][9]);
  });

  test('is the same bytes for the same seed, from the command too', async () => {
    const truth = scratch('truth.jsonl');
    const { records, faults } = simulate(options);
    const run = await volstate(
      'simulate',
      '--volumes',
      '20',
      '--seed',
      '7',
      '--fault-share',
      '0.5',
      '--truth',
      truth,
    );
    expect([run.code, run.stderr]).toEqual([0, '']);
    expect(run.stdout === bytesOf(records)).toBe(true);
    expect(readFileSync(truth, 'utf8')).toBe(bytesOf(faults));
    expect(run.stdout === bytesOf(simulate({ ...options, seed: 8 }).records)).toBe(false);
  });

  test('is refused for a share that is not one', async () => {
    const run = await volstate('simulate', '--fault-share', '20%');
    expect(run).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('a number from 0 to 1'),
    });
  });
});
