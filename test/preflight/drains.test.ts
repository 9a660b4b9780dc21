// Holds what preflight says before a real drain against what that drain then did.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { preflightSchema } from '../../schemas/preflight.js';
import { ROOT, volstate } from '../pipeline/program.js';

const DRAINS = join(ROOT, 'test/fixtures/drains');
const itemsOf = (name, file) => JSON.parse(readFileSync(join(DRAINS, name, file), 'utf8')).items;

const REASONS = {
  'claim-terminating': ['claim-terminating', 'open-finding'],
  clear: [],
  'driver-incident': ['driver-incident'],
  'driver-not-on-other-node': ['no-node-with-driver'],
  'driver-not-on-this-node': ['plugin-not-registered'],
  'finished-pod-keeps-claim': ['claim-terminating', 'open-finding'],
  'just-enough-slots': [],
  local: ['local'],
  'other-node-tainted': ['no-schedulable-node'],
  'other-zone': ['no-node-in-topology'],
  'shared-with-daemonset': ['shared-with-staying-pod'],
  'too-few-slots': ['no-attach-slot'],
};

test.each(readdirSync(DRAINS).filter((name) => name !== 'README.md'))('%s', async (name) => {
  const node = itemsOf(name, 'before.json').find(({ kind }) => kind === 'Node').metadata.name;
  const before = join(DRAINS, name, 'before.json');
  const { code, stdout } = await volstate('preflight', `node/${node}`, before, '--json');
  const { volumes } = preflightSchema.parse(JSON.parse(stdout));
  const reasons = volumes.flatMap(({ risks }) => risks.map(({ reason }) => reason));
  expect([...new Set(reasons)]).toEqual(REASONS[name]);

  const after = itemsOf(name, 'after.json');
  const isKept = (volume) => after.some(({ metadata }) => metadata.name === volume.name);
  const runsElsewhere = ({ claim }) =>
    after.some(
      ({ metadata, spec, status }) =>
        status.phase === 'Running' &&
        spec.nodeName !== node &&
        spec.volumes.some(
          (each) => `${metadata.namespace}/${each.persistentVolumeClaim?.claimName}` === claim,
        ),
    );
  expect(volumes.filter((volume) => !isKept(volume))).toEqual(
    volumes.filter(({ outcome }) => outcome === 'destroyed' || outcome === 'deleted'),
  );
  const wentWell = volumes.every(
    (volume) => volume.outcome === 'deleted' || (isKept(volume) && runsElsewhere(volume)),
  );
  expect(code).toBe(wentWell ? 0 : 1);
});
