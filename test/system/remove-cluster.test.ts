import { expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { scratch, serve, start, until, volstate } from '../pipeline/program.js';
import { sharedBroker } from './broker.js';
import { claim, metric, storageClass } from './kafka-support.js';

const broker = sharedBroker();

/** A running serve with a stalled claim in each of two clusters. */
async function twoStalledClusters() {
  const names = await broker.names();
  const store = scratch('s.db');
  const shared = ['--kafka', broker.address, '--facts-topic', names.facts, '--store', store];
  const flags = [
    ...[...shared, '--topic', names.inputs[0], '--group', names.group],
    ...['--findings-topic', names.findings, '--timeout', 'provision-stalled=1s'],
  ];
  const served = await serve(...flags);
  const records = ['east', 'west'].flatMap((cluster) =>
    [storageClass(Date.now()), claim('data', 'Pending', Date.now())].map((record) =>
      JSON.stringify({ ...JSON.parse(record), cluster }),
    ),
  );
  broker.produce(names.inputs[0], records, 0);
  const openIn = async () => (await served.findings('?status=open')).map(({ cluster }) => cluster);
  await until(
    () => `two findings: ${served.output.stderr}`,
    async () => (await openIn()).length === 2,
  );
  return { names, store, shared, flags, served, openIn };
}

test('a cluster is removed while serve runs, and replay agrees', async () => {
  const { names, store, shared, served, openIn } = await twoStalledClusters();
  const clockOf = (cluster: string) =>
    metric(served, 'volstate_clock_timestamp_seconds', `cluster="${cluster}"`);
  expect(await clockOf('east')).toBeGreaterThan(0);
  expect(await volstate('remove-cluster', 'east', ...shared)).toMatchObject({
    code: 0,
    stderr: '',
  });
  await until(
    () => 'the resolution on the findings topic',
    () => broker.consume(names.findings).some(({ value }) => value.includes('"expired"')),
  );
  expect(await openIn()).toEqual(['west']);
  expect(await clockOf('east')).toBe(0);
  const { clusters } = await (await fetch(new URL('/api/status', served.url))).json();
  expect(clusters.map(({ cluster }) => cluster)).toEqual(['west']);
  expect((await volstate('replay', '--store', store, '--json')).stdout).toBe(await served.body());
  expect((await volstate('remove-cluster', 'east', ...shared)).stderr).toContain('no cluster east');
}, 300_000);

test('a facts topic that does not exist is named, and not created', async () => {
  const { facts } = await broker.names();
  const flags = ['--kafka', broker.address, '--facts-topic', facts];
  for (let attempt = 0; attempt < 2; attempt++) {
    expect(await volstate('remove-cluster', 'east', ...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(facts),
    });
  }
}, 300_000);

test('a damaged state ends serve with one line', async () => {
  const { store, flags, served } = await twoStalledClusters();
  await served.stop();
  new Sqlite(store).exec("update state_rows set body = '{'").close();
  const { code, stderr } = await start(['serve', '--port', '0', ...flags]).exited;
  expect(code).toBe(2);
  expect(stderr.split('\n').filter((line) => line && !line.startsWith('{'))).toEqual([
    expect.stringContaining(`volstate: ${store} is damaged`),
  ]);
}, 300_000);
