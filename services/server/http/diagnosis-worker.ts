// Reads one paste from standard input, and posts its report.
import { parentPort, workerData } from 'node:worker_threads';
import type { Report } from '../../../schemas/inspector.js';
import { readInputs } from '../../ingest/files.js';
import { STDIN } from '../../ingest/paths.js';
import { Recorder } from '../../inspector/history/recorder.js';
import { createUnreadableWarner } from '../../program/terminal.js';
import { UserError } from '../../program/user-error.js';
import { decodeConfig } from '../../store/fact-log.js';
import { reconcileInput } from '../pipeline/finite-input.js';
import { type PasteJob, refusal } from './diagnosis.js';

/** A paste is read as standard input, which means nothing to whoever pasted it. */
const withoutStdin = (warning: string): string =>
  warning.replace(/^stdin(?::(\d+))?: /, (_place, line) => (line ? `line ${line}: ` : ''));

async function diagnose({ config, cluster }: PasteJob): Promise<Report> {
  const { onUnreadable, finish, warnings } = createUnreadableWarner(() => undefined);
  const input = readInputs([STDIN], { cluster, onUnreadable });
  const recorder = new Recorder();
  const { fleet, findings } = await reconcileInput(input, decodeConfig(config), recorder);
  finish();
  const shortfall = input.shortfall();
  if (shortfall && !findings.some(({ status }) => status === 'open'))
    throw new UserError([shortfall, ...warnings.slice(0, 1).map(withoutStdin)].join('; '));
  return {
    ...(await recorder.report(fleet.states(), findings)),
    notJudged: fleet.notJudged(),
    read: input.counts,
    inputs: ['paste'],
    warnings: warnings.map(withoutStdin),
  };
}

try {
  parentPort?.postMessage({ status: 200, body: JSON.stringify(await diagnose(workerData)) });
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  parentPort?.postMessage(refusal(422, error.message.replace('standard input', 'the paste')));
}
