import { expect, test } from '@jest/globals';
import { openStore } from '../../services/store/open.js';
import { scratch, volstate } from '../pipeline/program.js';
import { filledStore } from '../store/damage-suite.js';

async function storeOf(kind, name) {
  const path = scratch('s.db');
  const store = await filledStore(await openStore(path));
  await store.setOrigin({ kind, name });
  await store.close();
  return path;
}

test.each([
  ['a misspelt name', 'kafka', 'volstate.facts', 'cc', 'has no cluster cc; it has c'],
  ["another topic's store", 'kafka', 'other', 'c', 'holds the log of other'],
  ['the store of serve --kube', 'kube', 'c', 'c', 'stop its serve and delete the store'],
  ['the name of all clusters', 'kafka', 'volstate.facts', '*', '* is reserved'],
  ['a removal with nowhere to go', 'kafka', 'volstate.facts', 'c', 'needs --kafka'],
])('%s is refused', async (_what, kind, origin, cluster, message) => {
  const store = await storeOf(kind, origin);
  expect(await volstate('remove-cluster', cluster, '--store', store)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
