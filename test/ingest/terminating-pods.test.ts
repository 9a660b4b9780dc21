// What kubectl prints of a pod that does not go: a finding where it shows one, and no all-clear where it cannot.
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readText } from '../../services/ingest/files.js';
import { reconcileInput } from '../../services/server/pipeline/finite-input.js';
import { config } from '../monitor/support.js';

const captured = (name: string) =>
  readFileSync(
    new URL(`../fixtures/captures/unpublish-fails-terminating/snapshot/${name}`, import.meta.url),
    'utf8',
  );

/** It is being deleted, but kubectl prints `Succeeded`. */
const FINISHED = captured('describe-pod.txt');
const STOPPED = FINISHED.replace(
  /^Status: .*/m,
  'Status:  Terminating (lasts 6m30s)\nTermination Grace Period:  30s',
);
const running = (text: string) =>
  text.replace(/State: +Terminated[\s\S]*?(?= +Ready:)/, 'State:  Running\n');
const node = (ready: string) => `
Name:    node-a-16
Roles:   <none>
Conditions:
  Type   Status
  Ready  ${ready}
`;
const ATTACHMENT = `
Name:  csi-1
Kind:  VolumeAttachment
Spec:
  Attacher:   disk.csi.example.com
  Node Name:  node-a-16
  Source:
    Persistent Volume Name:  pvc-34bd5230-6762-48a9-ade4-c38a1e71f704
Status:
  Attached:  true
`;

async function verdictOn(text: string) {
  const input = readText('paste', text, { cluster: 'default', onUnreadable() {} });
  const { fleet, findings } = await reconcileInput(input, config);
  const isTeardown = ({ rule }) => rule === 'teardown-stalled';
  const verdicts = [
    findings.some(isTeardown) && 'found',
    fleet.notJudged().some(isTeardown) && 'not judged',
  ];
  return verdicts.filter(Boolean).join() || 'clear';
}

test.each([
  ['is shown only as finished', 'not judged', FINISHED],
  ['is also given as YAML', 'found', `${FINISHED}\n${captured('get-all.yaml')}`],
  ['is Terminating and has stopped', 'found', STOPPED],
  ['is Terminating and runs on an unknown node', 'not judged', running(STOPPED)],
  ['is Terminating and runs on a Ready node', 'clear', running(STOPPED) + node('True')],
  ['may keep its volume on a dead node', 'not judged', running(STOPPED) + node('Unknown')],
  ['keeps its volume on a dead node', 'found', running(STOPPED) + node('Unknown') + ATTACHMENT],
  ['is cut off before its volumes', 'not judged', STOPPED.replace(/^Conditions:[\s\S]*/m, '')],
  [
    'has no claim',
    'not judged',
    STOPPED.replace(/ {2}data:\n(?: {4}.*\n)+/, '').replace(/.*Attach.*\n/, ''),
  ],
  [
    'is a row of a table',
    'not judged',
    'NAME  READY  STATUS  RESTARTS  AGE\nweb  0/1  Terminating  0  3h',
  ],
  [
    'runs',
    'clear',
    running(FINISHED)
      .replace('Succeeded', 'Running')
      .replace(/.*Killing.*/, ''),
  ],
])('teardown-stalled for a described pod that %s: %s', async (_, verdict, text) => {
  expect(await verdictOn(text)).toBe(verdict);
});
