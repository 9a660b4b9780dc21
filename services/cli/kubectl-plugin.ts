#!/usr/bin/env node

// `kubectl volstate`: `check --kube` and `preflight --kube`, with kubectl's way of naming things.
import type { CheckOptions } from './check.js';
import { registerExplain } from './explain.js';
import type { PreflightOptions } from './preflight.js';
import { addCheckOptions, addPreflightCommand, createProgram, runProgram } from './program.js';

const objectOf = (...words: (string | undefined)[]): string => words.filter(Boolean).join('/');

const program = createProgram('kubectl volstate', 'Finds stuck volumes in the current context')
  .usage('[TYPE/NAME | TYPE NAME | command] [options]')
  .enablePositionalOptions()
  .argument('[type]', 'pod, pvc, pv, node, deployment or statefulset (default: the whole cluster)')
  .argument('[name]')
  .option(
    '-n, --namespace <name>',
    "only this namespace (default: the context's if it has the object, else all)",
  )
  .option('-A, --all-namespaces', 'show the objects of that name in every namespace');

addCheckOptions(program).action(
  async (
    type: string | undefined,
    name: string | undefined,
    options: CheckOptions & { allNamespaces?: boolean },
  ) => {
    const { runCheck } = await import('./check.js');
    const kube = objectOf(type, name) || true;
    const prefersOwnNamespace = !options.allNamespaces;
    process.exitCode = await runCheck([], { ...options, kube, prefersOwnNamespace });
  },
);

addPreflightCommand(program)
  .argument('[name]', 'as in `node NAME`')
  .action(async (type: string, name: string | undefined, options: PreflightOptions) => {
    const node = objectOf(type, name);
    const { runPreflight } = await import('./preflight.js');
    // Flags that come before the command, such as --context, hold for it too.
    process.exitCode = await runPreflight(node, [], { ...program.opts(), ...options, kube: true });
  });
registerExplain(program);

await runProgram(program);
