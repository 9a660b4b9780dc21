import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { factSchema } from '../../schemas/fact.js';
import { ingestRecord, ingestValue, readJsonParts } from '../../services/ingest/record.js';
import { linesOf, SHIPPERS, STUCK_VOLUME, valuesOf } from '../fixtures/shippers/samples.js';
import { at, event, iso, origin } from './support.js';

const KAFKA_AT = Date.parse('2026-03-02T12:00:00Z');
const kafka = { ...origin, recordedAt: KAFKA_AT };
const factsOf = (shipper) => valuesOf(shipper).flatMap((each) => ingestRecord(each, kafka).facts);

describe.each(SHIPPERS)('%s', (shipper) => {
  test('every value is read, into valid facts', () => {
    for (const value of valuesOf(shipper)) {
      const { facts, unreadable } = ingestRecord(value, kafka);
      expect(unreadable).toBeUndefined();
      expect(facts.map((fact) => factSchema.parse(fact))).toEqual(facts);
    }
  });

  test('the Multi-Attach has its cluster and its time', () => {
    const fact = factsOf(shipper).find(({ problem }) => problem === 'multiAttach');
    expect(JSON.stringify(fact.volume)).toContain(STUCK_VOLUME);
    const named = /exporter|otlp/.test(shipper) ? 'prod-eu' : 'default';
    expect(fact.cluster).toMatch(/viaq/.test(shipper) ? /^5b7c9e21-/ : named);
    const hasNoTime = /-raw$|kubectl/.test(shipper);
    expect(new Date(fact.at).toISOString()).toMatch(hasNoTime ? /T12:00:00/ : /T10:00:05/);
  });
});

test.each(['otel-k8sobjects', 'otel-k8s-events'])('%s: protobuf says what JSON does', (name) => {
  expect(factsOf(`${name}-otlp-proto`)).toEqual(factsOf(`${name}-otlp-json`));
});

test.each(['otel-k8s-events-otlp-json', 'openshift-viaq-events', 'fluent-bit-kubernetes-events'])(
  '%s keeps all of each Event',
  (shipper) => {
    const said = (name) => factsOf(name).map((fact) => ({ ...fact, cluster: '' }));
    expect(said(shipper)).toEqual(said('eventrouter'));
  },
);

const LINE =
  'I0301 12:00:05.000000    1412 operation_generator.go:1] MountVolume.SetUp succeeded for volume "pv-1" (UniqueName: "kubernetes.io/csi/d^vol-1") pod "db-0" (UID: "8d2e6b10-54c7-4f3a-b1e9-7c0a5d93f246")';
const MOUNTED = { step: 'mount', outcome: 'succeeded', via: 'log', at: at(5) };
const journal = (MESSAGE, _SYSTEMD_UNIT = 'kubelet.service') => ({
  __REALTIME_TIMESTAMP: `${at(5)}000`,
  _HOSTNAME: 'n1',
  _SYSTEMD_UNIT,
  MESSAGE,
});

function anyValue(value) {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'number') return { intValue: String(value) };
  if (typeof value === 'boolean') return { boolValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return { kvlistValue: { values: pairs(value) } };
}
const pairs = (map) => Object.entries(map).map(([key, value]) => ({ key, value: anyValue(value) }));
const resource = (body, attributes = {}, seconds = 5) => ({
  resource: { attributes: pairs(attributes) },
  scopeLogs: [
    { logRecords: [{ observedTimeUnixNano: `${at(seconds)}000000`, body: anyValue(body) }] },
  ],
});
const otlp = (...resourceLogs) => ({ resourceLogs });

