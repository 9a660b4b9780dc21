// The released volstate, built from the repository's history and kept in .cache/.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { ROOT, until } from '../pipeline/program.js';

const COMMIT = 'e6a5229';
const COMMAND = 'dist/bundle/command/volstate.js';

const git = (...args: string[]) => execFileSync('git', args, { cwd: ROOT, maxBuffer: 2 ** 28 });

/** Whether each package that the release runs on is installed here, at the version that it locked. */
function canSharePackages() {
  const { packages } = JSON.parse(git('show', `${COMMIT}:package-lock.json`).toString());
  return Object.keys(packages[''].dependencies).every((name) => {
    const manifest = join(ROOT, 'node_modules', name, 'package.json');
    const installed = existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).version;
    return installed === packages[`node_modules/${name}`].version;
  });
}

function npm(folder: string, ...args: string[]) {
  const env = { ...process.env, NODE_ENV: undefined };
  const { status, stdout, stderr } = spawnSync('npm', args, { cwd: folder, env, encoding: 'utf8' });
  if (status !== 0)
    throw new Error(`npm ${args.join(' ')} failed in ${COMMIT}:\n${stdout}${stderr}`);
}

/** The path of the release's command. Only the first call in a clone builds it. */
export function buildRelease() {
  if (spawnSync('git', ['cat-file', '-e', `${COMMIT}^{commit}`], { cwd: ROOT }).status !== 0) {
    throw new Error(
      `the upgrade test builds the release from commit ${COMMIT}, which git does not find here: use a full clone, or run git fetch --unshallow`,
    );
  }
  const sharesPackages = canSharePackages();
  const folder = join(
    ROOT,
    '.cache',
    `release-${COMMIT}-${sharesPackages ? 'linked' : 'installed'}`,
  );
  if (existsSync(folder)) return join(folder, COMMAND);

  // It gets its name last, so that a build that was cut short is never used.
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    execFileSync('tar', ['-x', '-C', draft], { input: git('archive', COMMIT) });
    if (sharesPackages) {
      symlinkSync(realpathSync(join(ROOT, 'node_modules')), join(draft, 'node_modules'));
      npm(draft, 'run', 'build');
    } else {
      // Its `prepare` script builds it.
      npm(draft, 'ci');
    }
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return join(folder, COMMAND);
}

const kills: (() => unknown)[] = [];
afterEach(() => {
  for (const kill of kills.splice(0)) kill();
});

/** Starts the release's `serve` on a free port, and waits for its address. */
export async function serveRelease(command: string, ...args: string[]) {
  const child = spawn(process.execPath, [command, 'serve', '--port', '0', ...args], {
    // kafkajs retries differently under NODE_ENV=test.
    env: { ...process.env, NODE_ENV: undefined },
  });
  kills.push(() => child.kill('SIGKILL'));
  const exited = once(child, 'close');
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const assertRunning = () => {
    if (child.exitCode !== null)
      throw new Error(`the release exited ${child.exitCode}: ${output.stderr}`);
  };
  const url = await until(
    () => `the release's address: ${output.stderr}`,
    () => {
      assertRunning();
      return /^Serving findings at (\S+)\n/m.exec(output.stdout)?.[1];
    },
  );
  async function stop() {
    child.kill();
    const [code] = await exited;
    return { code };
  }
  return { url, output, assertRunning, stop };
}
