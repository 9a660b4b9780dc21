import type { Command } from 'commander';
import type { MonitorConfig } from '../../schemas/config.js';
import { Progress } from '../program/progress.js';
import { encodeFindings, formatReport } from '../program/report.js';
import { UserError } from '../program/user-error.js';
import { addConfigOptions, type ConfigOptions, loadConfig } from './config.js';

interface ReplayOptions extends ConfigOptions {
  store?: string;
  json?: true;
  all?: true;
}

export const DEFAULT_STORE = 'volstate.db';

async function runReplay(options: ReplayOptions): Promise<void> {
  if (options.cluster !== undefined) {
    throw new UserError('--cluster does not apply to replay: stored facts name their cluster');
  }
  const given = loadConfig(options);
  // A config file replaces the stored config; --timeout alone changes only the rules it names.
  const reconfigure = (stored: MonitorConfig): MonitorConfig =>
    options.config === undefined
      ? { ...stored, timeouts: { ...stored.timeouts, ...given.timeouts } }
      : given;

  const { openStoreReadOnly } = await import('../store/open.js');
  const { replay } = await import('../server/pipeline/replay.js');
  const { incidentsOf } = await import('../diagnosis/incidents.js');
  const store = await openStoreReadOnly(options.store ?? given.store.url ?? DEFAULT_STORE);
  const progress = new Progress();
  let facts = 0;
  const onFact = (): void => {
    facts += 1;
    progress.show(() => `Replayed ${facts} facts`);
  };
  const findings = await replay(store, reconfigure, onFact)
    .finally(progress.clear)
    .finally(() => store.close());
  process.stdout.write(
    options.json
      ? encodeFindings(findings)
      : formatReport(findings, incidentsOf(findings), { all: options.all }),
  );
  process.exitCode = findings.some((finding) => finding.status === 'open') ? 1 : 0;
}

export function registerReplay(program: Command): void {
  const command = program
    .command('replay')
    .description('rebuild the findings from a store, with the same timeouts or with others')
    .option(
      '--store <file|url>',
      `the SQLite file or postgres:// URL that serve wrote to; it is not changed (default: ${DEFAULT_STORE})`,
    )
    .option('--json', 'print the findings as the API gives them')
    .option('--all', 'print every finding in full, not a sample of each incident');
  addConfigOptions(command).action(runReplay);
}
