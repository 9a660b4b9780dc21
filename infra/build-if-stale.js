// Runs `npm run build`, unless dist/ is what the last such run made of the same sources.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { digestOf } from './digest.js';

const SOURCES = [
  'schemas',
  'machines',
  'services',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'vite.config.js',
];
const STAMP_FILE = '.cache/build.digest';

// Taken first, so that an edit during the build leaves it stale.
const sourceDigest = digestOf(SOURCES);
const stamp = () => `${sourceDigest} ${digestOf(['dist'])}\n`;

if (!existsSync(STAMP_FILE) || readFileSync(STAMP_FILE, 'utf8') !== stamp()) {
  const { status } = spawnSync('npm run build', { shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
  mkdirSync(dirname(STAMP_FILE), { recursive: true });
  writeFileSync(STAMP_FILE, stamp());
}
