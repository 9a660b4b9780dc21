// `npm run bench`. docs/performance.md has the method.
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { benchFile } from './measure.js';
import { fleet, log, paste, watch } from './rows/check.js';
import { instances } from './rows/instances.js';
import { latency } from './rows/latency.js';
import { million } from './rows/million.js';
import { monitor } from './rows/monitor.js';
import { mounted } from './rows/mounted.js';
import { length, volumes } from './rows/scaling.js';
import { serve, serveFleet } from './rows/serve.js';

const FULL_RUNS = 5;
const ROWS = {
  watch,
  fleet,
  log,
  serve,
  'serve-fleet': serveFleet,
  monitor,
  instances,
  mounted,
  million,
  volumes,
  length,
  latency,
  paste,
};

const numberThat = (isValid, expected) => (text) => {
  if (isValid(Number(text))) return Number(text);
  throw new InvalidArgumentError(`Expected ${expected}.`);
};
const share = numberThat((value) => value > 0 && value <= 1, 'a number above 0, up to 1');
const count = numberThat((value) => Number.isInteger(value) && value > 0, 'a whole number from 1');

const command = new Command('npm run bench --')
  .addArgument(new Argument('[rows...]', 'the rows to run, else all').choices(Object.keys(ROWS)))
  .option('--scale <share>', 'the size of the inputs, as a share of the full size', share, 1)
  .option('--runs <count>', 'how many runs each figure is the median of', count, FULL_RUNS)
  .option('--watch-file <file>', 'measure this watch stream too, in the rows "watch" and "serve"')
  .option('--dist <folder>', 'measure the unbundled modules of this build, or of another')
  .option('--profile <folder>', 'write CPU profiles of check and serve there')
  .parse();
const { scale, runs, watchFile, dist, profile } = command.opts();
const { bin } = JSON.parse(readFileSync(benchFile('../../package.json'), 'utf8'));
const options = {
  runs,
  watchFile,
  dist: resolve(dist ?? benchFile('../../dist')),
  main: dist ? join(dist, 'services/cli/main.js') : benchFile(`../../${bin.volstate}`),
  nodeArgs: profile ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : [],
  scaled: (size) => Math.ceil(size * scale),
};

function cellsOf({ work, figure, unit, atLeast, atMost, detail = '' }) {
  const shown = `${figure.toFixed(2)} ${unit}`;
  if (atLeast === undefined && atMost === undefined) return [work, shown, '', '', detail];
  const [target, isMet] =
    atLeast === undefined
      ? [`at most ${atMost}`, figure <= atMost]
      : [`at least ${atLeast}`, figure >= atLeast];
  return [work, shown, target, isMet ? 'met' : 'missed', detail];
}

const table = [['Work', 'Figure', 'Target', 'Result', 'Measured']];
for (const name of command.args.length > 0 ? command.args : Object.keys(ROWS)) {
  try {
    for await (const row of ROWS[name](options)) {
      table.push(cellsOf(row));
      console.error(`${name}: ${table.at(-1).filter(Boolean).join(' | ')}`);
    }
  } catch (error) {
    console.error(`${name} failed: ${error.message}`);
    table.push([name, '', '', 'FAILED', '']);
    process.exitCode = 1;
  }
}

const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)));
const rule = widths.map((width) => '-'.repeat(width));
console.log(`\nNode ${process.version}, ${cpus().length} x ${cpus()[0].model}, median of ${runs}`);
if (scale < 1 || runs < FULL_RUNS || profile)
  console.log(`NOT THE FULL BENCHMARK: scale ${scale}, runs ${runs}${profile ? ', profiled' : ''}`);
console.log();
for (const row of table.toSpliced(1, 0, rule))
  console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
