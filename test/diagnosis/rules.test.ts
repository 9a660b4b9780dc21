import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { attachmentMachine } from '../../machines/attachment.js';
import { mountMachine } from '../../machines/mount.js';
import { snapshotMachine } from '../../machines/snapshot.js';
import { volumeMachine } from '../../machines/volume.js';
import { VOLUME_RULES } from '../../schemas/rules.js';

const withDescendants = (state) => [state, ...Object.values(state.states).flatMap(withDescendants)];
const STATES = [volumeMachine, attachmentMachine, mountMachine, snapshotMachine].flatMap(
  ({ root }) => withDescendants(root),
);

test.each(VOLUME_RULES)('the file of %s opens with the chart states that raise it', (rule) => {
  const source = readFileSync(new URL(`../../machines/rules/${rule}.ts`, import.meta.url), 'utf8');
  const named = [...source.slice(0, source.indexOf('\nimport ')).matchAll(/`([\w.]+)`/g)];
  const raising = STATES.filter(({ meta }) => meta?.rule === rule);
  expect(raising).not.toEqual([]);
  expect(named.map(([, path]) => path).sort()).toEqual(
    raising.map(({ path }) => path.join('.')).sort(),
  );
});
