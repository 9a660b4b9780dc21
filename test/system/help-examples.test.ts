// Runs every example in every --help through a shell, on a stand-in cluster and the test broker.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { commandNames, examplesOf } from '../cli/help.js';
import { BIN } from '../cli/package.js';
import { node, startFakeApiServer } from '../collector/fake-api-server.js';
import { ROOT, recordingPath, scratch } from '../pipeline/program.js';
import { sharedBroker } from './broker.js';

const TIMEOUT_MS = 300_000;
const PASTE = join(ROOT, 'test/fixtures/captures/stage-fails/snapshot/describe-pod.txt');
const LIST = join(ROOT, 'test/fixtures/drains/clear/before.json');
const IS_RUNNING = /Open the inspector|in step with the cluster/;

const broker = sharedBroker();

/** An empty folder, with `volstate` and a `kubectl` that describes a stuck pod, or lists a healthy cluster, on the PATH. */
async function openShell() {
  const bin = scratch('bin');
  const cwd = dirname(bin);
  mkdirSync(bin);
  symlinkSync(BIN, join(bin, 'volstate'));
  writeFileSync(
    join(bin, 'kubectl'),
    `#!/bin/sh\nif [ "$1" = get ]; then sed s/node-a-101/node-a/g '${LIST}'; else cat '${PASTE}'; fi\n`,
    { mode: 0o755 },
  );
  const api = await startFakeApiServer();
  api.items.pods = [{ metadata: { name: 'db-0', namespace: 'shop', uid: 'db-0' }, spec: {} }];
  api.items.nodes = [node('node-a')];
  const names = await broker.names();
  const env = {
    PATH: [bin, process.env.PATH].join(delimiter),
    KUBECONFIG: api.kubeconfig,
    VOLSTATE_HTTP_PORT: '0',
    VOLSTATE_KAFKA_GROUP: names.group,
    VOLSTATE_KAFKA_FACTS_TOPIC: names.facts,
    VOLSTATE_KAFKA_FINDINGS_TOPIC: names.findings,
    VOLSTATE_KAFKA_DEAD_LETTER_TOPIC: names.deadLetters,
  };

  /** A command that runs until it is stopped is stopped once it is under way. */
  async function run(line: string) {
    const local = line
      .replace(/--kafka \S+/, `--kafka ${broker.address}`)
      .replace(/--topic \S+/, `--topic ${names.inputs[0]}`);
    const child = spawn('bash', ['-o', 'pipefail', '-c', local], {
      cwd,
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: TIMEOUT_MS,
      killSignal: 'SIGKILL',
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        output += text;
        if (!child.killed && IS_RUNNING.test(output)) child.kill();
      });
    }
    const [code] = await once(child, 'close');
    return { line, code, output };
  }
  return { cwd, run };
}

test.each([[[]], ...commandNames().map((name) => [[name]])])(
  'the examples of %j work',
  async (command) => {
    const { cwd, run } = await openShell();
    if (command[0] === 'replay') {
      await run(`volstate serve --store volstate.db '${recordingPath('stage-fails')}'`);
    }
    if (command[0] === 'remove-cluster') {
      await run('volstate serve --kafka localhost:9092 --topic events --store fleet.db');
    }
    const examples = examplesOf(...command);
    expect(examples.length).toBeGreaterThan(0);
    for (const line of examples) {
      const result = await run(line);
      const hasFinding = result.code === 1 && /-stalled|attached-elsewhere/.test(result.output);
      const mayFind = /volstate (check|replay)/.test(line);
      expect(result).toEqual({
        line,
        code: mayFind && hasFinding ? 1 : 0,
        output: expect.not.stringMatching(/^volstate: |"level":"error"/m),
      });
      for (const [, file] of line.matchAll(/(?:>|--html|--out|--truth|--store) (\S+)/g)) {
        expect(statSync(join(cwd, file)).size).toBeGreaterThan(0);
      }
    }
  },
  TIMEOUT_MS,
);

test.each([
  'volstate simulate --volumes 1000000 | head -1',
  'volstate collect --out - 2>&1 | head -1',
  'volstate verify --fault attach-fails | head -0',
])(
  'a real pipe that closes is no error: %s',
  async (line) => {
    const { cwd, run } = await openShell();
    expect(await run(`{ ${line}; } > first-line`)).toMatchObject({ code: 0, output: '' });
    expect(readFileSync(join(cwd, 'first-line'), 'utf8')).toMatch(/^(\{.*\}\n)?$/);
  },
  TIMEOUT_MS,
);
