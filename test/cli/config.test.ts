import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { loadConfig } from '../../services/cli/config.js';

const folder = mkdtempSync(join(tmpdir(), 'volstate-'));
afterAll(() => rmSync(folder, { recursive: true }));

function load(yaml, flags = {}) {
  const config = join(folder, 'volstate.yaml');
  writeFileSync(config, yaml);
  return loadConfig({ config, ...flags });
}

test('flags beat the file', () => {
  const yaml = '\ufeffcluster: a\r\ntimeouts:\r\n  attach-stalled: 1m\r\n  mount-stalled: 90s\r\n';
  expect(load(yaml, { cluster: 'b', timeout: ['attach-stalled=5m'] })).toMatchObject({
    cluster: 'b',
    timeouts: { 'attach-stalled': 300_000, 'mount-stalled': 90_000 },
  });
});

test.each(['', '# nothing yet\n', '---\n'])('the file %j gives the defaults', (yaml) => {
  expect(load(yaml)).toEqual(loadConfig({}));
});

test.each([
  ['timeout: {}', /timeout: unknown key/],
  ['timeouts: {attach-staled: 1m}', /timeouts\.attach-staled: unknown key/],
  ['timeouts: {attach-stalled: 120}', /timeouts\.attach-stalled: expected a duration/],
  ['ignore: {rules: [nope]}', /ignore\.rules\.0: expected one of/],
  ['a: 1\n b: 2', /volstate\.yaml:2: not valid YAML/],
  ['cluster: a\n---\ncluster: b', /one YAML document/],
  ['cluster: "*"', /cluster: \* is reserved/],
  [Buffer.from('\ufeffcluster: a', 'utf16le'), /UTF-16/],
])('the file %j is refused', (yaml, message) => {
  expect(() => load(yaml)).toThrow(message);
});

test.each([
  ['attach-stalled', /expected RULE=DURATION/],
  ['double-attach=1m', /expected one of/],
  ['attach-stalled=5', /expected a duration/],
])('--timeout %s is refused', (setting, message) => {
  expect(() => loadConfig({ timeout: [setting] })).toThrow(message);
});