describe('a log line', () => {
  const fluent = { '@timestamp': at(5) / 1000 };
  test.each([
    ['journal', journal(LINE)],
    ['journal bytes', journal([...Buffer.from(LINE)])],
    ['journal list', journal([null, LINE, 'more'])],
    ['stripped', { ...fluent, HOSTNAME: 'n1', SYSTEMD_UNIT: 'kubelet.service', MESSAGE: LINE }],
    ['lowercase', { ...fluent, _hostname: 'n1', _systemd_unit: 'kubelet.service', message: LINE }],
    ['both', { '@timestamp': iso(5), hostname: 'n1', message: LINE }],
    ['epoch_ms', { '@timestamp': at(5), hostname: 'n1', message: LINE }],
    ['tail', { ...fluent, log: `${LINE}\n`, type: 'x', kubernetes: { host: 'n1' } }],
    ['Vector', { timestamp: iso(5), message: LINE, kubernetes: { pod_node_name: 'n1' } }],
    [
      'merged klog JSON',
      {
        ...fluent,
        ts: at(5),
        caller: 'a/b.go:1',
        msg: LINE.split('] ')[1],
        kubernetes: { host: 'n1', container_name: 'kubelet' },
      },
    ],
    ['OTel journald', otlp(resource({ MESSAGE: LINE, _HOSTNAME: 'n1' }))],
    ['OTel filelog', otlp(resource(LINE, { 'k8s.node.name': 'n1' }))],
  ])('%s', (_, record) => {
    expect(ingestValue(record, kafka).facts).toMatchObject([{ ...MOUNTED, node: 'n1' }]);
  });

  test.each([LINE, `\n${LINE}`, JSON.stringify(LINE)])('as text, dated by the record', (text) => {
    const { facts, advice } = ingestRecord(Buffer.from(text), { ...origin, recordedAt: at(5) });
    expect(facts).toMatchObject([MOUNTED]);
    expect(advice).toBeUndefined();
  });

  test('that journalctl left out is named, if Kubernetes wrote it', () => {
    expect(ingestValue(journal(null), kafka).unreadable).toMatch(/--all/);
    expect(ingestValue(journal(null, 'sshd.service'), kafka).unreadable).toBeUndefined();
  });

  test('can hold the JSON of an event router', () => {
    const log = `I0302 10:00:05.000000 1 glogsink.go:42] ${linesOf('eventrouter')[0]}\n`;
    const { facts } = ingestValue({ ...fluent, log, cluster: 'east' }, kafka);
    expect(facts).toEqual([{ ...factsOf('eventrouter')[0], cluster: 'east' }]);
  });
});

test('a bare message yields its facts, and advice', () => {
  expect(ingestRecord(linesOf('otel-k8s-events-raw')[0], kafka)).toMatchObject({
    facts: [{ problem: 'multiAttach' }],
    advice: expect.stringContaining('encoding'),
  });
});

const pod = (metadata = {}) => ({
  kind: 'Pod',
  apiVersion: 'v1',
  metadata: { name: 'p', ...metadata },
});
const QUOTED = 'alert: MountVolume.SetUp failed for volume "x" : no such file';
const longhornNode = { kind: 'Node', apiVersion: 'longhorn.io/v1beta2', metadata: { name: 'n' } };

test.each([
  'GET /healthz 200',
  { '@timestamp': 1, log: 'GET /', host: { name: 'n' }, cluster: { id: 1 } },
  { '@timestamp': 1, kubernetes: {}, level: 'info' },
  { '@timestamp': 1, log: QUOTED, kubernetes: { container_name: 'bot' } },
  otlp(resource(QUOTED, { 'k8s.container.name': 'bot' })),
  { type: 'ADDED', object: longhornNode },
  { kind: 'Deployment', apiVersion: 'apps/v1', metadata: { name: 'd' } },
  otlp(resource({ status: 200 })),
])('%j is recognised and says nothing', (record) => {
  const { facts, unreadable, advice } = ingestValue(record, kafka);
  expect({ facts, unreadable, advice }).toEqual({ facts: [] });
});

describe('objects outside a watch are snapshots', () => {
  const list = { kind: 'PodList', apiVersion: 'v1', items: [{ metadata: { name: 'p' } }] };
  test.each([pod(), list, otlp(resource(pod()))])('%j', (record) => {
    expect(ingestValue(record, kafka).facts).toMatchObject([{ kind: 'Pod', via: 'snapshot' }]);
  });

  test('a pulled Event is history', () => {
    const old = event('Pod', 'Pulling', 'Pulling image "db"', { lastTimestamp: iso(1) });
    expect(ingestValue(otlp(resource(old)), kafka).facts[0]).toMatchObject({
      at: at(5),
      lastAt: at(1),
    });
  });
});

