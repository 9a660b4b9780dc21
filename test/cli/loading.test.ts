// Which packages the shipped command and library load.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ROOT, recordingPath, scratch } from '../pipeline/program.js';
import { BIN, manifest } from './package.js';

const PASTE = join(ROOT, 'test/fixtures/captures/stage-fails/snapshot/describe-pod.txt');

const LOADED_BY_CHECK = [
  'commander',
  'encoding-sniffer',
  'iconv-lite',
  'js-yaml',
  'safer-buffer',
  'tinyqueue',
  'whatwg-encoding',
  'xstate',
  'zod',
];

const asModule = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;

/** The packages that a run of node loads: by `import`, by `require`, or as a part of the bundle. */
function packagesLoadedBy(...nodeArgs: string[]) {
  const log = scratch('loaded');
  writeFileSync(log, '');
  const note = `import { appendFileSync } from 'node:fs';
    const note = (path) => appendFileSync(${JSON.stringify(log)}, path + '\\n');`;
  const hook = `${note}
    export const load = (url, context, next) => (note(url), next(url, context));`;
  const preload = `${note}
    import { createRequire, register } from 'node:module';
    register(${JSON.stringify(asModule(hook))});
    process.on('exit', () => Object.keys(createRequire(process.execPath).cache).forEach(note));`;
  const { status, stderr } = spawnSync(
    process.execPath,
    ['--import', asModule(preload), ...nodeArgs],
    { cwd: ROOT, encoding: 'utf8' },
  );
  const loaded = readFileSync(log, 'utf8');
  // In the bundle, a comment gives the path of each file that was inlined.
  const inlined = loaded
    .match(/^file:.*\/dist\/bundle\/.*/gm)
    .flatMap((url) => readFileSync(new URL(url), 'utf8').match(/^\/\/ node_modules\/.*/gm) ?? []);
  const paths = [loaded, ...inlined].join('\n').matchAll(/node_modules\/((?:@[^/]+\/)?[^/]+)/g);
  return { status, stderr, packages: [...new Set([...paths].map(([, name]) => name))].sort() };
}

test.each([
  ['a paste', () => [PASTE]],
  ['a recording', () => ['--json', recordingPath('stage-fails')]],
  ['a report', () => ['--html', scratch('report.html'), PASTE]],
])(
  'check of %s loads no store, Kafka, Kubernetes client or other package that it does not use',
  (_, args) => {
    expect(packagesLoadedBy(BIN, 'check', ...args())).toEqual({
      status: 1,
      stderr: '',
      packages: LOADED_BY_CHECK,
    });
  },
);

test('nor does the library, but for the three that it is made of', () => {
  expect(packagesLoadedBy('--input-type=module', '-e', "import 'volstate'")).toEqual({
    status: 0,
    stderr: '',
    packages: ['tinyqueue', 'xstate', 'zod'],
  });
});

test('the hook does see the store and the Kubernetes client where they are loaded', () => {
  const missing = scratch('missing');
  expect(packagesLoadedBy(BIN, 'replay', '--store', missing).packages).toEqual(
    expect.arrayContaining(['better-sqlite3', 'kysely']),
  );
  expect(packagesLoadedBy(BIN, 'check', '--kube', '--kubeconfig', missing).packages).toContain(
    '@kubernetes/client-node',
  );
});

test('every worker that the shipped command starts is beside it', () => {
  const folder = dirname(BIN);
  const workers = readdirSync(folder)
    .flatMap((file) => [
      ...readFileSync(join(folder, file), 'utf8').matchAll(/new URL\("(\.\/.*?)"/g),
    ])
    .map(([, path]) => path);
  expect(workers).toContain('./diagnosis-worker.js');
  expect(workers.filter((path) => !existsSync(join(folder, path)))).toEqual([]);
});

const IMPORTED =
  /(?:^import\b.*?|\bimport\(|(?<!`)\brequire(?:\$\d+)?\(|__require\(\)\)\(|\bcreateRequire\(import\.meta\.url\)\()["']((?:@[\w-]+\/)?\w[\w:.-]*)[^"']*["']/gm;

test('every package that the shipped code imports is a dependency', () => {
  const bundle = join(ROOT, 'dist/bundle');
  const imported = readdirSync(bundle, { recursive: true })
    .filter((file) => /\.(js|d\.ts)$/.test(file))
    .map((file) => readFileSync(join(bundle, file), 'utf8').replace(/^\s*(\*|\/\/).*$/gm, ''))
    .flatMap((source) => [...source.matchAll(IMPORTED)].map(([, name]) => name))
    .filter((name) => !isBuiltin(name) && name !== manifest.name);
  expect(imported).toEqual(expect.arrayContaining(['kafkajs', 'lz4js', 'protobufjs']));
  expect(imported.filter((name) => !(name in manifest.dependencies))).toEqual([]);
});
