#!/usr/bin/env node

import type { CheckOptions } from './check.js';
import { registerCollect } from './collect.js';
import { addTimeOptions } from './config.js';
import { addExamples } from './examples.js';
import { registerExplain } from './explain.js';
import { registerMachines } from './machines.js';
import type { PreflightOptions } from './preflight.js';
import { addCheckOptions, addPreflightCommand, createProgram, runProgram } from './program.js';
import { registerRemoveCluster } from './remove-cluster.js';
import { registerReplay } from './replay.js';
import { registerServe } from './serve.js';
import { registerSimulate } from './simulate.js';
import { registerVerify } from './verify.js';

const PATHS = 'files, folders, archives, or - for standard input';

const program = createProgram('volstate', 'Finds stuck Kubernetes volumes');

const check = program
  .command('check')
  .description(
    'diagnose logs, kubectl output, pastes and watch records; exits 1 when a finding is open',
  )
  .argument('[path...]', PATHS)
  .option(
    '--kube [object]',
    "list the current cluster instead; with a pod/, pvc/, pv/, node/, deployment/ or statefulset/ name, show that one's volumes",
  )
  .option('-n, --namespace <name>', 'with --kube: only this namespace (default: all)');
addTimeOptions(addCheckOptions(check)).action(async (paths: string[], options: CheckOptions) => {
  const { runCheck } = await import('./check.js');
  process.exitCode = await runCheck(paths, options);
});

addTimeOptions(addPreflightCommand(program))
  .argument('[path...]', PATHS)
  .option('--kube', 'list the current cluster instead')
  .action(async (node: string, paths: string[], options: PreflightOptions) => {
    const { runPreflight } = await import('./preflight.js');
    process.exitCode = await runPreflight(node, paths, options);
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

await runProgram(program);
