// `npm run test:model`. A pass records what it was run on, and --if-changed trusts that record.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { digestOf } from '../../infra/digest.js';

const PASSED_FILE = 'test/model-passed.sha256';
const INPUT_PATHS = [
  'schemas',
  'machines',
  ...['diagnosis', 'ingest', 'monitor', 'program', 'verify'].map((name) => `services/${name}`),
  'services/cli/verify.ts',
  'test/model',
];

function inputDigest() {
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
  const versions = ['xstate', 'zod'].map((name) => packages[`node_modules/${name}`].version);
  // full.test.ts checks the table of races.
  const raceRows = readFileSync('docs/model.md', 'utf8').match(/^\| \[`.*/gm) ?? [];
  return `${digestOf(INPUT_PATHS, [...versions, ...raceRows].join('\n'))}\n`;
}

const { values: flags } = parseArgs({ options: { 'if-changed': { type: 'boolean' } } });
const digest = inputDigest();

if (
  flags['if-changed'] &&
  existsSync(PASSED_FILE) &&
  readFileSync(PASSED_FILE, 'utf8') === digest
) {
  console.log(`NOT RUN: the model tier. Its inputs are those of its last pass (${PASSED_FILE}).`);
} else {
  const command = 'npm run jest -- --selectProjects model --maxWorkers 1';
  const { status } = spawnSync(command, { shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(PASSED_FILE, digest);
  console.log(`Commit ${PASSED_FILE}, so that CI need not run this again.`);
}