test('each record of an OTLP message has its own cluster and time, and a bad one loses no other', () => {
  const message = otlp(
    resource(pod(), { 'k8s.cluster.name': 'east' }, 1),
    resource({ kind: 'Pod', metadata: {} }),
    resource(pod(), {}, 2),
  );
  expect(ingestValue(message, kafka)).toMatchObject({
    facts: [
      { cluster: 'east', at: at(1) },
      { cluster: 'default', at: at(2) },
    ],
    unreadable: expect.stringMatching(/^metadata.name/),
  });
  expect(readJsonParts(message).map((part) => 'unreadable' in part)).toEqual([false, true, false]);
});

test('protobuf that is cut short is named as binary', () => {
  const [whole] = valuesOf('otel-k8s-events-otlp-proto');
  expect(ingestRecord(whole.subarray(0, -9), kafka)).toMatchObject({
    facts: [],
    unreadable: expect.stringContaining('protobuf'),
  });
});

describe('the audit log', () => {
  const audit = (verb, responseObject, more = {}) => ({
    auditID: 'a',
    stage: 'ResponseComplete',
    stageTimestamp: iso(5),
    responseStatus: { code: 200 },
    verb,
    responseObject,
    ...more,
  });
  const deleting = (seconds, finalizers = []) =>
    pod({ deletionTimestamp: iso(35), deletionGracePeriodSeconds: seconds, finalizers });
  const success = { kind: 'Status', apiVersion: 'v1', status: 'Success' };
  const about = (resource) => ({ objectRef: { resource, name: 'n' } });

  test.each([
    ['a graceful delete', audit('delete', deleting(30)), undefined],
    ['a delete held by a finalizer', audit('delete', deleting(0, ['f'])), undefined],
    ['the last delete', audit('delete', deleting(0)), true],
    ['the last finalizer going', audit('patch', deleting(0)), true],
    ['an update', audit('update', pod()), undefined],
    ['a deleted Node', audit('delete', success, about('nodes')), true],
    [
      'a batch',
      { kind: 'EventList', apiVersion: 'audit.k8s.io/v1', items: [audit('create', pod())] },
      undefined,
    ],
  ])('%s', (_, record, deleted) => {
    const { facts } = ingestValue(record, kafka);
    expect(facts).toMatchObject([{ at: at(5), via: 'snapshot' }]);
    expect(facts[0].deleted).toBe(deleted);
  });

  test.each([
    ['no object', audit('delete', undefined, about('pods'))],
    ['an eviction', audit('create', success, about('pods'))],
    ['a refusal', audit('create', pod(), { responseStatus: { code: 409 } })],
    ['an earlier stage', audit('create', pod(), { stage: 'ResponseStarted' })],
    ['a dry run', audit('delete', pod(), { requestURI: '/api/v1/pods/p?dryRun=All' })],
    ['a read', audit('get', pod())],
  ])('%s is recognised and says nothing', (_, record) => {
    expect(ingestValue(record, kafka)).toEqual({ facts: [], at: at(5), cluster: 'default' });
  });
});

test('damaged samples give valid facts or a reason', () => {
  const values = SHIPPERS.flatMap(valuesOf);
  fc.assert(
    fc.property(fc.nat(), fc.nat(), fc.nat(255), (which, where, byte) => {
      const value = Buffer.from(values[which % values.length]);
      value[where % value.length] = byte;
      for (const fact of ingestRecord(value, kafka).facts)
        expect(factSchema.parse(fact)).toEqual(fact);
    }),
    { seed: 3, numRuns: 2000 },
  );
});

test('a body nested without end is cut off', () => {
  const body = `${'{"arrayValue":{"values":['.repeat(50_000)}${']}}'.repeat(50_000)}`;
  const message = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":${body}}]}]}]}`;
  expect(ingestRecord(message, kafka)).toEqual({ facts: [], at: KAFKA_AT, cluster: 'default' });
});
