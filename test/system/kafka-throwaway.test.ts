// `npm run kafka`, as a user runs it.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ROOT, scratch, until } from '../pipeline/program.js';
import { clientOf } from './broker.js';
import { tool } from './tools.js';

const MAIN = join(ROOT, 'infra/kafka/main.js');

const refusalOf = (args: string[], env = process.env) => {
  const { status, stdout, stderr } = spawnSync(process.execPath, [MAIN, ...args], {
    env,
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  return stderr;
};

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)(
  'it prints the address of a broker that works, and leaves nothing after %s',
  async (signal) => {
    const TMPDIR = dirname(scratch('unused'));
    const npm = spawn('npm', ['run', '--silent', 'kafka'], {
      cwd: ROOT,
      env: { ...process.env, TMPDIR },
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const closed = once(npm, 'close');
    const dataFolders = () => readdirSync(TMPDIR).filter((name) => name.startsWith('volstate-'));
    let stdout = '';
    npm.stdout.on('data', (text) => {
      stdout += text;
    });
    try {
      await until(
        () => 'the address',
        () => stdout.endsWith('\n'),
      );
      const broker = clientOf(stdout.trim());
      broker.produce('made-by-use', ['hello']);
      expect(broker.consume('made-by-use')).toMatchObject([{ value: 'hello' }]);
      expect(dataFolders()).toHaveLength(1);
    } finally {
      npm.kill(signal);
      await closed;
    }
    expect(stdout).toMatch(/^127\.0\.0\.1:\d+\n$/);
    expect(dataFolders()).toEqual([]);
    const port = Number(stdout.split(':')[1]);
    await expect(once(connect(port, '127.0.0.1'), 'connect')).rejects.toThrow('ECONNREFUSED');
  },
);

test('it says what to install', () => {
  const bin = scratch('bin');
  mkdirSync(bin);
  // No class path is cached for this version, so it takes Maven.
  const env = { PATH: bin, VOLSTATE_KAFKA_VERSION: '0.0.0' };
  expect(refusalOf([], env)).toMatch(/needs Java 17 or newer, and java was not found. Install/);

  symlinkSync(tool('java'), join(bin, 'java'));
  expect(refusalOf([], env)).toMatch(/mvn was not found. Install/);

  const old = scratch('bin');
  mkdirSync(old);
  const script = `#!/bin/sh\necho 'openjdk version "1.8.0_392"' >&2\n`;
  writeFileSync(join(old, 'java'), script, { mode: 0o755 });
  expect(refusalOf([], { ...env, JAVA_HOME: dirname(old) })).toMatch(/java is 1.8.0_392. Install/);
});

test('it refuses a port that is taken, or is none', async () => {
  const server = createServer().listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  expect(refusalOf(['--port', String(port)])).toContain(`cannot listen on 127.0.0.1:${port}`);
  server.close();
  expect(refusalOf(['--port', '65536'])).toContain('--port takes a number');
});
