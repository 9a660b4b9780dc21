// Reads one paste from standard input, and diagnoses it.
import type { Report } from '../../../schemas/inspector.js';
import { readInputs } from '../../ingest/files.js';
import { STDIN } from '../../ingest/paths.js';
import { Recorder } from '../../inspector/history/recorder.js';
import { createUnreadableWarner } from '../../program/terminal.js';
import { serveParent } from '../../program/threads.js';
import { UserError } from '../../program/user-error.js';
import { decodeConfig } from '../../store/fact-log.js';
import { reportOn } from '../pipeline/finite-input.js';

/** A paste is read as standard input, which means nothing to whoever pasted it. */
const withoutStdin = (warning: string): string =>
  warning.replace(/^stdin(?::(\d+))?: /, (_place, line) => (line ? `line ${line}: ` : ''));

/** Returns the report as JSON. `config` is as `encodeConfig` writes it. */
async function diagnose(config: string, cluster: string): Promise<string> {
  const { onUnreadable, finish, warnings } = createUnreadableWarner(() => undefined);
  const input = readInputs([STDIN], { cluster, onUnreadable });
  const report = await reportOn(input, decodeConfig(config), new Recorder());
  finish();
  const shortfall = input.shortfall();
  if (shortfall && !report.findings.some(({ finding }) => finding.status === 'open'))
    throw new UserError([shortfall, ...warnings.slice(0, 1).map(withoutStdin)].join('; '));
  return JSON.stringify({
    ...report,
    inputs: ['paste'],
    warnings: warnings.map(withoutStdin),
  } satisfies Report);
}

const functions = { diagnose };
export type DiagnosisWorker = typeof functions;
serveParent(functions);
