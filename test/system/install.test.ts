// Installs the working tree outside the checkout, as a user would, with the registry's packages.
//
// better-sqlite3's install script is offered the checkout's addon as its prebuilt binary, since
// `npm ci` has shown that it compiles, and these installs would compile it three more times.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { libraryExamples, manifest } from '../cli/package.js';
import { ROOT, until } from '../pipeline/program.js';
import { findingRows, inBrowser } from './browser.js';

const INSTALL_TIMEOUT_MS = 900_000;
const STUCK = 'node_modules/volstate/examples/stage-fails.jsonl';
const ADDON = 'build/Release/better_sqlite3.node';
const STALE = ['dist/services/stale.js', 'dist/bundle/command/stale.js', 'dist/inspector/stale.js'];

const work = mkdtempSync(join(tmpdir(), 'volstate-install-'));
const repository = join(work, 'repository');
afterAll(() => rmSync(work, { recursive: true }), INSTALL_TIMEOUT_MS);

// `npm run` puts the checkout's tools on the PATH, where they would hide one that a build lacks.
const ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(package|lifecycle|config_(local_prefix|loglevel))|NODE_ENV|GIT_DIR)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(':')
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(':'),
};

async function run(cwd: string, program: string, args: string[], env = {}) {
  const options = { cwd, env: { ...ENV, ...env }, maxBuffer: 2 ** 26 };
  const {
    code = 0,
    stdout,
    stderr,
  } = await promisify(execFile)(program, args, options).catch((failure) => failure);
  return { code, stdout: stdout as string, stderr: stderr as string };
}

