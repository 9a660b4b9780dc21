// Finds the real programs that the system tests run, and installs those that are missing.
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const CONDA_PREFIX =
  process.env.VOLSTATE_TEST_CONDA ?? join(homedir(), '.cache', 'volstate-test-tools');
const CONDA_PACKAGES = [
  'kubernetes-server=1.34.3',
  'kubernetes-client=1.34.3',
  'etcd',
  'kubernetes-helm',
];
const FROM_CONDA = ['kube-apiserver', 'kube-controller-manager', 'kubectl', 'etcd', 'helm'];

const DEBIAN_PACKAGES = {
  initdb: 'postgresql',
  postgres: 'postgresql',
  promtool: 'prometheus',
  'prometheus-alertmanager': 'prometheus-alertmanager',
  kcat: 'kcat',
  java: 'default-jdk-headless',
  'chromium-headless-shell': 'chromium-headless-shell',
  nginx: 'nginx',
  openssl: 'openssl',
  journalctl: 'systemd',
};

function foldersOf(name) {
  if (FROM_CONDA.includes(name)) return [join(CONDA_PREFIX, 'bin')];
  // Debian keeps nginx and PostgreSQL's server programs off a user's PATH.
  const versions = existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : [];
  return [
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
    ...versions.map((version) => `/usr/lib/postgresql/${version}/bin`),
  ];
}

const find = (name) =>
  foldersOf(name)
    .map((folder) => join(folder, name))
    .find(existsSync);

const run = (program, args) =>
  promisify(execFile)(program, args, {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    maxBuffer: 2 ** 26,
  });

async function installFromConda() {
  if (FROM_CONDA.every(find) || spawnSync('micromamba', ['--version']).status !== 0) return;
  const verb = existsSync(join(CONDA_PREFIX, 'conda-meta')) ? 'install' : 'create';
  const flags = ['-y', '-q', '-p', CONDA_PREFIX, '--override-channels', '-c', 'conda-forge'];
  await run('micromamba', [verb, ...flags, ...CONDA_PACKAGES]);
}

async function installFromDebian() {
  const missing = Object.keys(DEBIAN_PACKAGES).filter((name) => !find(name));
  if (missing.length === 0 || process.getuid?.() !== 0) return;
  const packages = missing.map((name) => DEBIAN_PACKAGES[name]);
  await run('apt-get', ['update']);
  await run('apt-get', ['install', '-y', '--no-install-recommends', ...packages]);
}

/** Installs what it can. A program that stays missing fails the tests that need it. */
export async function installTools() {
  await Promise.all([installFromConda(), installFromDebian()]);
}

/** The path of a program. Throws, and says how to get it, when it is missing. */
export function tool(name) {
  const path = find(name);
  if (path) return path;
  throw new Error(
    FROM_CONDA.includes(name)
      ? `these tests need micromamba, to install ${CONDA_PACKAGES.join(' ')} in ${CONDA_PREFIX}`
      : `these tests need ${name}: apt-get install ${DEBIAN_PACKAGES[name] ?? name}`,
  );
}
