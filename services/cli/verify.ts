import { writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import { Progress } from '../program/progress.js';
import { counted, warn } from '../program/terminal.js';
import { cannotWrite } from '../program/user-error.js';
import type { Sweep } from '../verify/scenarios.js';
import type { Verification } from '../verify/verify.js';
import { addConfigOptions, type ConfigOptions, loadConfig } from './config.js';

interface VerifyOptions extends ConfigOptions {
  json?: boolean;
  full?: boolean;
  save?: string;
  mutants?: boolean;
}

export function registerVerify(program: Command): void {
  const command = program
    .command('verify')
    .description('model-check the charts; exits 1 when a property fails or a search is incomplete')
    .option('--json', 'print the result as JSON')
    .option('--full', 'use the larger bounds, which takes minutes')
    .option('--mutants', 'also disable each guard and timeout in turn, and see it caught')
    .option('--save <file>', 'write the shortest counterexample as a watch stream for `check`');
  addConfigOptions(command).action(async (options: VerifyOptions) => {
    process.exitCode = await runVerify(options);
  });
}

async function runVerify(options: VerifyOptions): Promise<number> {
  const config = loadConfig(options, []);
  if (Object.keys({ ...config.drivers, ...config.storageClasses }).length > 0) {
    warn('timeouts for drivers and storage classes are not checked; pass them with --timeout');
  }
  const checked = {
    ...config,
    drivers: {},
    storageClasses: {},
    ignore: { namespaces: [], rules: [] },
  };
  const [{ verify }, { BOUNDS }] = await Promise.all([
    import('../verify/parallel.js'),
    import('../verify/scenarios.js'),
  ]);
  const progress = new Progress();
  const result = await verify({
    bounds: BOUNDS[options.full ? 'full' : 'default'],
    config: checked,
    mutants: options.mutants === true,
    onProgress: (done, total) => progress.show(() => `${done} of ${total} jobs`),
  }).finally(progress.clear);
  const counterexamples = result.counterexamples.map(({ records: _records, ...rest }) => rest);
  process.stdout.write(
    options.json
      ? `${JSON.stringify({ ...result, counterexamples }, null, 2)}\n`
      : formatVerification(result),
  );
  const [shortest] = result.counterexamples.toSorted((a, b) => a.story.length - b.story.length);
  if (options.save !== undefined && shortest) save(options.save, shortest.records);
  return result.passed ? 0 : 1;
}

function save(path: string, records: unknown[]): void {
  try {
    writeFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

const FAULTS = {
  none: 'no fault',
  once: 'each fault in one profile',
  each: 'each fault in each profile',
};

function formatSweep({
  faults,
  strikesEarly,
  profiles,
  deliveries,
  everyOrder,
  disturbances,
  userActions,
}: Sweep): string {
  const what = `${FAULTS[faults]}${strikesEarly ? ', struck early' : ''}${profiles ? ` (${profiles.join(', ')})` : ''}`;
  const order = `steps in ${everyOrder ? 'every order' : 'turn'}`;
  return `  ${[what, deliveries.join(', '), order, counted(disturbances, 'disturbance'), ...(userActions ? [counted(userActions, 'user action')] : [])].join('; ')}`;
}

export function formatVerification(result: Verification): string {
  const { properties, bounds, incomplete, counterexamples } = result;
  const count = (amount: number): string => amount.toLocaleString('en-US');
  const verdict = (holds: boolean | null): string =>
    holds === null ? 'unknown' : holds ? 'holds' : 'FAILS';
  const lines = [
    ...properties.flatMap(({ name, holds, statement, detail }) => [
      `${name.padEnd(9)}${verdict(holds).padEnd(8)}${statement}`,
      ...(name === 'live' && detail ? detail.split('; ').map((part) => `  ${part}`) : []),
    ]),
    '',
    `${count(result.states)} states and ${count(result.transitions)} transitions in ${result.scenarios} scenarios.`,
    `Bounds: ${bounds.volumes} volume, ${bounds.nodes} nodes, ${bounds.pods} pods; one fault and one delivery switch at a time.`,
    `Profiles: ${bounds.profiles.join(', ')}.`,
    ...bounds.sweeps.map(formatSweep),
    ...(result.mutants ?? []).map(
      ({ chart, name, caughtBy }) =>
        `without ${chart}.${name}: ${caughtBy ? `caught by ${caughtBy}` : 'SURVIVES'}`,
    ),
    ...incomplete.map(
      (name) => `incomplete: ${name} has more than ${count(bounds.maxStates)} states`,
    ),
    ...counterexamples.flatMap(({ property, detail, scenario, story, isReproduced }) => [
      '',
      `${property}: ${detail} (${scenario})`,
      ...story,
      ...(isReproduced
        ? []
        : ['A fresh monitor passes this run, so the state key merges states that differ.']),
    ]),
  ];
  return `${lines.join('\n')}\n`;
}
