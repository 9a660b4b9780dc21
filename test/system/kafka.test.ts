import { writeFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { type Finding, findingSchema } from '../../schemas/finding.js';
import {
  readRecording,
  recordingNames,
  type Served,
  scratch,
  volstate,
} from '../pipeline/program.js';
import { PARTITIONS, sharedBroker } from './broker.js';
import { type Deployment, deploy } from './deployment.js';

const TIMEOUT_MS = 300_000;
const RECORDINGS = recordingNames();
const lastRecordAt = new Map(
  RECORDINGS.map((name) => [
    name,
    Math.max(...readRecording(name).map((record) => Date.parse(record.observedAt))),
  ]),
);

const broker = sharedBroker();
let checked: Finding[];

beforeAll(async () => {
  const path = scratch('recordings.jsonl');
  writeFileSync(path, RECORDINGS.flatMap(recordsOf).join('\n'));
  checked = JSON.parse((await volstate('check', '--json', path)).stdout).findings;
}, TIMEOUT_MS);

const recordsOf = (name: string) =>
  readRecording(name).map((record) => JSON.stringify({ ...record, cluster: name }));
const keyed = (names: string[]) =>
  names.flatMap((name) => recordsOf(name).map((record) => `${name}\t${record}`));

/** The confirmed findings as they stood when their recording ended. A live clock runs on. */
function atRecordingEnd(findings: Finding[]) {
  return findings
    .flatMap(({ cluster, rule, volume, certainty, raisedAt, resolvedAt }) => {
      const passed = (time: string | null) =>
        time !== null &&
        Date.parse(time) <= (lastRecordAt.get(cluster) ?? Number.POSITIVE_INFINITY);
      if (certainty !== 'confirmed' || !passed(raisedAt)) return [];
      return `${cluster} ${rule} ${volume.name} ${passed(resolvedAt) ? 'resolved' : 'open'}`;
    })
    .sort();
}

/** The API and the topic agree with check, and the topic holds each change once, in order. */
async function expectFindings(deployment: Deployment, served: Served, recordings: string[]) {
  const expected = atRecordingEnd(checked.filter(({ cluster }) => recordings.includes(cluster)));
  expect(expected.length).toBeGreaterThan(0);
  expect(atRecordingEnd(await served.findings())).toEqual(expected);

  const events = broker.consume(deployment.findings);
  const newest = new Map<string, Finding>();
  for (const { key, value, headers } of events) {
    const finding = findingSchema.parse(JSON.parse(value));
    expect(key).toBe(finding.id);
    expect(headers).toMatchObject({
      'content-type': 'application/json',
      ce_specversion: '1.0',
      ce_source: '/volstate',
      ce_type: expect.stringMatching(newest.has(key) ? /\.(updated|resolved)$/ : /\.raised$/),
    });
    newest.set(key, finding);
  }
  expect(atRecordingEnd([...newest.values()])).toEqual(expected);
  expect(new Set(events.map(({ headers }) => headers.ce_id)).size).toBe(events.length);
}

async function expectIdenticalReplay({ store }: Deployment, served: Served) {
  const body = await served.body();
  expect((await served.stop()).code).toBe(0);
  expect((await volstate('replay', '--store', store, '--json')).stdout).toBe(body);
}

test(
  'a backlog of recordings gives the findings of check, and replays byte for byte',
  async () => {
    const deployment = await deploy(broker);
    broker.produce(deployment.inputs[0], ['bad\t{"cut off', ...keyed(RECORDINGS)]);
    const served = await deployment.start();
    await deployment.settle(served);
    await expectFindings(deployment, served, RECORDINGS);

    const skipped = served.output.stderr.split('\n').filter((line) => line.includes('skipped'));
    expect(skipped.map((line) => JSON.parse(line))).toEqual([
      expect.objectContaining({
        source: expect.stringMatching(/\.a\/\d$/),
        offset: 0,
        unreadable: 1,
      }),
    ]);
    await expectIdenticalReplay(deployment, served);
  },
  TIMEOUT_MS,
);

test(
  'so do records that arrive while it runs, scattered over partitions without keys',
  async () => {
    const deployment = await deploy(broker);
    const served = await deployment.start();
    await deployment.settle(served);
    for (const name of RECORDINGS) broker.produce(deployment.inputs[1], recordsOf(name));
    await deployment.settle(served);

    const facts = await deployment.storedRecordFacts();
    const sources = facts
      .filter((fact) => fact.cluster === RECORDINGS[0])
      .map((fact) => fact.source);
    expect(new Set(sources).size).toBe(PARTITIONS);
    await expectFindings(deployment, served, RECORDINGS);
    await expectIdenticalReplay(deployment, served);
  },
  TIMEOUT_MS,
);

test(
  'a restart resumes without repeats, after a kill too, and replay follows its new timeouts',
  async () => {
    const [before, after] = [['detach-never-completes', 'node-dies-force-detach'], ['stage-fails']];
    const deployment = await deploy(broker);
    broker.produce(deployment.inputs[0], keyed(before));
    const first = await deployment.start();
    await deployment.settle(first);
    const facts = await deployment.storedRecordFacts();
    expect((await first.stop('SIGINT')).code).toBe(0);

    const second = await deployment.start();
    await deployment.settle(second);
    expect(await deployment.storedRecordFacts()).toEqual(facts);
    await expectFindings(deployment, second, before);
    await second.stop('SIGKILL');

    broker.produce(deployment.inputs[0], keyed(after));
    const third = await deployment.start('--timeout', 'mount-stalled=30s');
    await deployment.settle(third);
    await expectFindings(deployment, third, [...before, ...after]);
    const [{ since, raisedAt }] = await third.findings('?cluster=stage-fails');
    expect(Date.parse(raisedAt) - Date.parse(since)).toBeLessThan(60_000);
    await expectIdenticalReplay(deployment, third);

    const elsewhere = ['--port', '0', '--facts-topic', `${deployment.facts}.other`];
    const refused = await volstate('serve', ...deployment.flags, ...elsewhere);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('holds the log of') });
  },
  TIMEOUT_MS,
);
