// What `volstate` and `kubectl volstate` share: their settings, their main commands' flags, and failure.
import { Command, CommanderError, Option } from 'commander';
import { tuneOptimiser } from '../program/optimiser.js';
import { printable, warn } from '../program/terminal.js';
import { UserError } from '../program/user-error.js';
import { VERSION } from '../program/version.js';
import { addConfigOptions, addKubeOptions } from './config.js';

/** The command could not do its job. 1 is kept for "a finding is open". */
const EXIT_FAILED = 2;

export const createProgram = (name: string, description: string): Command =>
  new Command(name)
    .description(description)
    .version(VERSION)
    .exitOverride()
    .configureOutput({ outputError: (text) => warn(text.replace(/^error: /, '').trim()) });

export function addCheckOptions(command: Command): Command {
  command
    .option('--json', 'print the incidents and findings as JSON')
    .addOption(
      new Option('-o, --output <format>', 'a table has one line a finding')
        .choices(['text', 'table', 'json'])
        .conflicts('json'),
    )
    .addOption(
      new Option('--fail-on <level>', 'exit 1 only for such an open finding, or a worse one') //
        .choices(['critical', 'warning', 'confirmed']),
    )
    .option('--all', 'print every finding in full, not a sample of each incident')
    .option('--html <file>', 'also write the inspector for this input, as one file');
  return addConfigOptions(addKubeOptions(command));
}

export function addPreflightCommand(program: Command): Command {
  const command = program
    .command('preflight')
    .description(
      "say what a drain would do to a node's volumes; exits 1 if something is known against it",
    )
    .argument('<node>', 'node/NAME')
    .option('--json', 'print the result as JSON')
    .addOption(
      new Option('-o, --output <format>', 'json is the same as --json').choices(['text', 'json']),
    )
    .option('-n, --namespace <name>', 'the namespace to list, if you may not list them all');
  return addConfigOptions(addKubeOptions(command));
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

export async function runProgram(program: Command): Promise<void> {
  tuneOptimiser();
  // A reader that has seen enough, such as `head`, closes the pipe; the verdict stands.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') fail(new UserError(`cannot write the result: ${error.message}`));
  });
  process.stderr.on('error', () => {
    // There is nowhere left to say so.
  });
  await program.parseAsync().catch(fail);
}
