import type { Command } from 'commander';
import { ruleSchema } from '../../schemas/rules.js';
import { UserError } from '../program/user-error.js';

export function registerExplain(program: Command): void {
  program
    .command('explain')
    .description('say what a rule means and what to do about it')
    .argument('[rule]', 'a rule, such as attached-elsewhere; without one, all are listed')
    .action(async (name: string | undefined) => {
      const { explainRule, listRules } = await import('../diagnosis/explain.js');
      const { data: rule } = ruleSchema.safeParse(name);
      if (name !== undefined && !rule)
        throw new UserError(`no rule is called ${name}; "volstate explain" lists them`);
      process.stdout.write(rule ? explainRule(rule) : listRules());
    });
}
