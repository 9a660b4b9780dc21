import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { checkResultSchema } from '../../schemas/finding.js';
import { HEALTHY, STUCK, volstate } from './check-support.js';

test('a healthy recording exits 0 and says what was read', () => {
  const { status, stdout, stderr } = volstate(['check', HEALTHY]);
  const records = readFileSync(HEALTHY, 'utf8').trimEnd().split('\n').length;
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toContain(`No open findings. Read ${records} records.`);
});

test('a stall exits 1, for a person and as JSON from standard input', () => {
  const report = volstate(['check', STUCK]);
  expect(report.status).toBe(1);
  expect(report.stdout).toMatch(/^WARNING mount-stalled: /);
  const json = volstate(['check', '--json', '-'], readFileSync(STUCK, 'utf8'));
  expect(json.status).toBe(1);
  expect(checkResultSchema.parse(JSON.parse(json.stdout)).findings).toMatchObject([
    { rule: 'mount-stalled', status: 'open', certainty: 'confirmed' },
  ]);
});

test('a dead node is one incident, and --all adds each finding in full', () => {
  const path = 'test/fixtures/incidents/node-dies-three-volumes.jsonl';
  const { stdout } = volstate(['check', path]);
  expect(stdout.match(/^WARNING.*/gm)).toEqual([
    'WARNING incident: Node node-a-73 is not Ready, which affects 3 volumes and 4 pods',
  ]);
  expect(stdout).toContain('4 open findings in 1 incident.');
  expect(volstate(['check', '--all', path]).stdout.match(/^WARNING/gm)).toHaveLength(5);
});

test('--timeout and --cluster reach the monitor', () => {
  const flags = ['--timeout', 'mount-stalled=1h', '--cluster', 'east'];
  expect(JSON.parse(volstate(['check', '--json', ...flags, STUCK]).stdout).findings).toMatchObject([
    { cluster: 'east', certainty: 'suspected' },
  ]);
});
