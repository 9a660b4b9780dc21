import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { dump } from 'js-yaml';
import { ROOT, readRecording, recordingPath, scratch, volstate } from '../pipeline/program.js';

const drained = (name) => join(ROOT, 'test/fixtures/drains', name, 'before.json');

function saved(content) {
  const path = scratch('input.json');
  writeFileSync(path, content);
  return path;
}

test('the report leads with the volume at risk, and ends with what it does not judge', async () => {
  const { code, stdout } = await volstate('preflight', 'node-a-102', drained('claim-terminating'));
  expect(stdout).toMatch(/^DESTROYED app-102\/data-db-0 .*\n {2}Pods +app-102\/db-0\n {2}Risk /);
  expect(stdout).toMatch(
    /is not safe \(1 of 1 volume at risk\)\.\nNot checked: .*\nThis judges persistent volumes only.*\n$/,
  );
  expect(code).toBe(1);
});

test.each([
  [['node/node-z', drained('clear')], /node\/node-z was not found/],
  [['pod/db-0', drained('clear')], /takes node\/NAME/],
  [['node/node-a-101'], /either paths, or the current cluster/],
])('%j cannot be answered', async (args, message) => {
  expect(await volstate('preflight', ...args)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('a list of Nodes alone cannot tell', async () => {
  const list = JSON.parse(readFileSync(drained('clear'), 'utf8'));
  const nodes = { ...list, items: list.items.filter(({ kind }) => kind === 'Node') };
  const { code, stdout } = await volstate('preflight', 'node-a-101', saved(JSON.stringify(nodes)));
  expect([code, stdout]).toEqual([2, expect.stringContaining('Cannot tell')]);
});

test('a list that is cut short says so', async () => {
  const text = readFileSync(drained('clear'), 'utf8');
  const { stdout } = await volstate('preflight', 'node-a-101', saved(text.slice(0, -400)));
  expect(stdout).toMatch(
    /not all could be checked[^$]*Not checked: What was in 2 unreadable records/,
  );
});

test('of several clusters with a node of that name, --cluster picks one', async () => {
  const lines = ['east', 'west'].flatMap((cluster) =>
    readRecording('stage-fails').map((record) => JSON.stringify({ ...record, cluster })),
  );
  const args = ['preflight', 'node/node-a-19', saved(lines.join('\n')), '--json'];
  expect((await volstate(...args)).stderr).toMatch(/in the clusters east and west/);
  expect(JSON.parse((await volstate(...args, '--cluster', 'west')).stdout).cluster).toBe('west');
});

test('names cannot steer the terminal', async () => {
  const text = readFileSync(recordingPath('stage-fails'), 'utf8').replaceAll(
    '"data"',
    '"da\\u001b[2Jta"',
  );
  const { stdout } = await volstate('preflight', 'node-a-19', saved(text));
  expect(stdout).toContain('da\\u001b[2Jta');
  expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u);
});

test.each([
  ['dedicated=db:NoSchedule', 'moves'],
  ['dedicated op=Exists', 'moves'],
  ['op=Exists', 'moves'],
  [':NoSchedule op=Exists', 'moves'],
  [':NoExecute op=Exists', 'blocked'],
  ['node.kubernetes.io/not-ready:NoExecute op=Exists for 300s', 'blocked'],
])(
  'a described pod that tolerates %s, and a described node with a taint',
  async (toleration, outcome) => {
    const text = [
      'Name:  web\nNamespace:  shop\nNode:  a/10.0.0.1\nStatus:  Running\nVolumes:\n  data:\n    Type:  PersistentVolumeClaim\n    ClaimName:  data',
      `Tolerations:  ${toleration}\n\n`,
      'Name:  data\nNamespace:  shop\nStatus:  Bound\nVolume:  pv\n\n',
      'Name:  pv\nStatus:  Bound\nClaim:  shop/data\nReclaim Policy:  Delete\n\n',
      'Name:  b\nRoles:  <none>\nTaints:  dedicated=db:NoSchedule\nUnschedulable:  false\n',
    ].join('\n');
    const { stdout } = await volstate('preflight', 'a', saved(text), '--json');
    expect(JSON.parse(stdout).volumes[0].outcome).toBe(outcome);
  },
);

test('objects that are in no List still show that no node is left', async () => {
  const { items } = JSON.parse(readFileSync(drained('other-zone'), 'utf8'));
  const documents = items.map((item) => dump(item)).join('---\n');
  const { code, stdout } = await volstate('preflight', 'node-a-104', saved(documents));
  expect([code, stdout]).toEqual([1, expect.stringContaining('nodes that are not in the input')]);
});

test('a List with the pods of kube-system too is taken to have them all', async () => {
  const list = JSON.parse(readFileSync(drained('clear'), 'utf8'));
  const gapsIn = async (items) => {
    const path = saved(JSON.stringify({ ...list, items }));
    return JSON.parse((await volstate('preflight', 'node-a-101', path, '-o', 'json')).stdout)
      .notChecked;
  };
  const dns = {
    kind: 'Pod',
    metadata: { name: 'dns', namespace: 'kube-system', uid: 'dns' },
    spec: { nodeName: 'node-b-101' },
    status: { phase: 'Running' },
  };
  expect(await gapsIn(list.items)).toMatchObject([
    { what: expect.stringMatching(/outside app-101/) },
  ]);
  expect(await gapsIn([...list.items, dns])).toEqual([]);
});