async function succeed(...args: Parameters<typeof run>) {
  const { code, stdout, stderr } = await run(...args);
  if (code !== 0) throw new Error(`${args[1]} ${args[2]} exited ${code}:\n${stdout}${stderr}`);
  return stdout;
}

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** A repository whose one commit is the working tree, uncommitted changes included. */
beforeAll(async () => {
  const listed = await succeed(ROOT, 'git', ['ls-files', '-z', '-co', '--exclude-standard']);
  for (const file of listed.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  await succeed(repository, 'git', ['init', '-q']);
  await succeed(repository, 'git', ['add', '-A']);
  await succeed(repository, 'git', [...author, 'commit', '-q', '--no-gpg-sign', '-m', 'Test']);
}, INSTALL_TIMEOUT_MS);

beforeAll(async () => {
  const folder = join(ROOT, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const archive = join(work, `better-sqlite3-v${version}-${target}.tar.gz`);
  await succeed(folder, 'tar', ['-czf', archive, ADDON]);
});

async function install(project: string, spec: string) {
  write(join(project, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  const tools = ['typescript', '@types/node'].map(
    (name) => `${name}@${manifest.devDependencies[name]}`,
  );
  // On Node 20 this fails without the pin of light-my-request, whose later versions need Node 22.
  await succeed(project, 'npm', ['install', '--engine-strict', spec, ...tools], {
    npm_config_better_sqlite3_local_prebuilds: work,
    npm_config_prefer_offline: 'true',
  });
}

async function installFromPack(project: string) {
  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  for (const file of STALE) write(join(repository, file), '');
  await succeed(repository, 'npm', ['pack', '--pack-destination', work]);
  await install(project, join(work, `volstate-${manifest.version}.tgz`));
}

const installFromGit = (project: string) => install(project, `git+${pathToFileURL(repository)}`);

/** Each line that expects an error fails the compilation if the types are `any` or say too much. */
const TYPE_CHECKS = `
import { createMonitor, type Finding, findingSchema, simulate, volumeMachine } from 'volstate';
import { StateMachine } from 'xstate';

export function unused(value: unknown): Finding {
  // @ts-expect-error
  createMonitor().state;
  // @ts-expect-error
  createMonitor().apply({ kind: 'Pod' });
  // @ts-expect-error
  createMonitor({ timeouts: { 'no-such-rule': '1m' } });
  // @ts-expect-error
  findingSchema.parse(value).noSuchField;
  return findingSchema.parse(value);
}
const { faults } = simulate({ volumes: 5, seed: 1, faultShare: 1 });
console.log(volumeMachine instanceof StateMachine, [...faults].length > 0);
`;

describe.each([
  ['pack', installFromPack],
  ['git', installFromGit],
])('installed from %s', (name, installInto) => {
  const project = join(work, name);
  const volstate = join(project, 'node_modules/.bin/volstate');
  beforeAll(() => installInto(project), INSTALL_TIMEOUT_MS);

  test('the package holds what a user needs, and nothing else', () => {
    const folder = join(project, 'node_modules/volstate');
    const files = readdirSync(folder, { recursive: true }).filter(
      (file) => /\.\w+$/.test(file) && !file.startsWith('node_modules'),
    );
    const wanted =
      /^(package\.json|README\.md|LICENSE|(docs|examples|dist\/bundle)\/.*|dist\/inspector\/page\.\w+)$/;
    expect(files.filter((file) => !wanted.test(file) || /stale|layout/.test(file))).toEqual([]);
    expect(files).toEqual(expect.arrayContaining(['docs/rules.md', 'docs/library.md']));
    const declared = files.filter((file) => file.endsWith('.d.ts'));
    const isPublic = /\/(schemas\/.*|(machines|services\/library)\/[^/]+)$/;
    expect(declared.filter((file) => !isPublic.test(file))).toEqual([]);
  });

  test('check finds a stall, and writes its report', async () => {
    expect(await run(project, volstate, ['check', '--html', 'report.html', STUCK])).toEqual({
      code: 1,
      stdout: expect.stringMatching(/^WARNING mount-stalled: /),
      stderr: '',
    });
    expect(readFileSync(join(project, 'report.html'), 'utf8')).toContain('id="report"');
  });

  test('the kubectl plugin is installed beside it', async () => {
    const { stdout } = await run(project, join(project, 'node_modules/.bin/kubectl-volstate'), [
      '--help',
    ]);
    expect(stdout).toMatch(/^Usage: kubectl volstate /);
  });

  test('serve stores the finding, shows it in the inspector, and diagnoses a paste', async () => {
    const args = ['serve', STUCK, '--port', '0', '--store', 'volstate.db'];
    const child = spawn(volstate, args, { cwd: project, env: ENV });
    const exited = once(child, 'close');
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        output += text;
      });
    }
    try {
      const url = await until(
        () => `the address: ${output}`,
        () => {
          if (child.exitCode !== null) throw new Error(`serve exited: ${output}`);
          return /^Open the inspector at (\S+)\n/m.exec(output)?.[1];
        },
      );
      await inBrowser(async ({ open }) => {
        expect(await findingRows(await open(url)).textContent()).toContain('cannot mount');
      });
      const diagnosis = await fetch(`${url}api/diagnosis`, {
        method: 'POST',
        headers: { 'content-type': 'application/octet-stream' },
        body: readFileSync(join(project, STUCK)),
      });
      expect((await diagnosis.json()).findings).toMatchObject([
        { finding: { rule: 'mount-stalled' } },
      ]);
    } finally {
      child.kill();
    }
    expect(await exited).toEqual([0, null]);
    expect((await run(project, volstate, ['replay'])).stdout).toContain('mount-stalled');
  });

  test('without the addon, check works and serve says how to build it', async () => {
    const addon = join(project, 'node_modules/better-sqlite3', ADDON);
    renameSync(addon, `${addon}.away`);
    try {
      expect(await run(project, volstate, ['check', STUCK])).toMatchObject({ code: 1, stderr: '' });
      expect(await run(project, volstate, ['serve', STUCK, '--port', '0'])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`${name}, run "npm rebuild better-sqlite3`),
      });
    } finally {
      renameSync(`${addon}.away`, addon);
    }
  });

  test('TypeScript programs compile against the library, and run', async () => {
    const [example, actors] = libraryExamples();
    write(join(project, 'example.ts'), example);
    write(join(project, 'actors.ts'), actors);
    write(join(project, 'types.ts'), TYPE_CHECKS);
    const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
    await succeed(project, 'node_modules/.bin/tsc', [
      ...flags,
      'example.ts',
      'actors.ts',
      'types.ts',
    ]);
    expect(await succeed(project, 'node', ['example.js', STUCK])).toMatch(/^raised mount-stalled /);
    expect(await succeed(project, 'node', ['types.js'])).toBe('true true\n');
  });
});
