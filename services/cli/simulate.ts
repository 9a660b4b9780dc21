import { createWriteStream, fstatSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { Progress } from '../program/progress.js';
import { cannotWrite } from '../program/user-error.js';
import { SIMULATION_DEFAULTS } from '../verify/simulator/defaults.js';

const MAX_VOLUMES = 1_000_000;

interface SimulateOptions {
  volumes: number;
  seed: number;
  faultShare: number;
  truth?: string;
}

function numberIn(range: z.ZodNumber, expected: string): (text: string) => number {
  const schema = z.string().trim().min(1).transform(Number).pipe(range);
  return (text) => {
    const { data } = schema.safeParse(text);
    if (data === undefined) throw new InvalidArgumentError(`Expected ${expected}.`);
    return data;
  };
}

function* linesOf(values: Iterable<unknown>): Generator<string> {
  for (const value of values) yield `${JSON.stringify(value)}\n`;
}

function* counting(records: Iterable<unknown>): Generator<unknown> {
  const progress = new Progress();
  let count = 0;
  try {
    for (const record of records) {
      count += 1;
      progress.show(() => `Wrote ${count} records`);
      yield record;
    }
  } finally {
    progress.clear();
  }
}

async function runSimulate({ truth, ...options }: SimulateOptions): Promise<void> {
  const { simulate } = await import('../verify/simulator/simulate.js');
  const { records, faults } = simulate(options);
  if (truth !== undefined) {
    await pipeline(linesOf(faults), createWriteStream(truth)).catch(
      (error: NodeJS.ErrnoException) => {
        throw error.syscall ? cannotWrite(truth, error) : error;
      },
    );
  }
  // Whatever reads a pipe may be using the terminal itself.
  const output = fstatSync(process.stdout.fd).isFile() ? counting(records) : records;
  await pipeline(linesOf(output), process.stdout).catch((error: NodeJS.ErrnoException) => {
    // The program's own listener on stdout handles a failed write.
    if (!error.syscall) throw error;
  });
}

export function registerSimulate(program: Command): void {
  program
    .command('simulate')
    .description('write the records of a simulated cluster, with random faults, to standard output')
    .option(
      '--volumes <count>',
      'how many volumes',
      numberIn(z.number().int().min(1).max(MAX_VOLUMES), `a whole number from 1 to ${MAX_VOLUMES}`),
      SIMULATION_DEFAULTS.volumes,
    )
    .option(
      '--seed <number>',
      'the same seed gives the same records',
      numberIn(z.number().int(), 'a whole number'),
      SIMULATION_DEFAULTS.seed,
    )
    .option(
      '--fault-share <share>',
      'the share of volumes that get a fault',
      numberIn(z.number().min(0).max(1), 'a number from 0 to 1'),
      SIMULATION_DEFAULTS.faultShare,
    )
    .option('--truth <file>', 'write the true faults there, one JSON object a line')
    .action(runSimulate);
}
