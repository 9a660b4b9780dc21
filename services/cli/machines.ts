import { Argument, type Command } from 'commander';
import { type ChartName, chartNameSchema } from '../../schemas/inspector.js';

export function registerMachines(program: Command): void {
  program
    .command('machines')
    .description('print the statecharts as XState JSON, to draw in the Stately editor')
    .addArgument(
      new Argument('[chart]', 'one chart; without it, all by name').choices(
        chartNameSchema.options,
      ),
    )
    .action(async (only: ChartName | undefined) => {
      const { RUNNERS } = await import('../../machines/runtime/runner.js');
      const definitions = Object.fromEntries(
        chartNameSchema.options.map((name) => [name, RUNNERS[name].chart.machine.config]),
      );
      process.stdout.write(`${JSON.stringify(only ? definitions[only] : definitions, null, 2)}\n`);
    });
}
