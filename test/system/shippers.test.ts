import { writeFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import type { Fact } from '../../schemas/fact.js';
import type { Finding } from '../../schemas/finding.js';
import { linesOf, SHIPPERS, STUCK_VOLUME, valuesOf } from '../fixtures/shippers/samples.js';
import { scratch, until } from '../pipeline/program.js';
import { sharedBroker } from './broker.js';
import { deploy } from './deployment.js';

const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'];
const BARE = 'otel-k8s-events-raw';

const broker = sharedBroker();
let findings: Finding[];
let facts: Fact[];
let log: { msg: string }[];

/** Gives a sample a cluster of its own, in the place where its shipper would name one. */
function inCluster(shipper: string, cluster: string) {
  if (shipper === BARE) return valuesOf(shipper);
  return valuesOf(shipper).map((value) => {
    const bytes = value.toString('latin1');
    const named = shipper.includes('-otlp-')
      ? bytes.replaceAll('prod-eu', cluster)
      : JSON.stringify({ ...JSON.parse(bytes), cluster });
    return Buffer.from(named, 'latin1');
  });
}

/** As long as `prod-eu`, which keeps protobuf's lengths right. */
const clusterOf = (shipper: string) =>
  shipper === BARE ? 'default' : `ship-${String(SHIPPERS.indexOf(shipper)).padStart(2, '0')}`;

/** Enough records to fill several blocks of each codec. */
const COPIES = 100;
const codecLines = (codec: string) =>
  Array(COPIES).fill(inCluster('eventrouter', codec).map(String)).flat();
const producerLogs = new Map<string, string>();

beforeAll(async () => {
  const deployment = await deploy(broker);
  for (const shipper of SHIPPERS) {
    const paths = inCluster(shipper, clusterOf(shipper)).map((value) => {
      const path = scratch('value');
      writeFileSync(path, value);
      return path;
    });
    broker.produceFiles(deployment.inputs[0], paths);
  }
  for (const codec of CODECS)
    producerLogs.set(
      codec,
      broker.produceCompressed(deployment.inputs[1], codecLines(codec), codec),
    );

  // Records with no time of their own take Kafka's, so that their stall has only just begun.
  const served = await deployment.start('--timeout', 'attached-elsewhere=1s');
  // A wait that began before it was seen is held for the settling time, however short its timeout.
  const missing = async () => {
    const raised = await served.findings('?rule=attached-elsewhere');
    return SHIPPERS.filter((each) => !raised.some(({ cluster }) => cluster === clusterOf(each)));
  };
  await until(
    () => 'a finding for every shipper',
    async () => (await missing()).length === 0,
  );
  await deployment.settle(served);
  findings = await served.findings();
  facts = await deployment.storedRecordFacts();
  log = (await served.stop()).stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}, 300_000);

function expectStuckVolume(cluster: string, alsoTrue: string[] = []) {
  const found = findings.filter(
    (each) => each.cluster === cluster && !alsoTrue.includes(each.rule),
  );
  expect(found).toMatchObject([{ rule: 'attached-elsewhere', volume: { name: STUCK_VOLUME } }]);
  // The samples are long past, and a live finding that nothing could ever clear expires.
  expect([null, 'expired']).toContain(found[0].resolution);
}

test.each(SHIPPERS)('%s shows the stuck volume', (shipper) => {
  const showsHolder = /k8sobjects|kubectl-watch/.test(shipper);
  const holderRules = showsHolder ? ['detach-stalled', 'unmount-stalled'] : [];
  // A bare timeout cannot be tied to the volume, so it may be a finding of its own.
  expectStuckVolume(clusterOf(shipper), shipper === BARE ? ['mount-stalled'] : holderRules);
});

test.each(CODECS)('a topic compressed with %s is read in full', (codec) => {
  expect(producerLogs.get(codec)).toMatch(new RegExp(`Produce MessageSet .*, ${codec}\\)`));
  const offsets = facts.filter(({ cluster }) => cluster === codec).map(({ line }) => line);
  expect(new Set(offsets).size).toBe(COPIES * linesOf('eventrouter').length);
  expectStuckVolume(codec);
});

test('nothing is skipped, and bare messages get one piece of advice', () => {
  expect(log.filter(({ msg }) => /skipped|bare message/.test(msg))).toMatchObject([
    { msg: expect.stringContaining('otlp_proto'), topic: expect.stringMatching(/\.a$/) },
  ]);
});
