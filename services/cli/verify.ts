import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import type { Scenario } from '../../machines/model/scenario.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { Progress } from '../program/progress.js';
import { warn } from '../program/terminal.js';
import { cannotWrite, UserError } from '../program/user-error.js';
import type { OnProgress } from '../verify/jobs.js';
import type { Bounds } from '../verify/scenarios.js';
import { addConfigOptions, type ConfigOptions, loadConfig } from './config.js';
import type { ShownRun } from './verify-html.js';
import { formatRaces, formatVerification } from './verify-report.js';

interface VerifyOptions extends ConfigOptions {
  json?: boolean;
  full?: boolean;
  save?: string;
  html?: string;
  mutants?: boolean;
  races?: boolean;
  race?: string;
  fault?: string;
  scenario?: string;
}

interface Outcome {
  passed: boolean;
  json: object;
  text: string;
  /** What `--save` and `--html` write, and the config of the monitor that watched it. */
  shown?: { run: ShownRun; config: MonitorConfig };
}

export function registerVerify(program: Command): void {
  const ofScenarios = (flags: string, description: string): Option =>
    new Option(flags, description).conflicts(['races', 'race']);
  const command = program
    .command('verify')
    .description('model-check the charts; exits 1 when a property fails or a search is incomplete')
    .option('--json', 'print the result as JSON')
    .option('--full', 'use the larger bounds, which takes minutes')
    .addOption(
      ofScenarios(
        '--mutants',
        'also break each guard and timeout in turn, and see it caught',
      ).conflicts(['fault', 'scenario']),
    )
    .addOption(ofScenarios('--fault <name>', 'check only the scenarios of this fault'))
    .addOption(
      ofScenarios('--scenario <words>', 'check only these, such as "rwo, attach-fails, in-order"'),
    )
    .option('--races', "search Kubernetes' own protocol for its known races")
    .option('--race <name>', 'search for this race alone, and tell its story')
    .option(
      '--save <file>',
      'write the shortest counterexample, or the race, as a watch stream for `check`',
    )
    .option('--html <file>', 'write the same as an inspector page');
  addConfigOptions(command).action(async (options: VerifyOptions) => {
    process.exitCode = await runVerify(options);
  });
}

async function runVerify(options: VerifyOptions): Promise<number> {
  if (options.save !== undefined && resolve(options.save) === resolve(options.html ?? ''))
    throw new UserError('--save and --html name the same file');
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
  const page =
    options.html === undefined
      ? undefined
      : new (await import('./verify-html.js')).RunPage(options.html);
  const progress = new Progress();
  const check = options.races || options.race !== undefined ? checkRaces : checkScenarios;
  const { passed, json, text, shown } = await check(options, checked, (done, total) =>
    progress.show(() => `${done} of ${total} jobs`),
  ).finally(progress.clear);
  process.stdout.write(options.json ? `${JSON.stringify(json, null, 2)}\n` : text);
  if (shown && options.save !== undefined) save(options.save, shown.run.records);
  if (shown) await page?.write(shown.run, shown.config);
  else if (!options.json && (page || options.save !== undefined))
    process.stdout.write('\nNo run breaks a property, so no file was written.\n');
  return passed ? 0 : 1;
}

const unknown = (what: string, name: string, known: Iterable<string>): UserError =>
  new UserError(
    `there is no ${what} ${JSON.stringify(name)}; choose from ${[...known].sort().join(', ')}`,
  );

/** Each of a name's three parts narrows the choice, and any may be left out. */
async function select(
  { fault, scenario }: VerifyOptions,
  bounds: Bounds,
  config: MonitorConfig,
): Promise<Scenario[] | undefined> {
  if (fault === undefined && scenario === undefined) return undefined;
  const { scenarioName, scenariosOf } = await import('../verify/scenarios.js');
  const all = scenariosOf(bounds, config);
  const partsOf = (name: string): string[] => name.split(',').map((part) => part.trim());
  const faults = new Set(all.flatMap((each) => each.fault ?? []));
  if (fault !== undefined && ![...faults].some((name) => name === fault))
    throw unknown('fault', fault, faults);
  const wanted = [
    ...(fault === undefined ? [] : [fault]),
    ...(scenario === undefined ? [] : partsOf(scenario)),
  ];
  const known = new Set(all.map(scenarioName).flatMap(partsOf));
  const stray = wanted.find((part) => !known.has(part));
  if (stray !== undefined) throw unknown('profile, fault or delivery', stray, known);
  const selected = all.filter((each) =>
    wanted.every((part) => partsOf(scenarioName(each)).includes(part)),
  );
  if (selected.length === 0)
    throw new UserError(`no scenario within these bounds has ${wanted.join(' and ')}`);
  return selected;
}

async function checkScenarios(
  options: VerifyOptions,
  config: MonitorConfig,
  onProgress: OnProgress,
): Promise<Outcome> {
  const [{ verify }, { BOUNDS }] = await Promise.all([
    import('../verify/parallel.js'),
    import('../verify/scenarios.js'),
  ]);
  const bounds = BOUNDS[options.full ? 'full' : 'default'];
  const selected = await select(options, bounds, config);
  const result = await verify({
    bounds,
    config,
    selected,
    mutants: options.mutants === true,
    onProgress,
  });
  const counterexamples = result.counterexamples.map(
    ({ records: _records, steps: _steps, config: _config, ...rest }) => rest,
  );
  const [shortest] = result.counterexamples.toSorted((a, b) => a.story.length - b.story.length);
  return {
    passed: result.passed,
    json: { ...result, counterexamples },
    text: formatVerification(result),
    shown: shortest && {
      run: {
        title: `${shortest.property} (${shortest.scenario})`,
        summary: `${shortest.detail}.`,
        steps: shortest.steps,
        records: shortest.records,
      },
      config: shortest.config,
    },
  };
}

async function checkRaces(
  options: VerifyOptions,
  config: MonitorConfig,
  onProgress: OnProgress,
): Promise<Outcome> {
  const [{ verifyRaces }, { RACES }] = await Promise.all([
    import('../verify/races.js'),
    import('../../machines/model/races.js'),
  ]);
  const names = RACES.map(({ name }) => name);
  const race = RACES.find(({ name }) => name === options.race);
  if (options.race !== undefined && !race) throw unknown('race', options.race, names);
  if (!race && (options.html ?? options.save) !== undefined)
    throw new UserError(`a file holds one race, so name it with --race: ${names.join(', ')}`);
  const depth = options.full ? 'each-pair' : race ? 'races' : 'each-mishap';
  const { verification, runs } = await verifyRaces({
    races: race ? [race] : RACES,
    depth,
    config,
    onProgress,
  });
  const [run] = runs;
  const statement = verification.properties.find(({ name }) => name === race?.breaks)?.statement;
  return {
    passed: verification.passed,
    json: verification,
    text: formatRaces(verification),
    shown: race &&
      run && {
        run: {
          title: race.name,
          summary: `${race.summary} This breaks: ${statement}`,
          reference: race.reference,
          steps: run.steps,
          records: run.records,
        },
        config,
      },
  };
}

function save(path: string, records: unknown[]): void {
  try {
    writeFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  } catch (error) {
    throw cannotWrite(path, error);
  }
}
