import { afterEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { QuietLines } from '../../services/ingest/log/quiet.js';
import { file, readWith } from './files-support.js';

const seed = 7;
afterEach(() => jest.restoreAllMocks());

const FAILED = String.raw`MountVolume.SetUp failed for volume \"pv-1\" (UniqueName: \"kubernetes.io/csi/d^v\") pod \"web\" (UID: \"u1\") : broken`;
const CHATTER = ['"Probe failed" pod="shop/web"', '"RemoveContainer" took="12µs"', 'x'.repeat(900)];
const MESSAGES = [
  `"${FAILED}" pod="shop/web"`,
  'MountVolume.SetUp failed for',
  '"Error" err=<',
  '"Successfully registered node" node="node-a"',
  '"Attempting to register node" node="node-b"',
  'No retries permitted until 2023-12-31 23:59:59.5 +0200 EET',
  'No retries permitted until 2024-01-01 00:00:01.5 -0500 EST',
  '"SyncLoop (probe)" probe="readiness" status="ready" pod="shop/web"',
  '"SyncLoop DELETE" source="api" pods=["shop/web"]',
  '"Sync\u200bLoop DELETE" source="api" pods=["shop/web"]',
  '"Sync\u001b[1mLoop DELETE" source="api" pods=["shop/web"]',
  '"Killing\u00a0container with a grace period" pod="shop/web" podUID="u1"',
  `"Probe failed" I0101 00:00:09.000000 1 a.go:1] "${FAILED}"`,
  '"Probe failed" I0102 00:00:09.000000 1 a.go:1] "Probe failed"',
  '"The disk gave an answer that nobody knows"',
  'GRPC call: /csi.v1.Node/NodeStageVolume',
  'GRPC call: /csi.v1.Controller/DeleteVolume',
  'NodeStageVolume: vol-0123456789abcdef0 was staged successfully',
  'Successfully mounted the volume',
  'ControllerPublishVolume: attached',
];
const OTHER_LINES = [
  '',
  'volume "pv-1" (UniqueName: "kubernetes.io/csi/d^v") pod "web" (UID: "u1") : broken',
  'goroutine 1 [running]:',
  '{',
  'apiVersion: v1',
  'Name:         web',
  'I1340 25:00:00.000000 1 a.go:1] "Probe failed"',
  '{"type":"HEARTBEAT","observedAt":"2023-12-31T23:59:00Z"}',
  '{"type":"ADDED","object":{"kind":"Node","metadata":{"name":"n"}}}',
  '{"type":',
];
const PREFIXES = [
  () => '',
  (iso) => `Dec 31 ${iso.slice(11, 19)} node-c kubelet[12]: `,
  (iso) => `Jan  1 ${iso.slice(11, 23)}000 node-c kubenswrapper[12]: `,
  (iso) => `${iso.slice(0, 23)}456789Z stderr F `,
  (iso) => `${iso.slice(0, 21)}+02:00 stdout P `,
  (iso) => `${iso} `,
];

const mostly = (usual, rare, weight) => fc.oneof({ arbitrary: usual, weight }, rare);
const smallStep = mostly(fc.nat(2000), fc.constantFrom(-1, -5000), 30);
const entry = fc.record({
  // After a step of a day, every line is read until the dates are steady again.
  stepMs: mostly(smallStep, fc.constantFrom(86_400_000, -86_400_000), 150),
  message: mostly(fc.constantFrom(...CHATTER), fc.constantFrom(...MESSAGES), 8),
  level: mostly(fc.constant('I'), fc.constantFrom('W', 'E', 'F'), 3),
  other: mostly(fc.constant(undefined), fc.constantFrom(...OTHER_LINES), 25),
  prefix: mostly(fc.constant(undefined), fc.constantFrom(...PREFIXES), 40),
});

function logOf(entries, usualPrefix) {
  let at = Date.parse('2023-12-31T23:59:00Z');
  return entries.map(({ stepMs, level, message, other, prefix = usualPrefix }) => {
    at += stepMs;
    const iso = new Date(at).toISOString();
    const header = `${level}${iso.slice(5, 7)}${iso.slice(8, 10)} ${iso.slice(11, 23)}000      12 a.go:1]`;
    return other ?? `${prefix(iso)}${header} ${message}`;
  });
}

test('counting quiet lines gives all that reading them gives', async () => {
  let linesCounted = 0;
  const { runAt } = QuietLines.prototype;
  const spy = jest.spyOn(QuietLines.prototype, 'runAt');
  function counting(...places) {
    const run = runAt.apply(this, places);
    linesCounted += run?.lines ?? 0;
    return run;
  }
  const entries = fc.array(entry, { minLength: 3, maxLength: 250, size: 'max' });
  await fc.assert(
    fc.asyncProperty(entries, fc.constantFrom(...PREFIXES), async (each, prefix) => {
      const path = file('quiet.log', logOf(each, prefix));
      const options = { now: Date.parse('2026-03-01T00:00:00Z') };
      spy.mockReset().mockImplementation(() => undefined);
      const slow = await readWith(options, path);
      spy.mockImplementation(counting);
      expect(await readWith(options, path)).toStrictEqual(slow);
    }),
    { seed, numRuns: 400 },
  );
  expect(linesCounted).toBeGreaterThan(10_000);
});
