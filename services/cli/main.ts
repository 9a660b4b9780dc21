#!/usr/bin/env node

import { Command, CommanderError } from 'commander';
import { printable, warn } from '../program/terminal.js';
import { UserError } from '../program/user-error.js';
import { VERSION } from '../program/version.js';
import type { CheckOptions } from './check.js';
import { registerCollect } from './collect.js';
import { addConfigOptions, addKubeOptions, addTimeOptions } from './config.js';
import { addExamples } from './examples.js';
import { registerExplain } from './explain.js';
import { registerMachines } from './machines.js';
import { registerRemoveCluster } from './remove-cluster.js';
import { registerReplay } from './replay.js';
import { registerServe } from './serve.js';
import { registerSimulate } from './simulate.js';
import { registerVerify } from './verify.js';

/** The command could not do its job. 1 is kept for "a finding is open". */
const EXIT_FAILED = 2;

function createProgram(): Command {
  const program = new Command('volstate')
    .description('Finds stuck Kubernetes volumes')
    .version(VERSION)
    .exitOverride()
    .configureOutput({ outputError: (text) => warn(text.replace(/^error: /, '').trim()) });
  const check = program
    .command('check')
    .description(
      'diagnose logs, kubectl output, pastes and watch records; exits 1 when a finding is open',
    )
    .argument('[path...]', 'files, folders, archives, or - for standard input')
    .option('--json', 'print the incidents and findings as JSON')
    .option('--all', 'print every finding in full, not a sample of each incident')
    .option('--html <file>', 'also write the inspector for this input, as one file')
    .option(
      '--kube [object]',
      "list the current cluster instead; with pod/NAME or pvc/NAME, show that one's volumes",
    )
    .option('-n, --namespace <name>', 'the namespace of that object (default: any)');
  addKubeOptions(check);
  addConfigOptions(addTimeOptions(check)).action(async (paths: string[], options: CheckOptions) => {
    const { runCheck } = await import('./check.js');
    process.exitCode = await runCheck(paths, options);
  });
  registerServe(program);
  registerCollect(program);
  registerReplay(program);
  registerRemoveCluster(program);
  registerExplain(program);
  registerMachines(program);
  registerSimulate(program);
  registerVerify(program);
  addExamples(program);
  return program;
}

function fail(error: unknown): void {
  process.exitCode = EXIT_FAILED;
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) process.exitCode = 0;
  } else if (error instanceof UserError) {
    warn(error.message);
  } else {
    const cause = (error instanceof Error && error.cause) || error;
    const stack = (cause instanceof Error && cause.stack) || String(cause);
    const lines = stack.split('\n').map(printable);
    process.stderr.write(`volstate: internal error: ${lines.join('\n')}\n`);
  }
}

// A reader that has seen enough, such as `head`, closes the pipe; the verdict stands.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(new UserError(`cannot write the result: ${error.message}`));
});
process.stderr.on('error', () => {
  // There is nowhere left to say so.
});

await createProgram().parseAsync().catch(fail);
