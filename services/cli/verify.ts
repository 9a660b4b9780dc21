import { writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import { Progress } from '../program/progress.js';
import { warn } from '../program/terminal.js';
import { cannotWrite } from '../program/user-error.js';
import { addConfigOptions, type ConfigOptions, loadConfig } from './config.js';
import { formatVerification } from './verify-report.js';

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
