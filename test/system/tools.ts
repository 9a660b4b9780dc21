// Finds the real programs that the system tests run, and installs those that are missing.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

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
  chromium: 'chromium',
  nginx: 'nginx',
  openssl: 'openssl',
  journalctl: 'systemd',
};

/** A conda-forge environment with the Kubernetes programs. VOLSTATE_TEST_CONDA moves it. */
function condaPrefix() {
  const prefix =
    process.env.VOLSTATE_TEST_CONDA ?? join(homedir(), '.cache', 'volstate-test-tools');
  if (FROM_CONDA.every((name) => existsSync(join(prefix, 'bin', name)))) return prefix;
  if (spawnSync('micromamba', ['--version']).status !== 0) {
    throw new Error(
      `these tests need micromamba, to install ${CONDA_PACKAGES.join(' ')} in ${prefix}`,
    );
  }
  const verb = existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  execFileSync('micromamba', [
    verb,
    '-y',
    '-q',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    ...CONDA_PACKAGES,
  ]);
  return prefix;
}

function onPath(name) {
  // Debian keeps nginx and PostgreSQL's server programs off a user's PATH.
  const versions = existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : [];
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
    ...versions.map((version) => `/usr/lib/postgresql/${version}/bin`),
  ];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

function installDebian(name) {
  const pack = DEBIAN_PACKAGES[name];
  if (!pack || process.getuid?.() !== 0)
    throw new Error(`these tests need ${name}: apt-get install ${pack ?? name}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  execFileSync('apt-get', ['update'], { env });
  execFileSync('apt-get', ['install', '-y', '--no-install-recommends', pack], { env });
}

/** The path of a program. Throws when it can be neither found nor installed. */
export function tool(name: string): string {
  if (FROM_CONDA.includes(name)) return join(condaPrefix(), 'bin', name);
  if (!onPath(name)) installDebian(name);
  const path = onPath(name);
  if (!path) throw new Error(`${name} is missing, though its package is installed`);
  return path;
}
