// Reads one paste from standard input, and diagnoses it.
import type { Report } from '../../../schemas/inspector.js';
import { readUpload } from '../../ingest/files.js';
import { Recorder } from '../../inspector/history/recorder.js';
import { createUnreadableWarner } from '../../program/terminal.js';
import { serveParent } from '../../program/threads.js';
import { UserError } from '../../program/user-error.js';
import { decodeConfig } from '../../store/fact-log.js';
import { reportOn } from '../pipeline/finite-input.js';

/** Pasted text has no name, so its warnings give only their line. */
const byLine = (warning: string): string =>
  warning.replace(/^paste(?::(\d+))?: /, (_place, line) => (line ? `line ${line}: ` : ''));

/** Returns the report as JSON. `config` is as `encodeConfig` writes it, and `name` is a file's. */
async function diagnose(
  config: string,
  cluster: string,
  name: string | undefined,
): Promise<string> {
  const { onUnreadable, finish, warnings: placed } = createUnreadableWarner(() => undefined);
  const names = name === undefined ? { name: 'paste', title: 'the paste' } : { name };
  const input = readUpload({ ...names, bytes: process.stdin }, { cluster, onUnreadable });
  const report = await reportOn(input, decodeConfig(config), new Recorder());
  finish();
  const warnings = name === undefined ? placed.map(byLine) : placed;
  const shortfall = input.shortfall();
  if (shortfall && !report.findings.some(({ finding }) => finding.status === 'open'))
    throw new UserError([shortfall, ...warnings.slice(0, 1)].join('; '));
  return JSON.stringify({ ...report, inputs: [names.name], warnings } satisfies Report);
}

const functions = { diagnose };
export type DiagnosisWorker = typeof functions;
serveParent(functions);
