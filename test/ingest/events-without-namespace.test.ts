// Plain `kubectl get events` has no NAMESPACE column.
import { expect, test } from '@jest/globals';
import { findingsOf } from '../monitor/support.js';
import { file, read } from './files-support.js';
import { iso } from './support.js';

const HEADER = 'LAST SEEN   TYPE     REASON   OBJECT   MESSAGE';
const row = (age, reason, message) =>
  `${age}   Normal   ${reason}   persistentvolumeclaim/data   ${message}`;
const waiting = row(
  '9m',
  'ExternalProvisioning',
  'Waiting for a volume to be created either by the external provisioner',
);
const provisioning = (namespace) =>
  row(
    '9m',
    'Provisioning',
    `External provisioner is provisioning volume for claim "${namespace}/data"`,
  );
const done = row('8m', 'ProvisioningSucceeded', 'Successfully provisioned volume pv-1');

async function claimsFound(...contents) {
  const { facts } = await read(
    ...contents.map((content, index) => file(`input-${index}`, content)),
  );
  return findingsOf(facts).map(({ rule, claim }) => `${rule} ${claim}`);
}

test.each([
  [[waiting, provisioning('shop'), done]],
  [[provisioning('shop'), waiting, done]],
  [[provisioning('shop'), '', HEADER, waiting, done]],
])('a claim is one, though only some messages give its namespace: %#', async (rows) => {
  expect(await claimsFound([HEADER, ...rows])).toEqual([]);
});

test('the tables of two namespaces are about two claims', async () => {
  const tables = [
    [HEADER, waiting, provisioning('shop'), done],
    [HEADER, waiting, provisioning('bank')],
  ];
  expect(await claimsFound(...tables)).toEqual(['provision-stalled bank/data']);
});

test('the Events are those of the claim in another file, and add no claim of their own', async () => {
  const metadata = { name: 'data', namespace: 'shop', uid: 'u1', creationTimestamp: iso(0) };
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata,
    status: { phase: 'Bound' },
  };
  expect(await claimsFound([HEADER, waiting], JSON.stringify(claim))).toEqual([]);
});
