// `verify --html`: the inspector and one run of the model in a single file.
import type { MonitorConfig } from '../../schemas/config.js';
import { runSchema } from '../../schemas/inspector.js';
import { readText } from '../ingest/files.js';
import { createUnreadableWarner } from '../program/terminal.js';
import { reportOn } from '../server/pipeline/finite-input.js';
import { HtmlFile } from './check-html.js';

const SOURCE = 'model';
const CLUSTER = 'default';

export interface ShownRun {
  title: string;
  /** What went wrong, in one sentence. */
  summary: string;
  /** An https link to the Kubernetes issue. */
  reference?: string;
  /** `at` is in epoch milliseconds, and never decreases. */
  steps: { at: number; component: string; story: string; isViolation?: true }[];
  /** Watch records and journal entries, as `verify --save` writes them. */
  records: object[];
}

export class RunPage {
  private readonly file: HtmlFile;

  constructor(path: string) {
    this.file = new HtmlFile(path, 'verify --html run.html');
  }

  /** Call it once: the file's recorder keeps what it has seen. */
  async write({ records, steps, ...about }: ShownRun, config: MonitorConfig): Promise<void> {
    // The page would refuse a malformed run too, but could only call the file damaged.
    const run = runSchema.parse({
      ...about,
      steps: steps.map((step) => ({ ...step, at: new Date(step.at).toISOString() })),
    });
    const { onUnreadable, finish, warnings } = createUnreadableWarner();
    const stream = records.map((record) => `${JSON.stringify(record)}\n`).join('');
    const input = readText(SOURCE, stream, { cluster: CLUSTER, onUnreadable });
    const report = await reportOn(input, config, this.file.recorder);
    finish();
    this.file.write({ ...report, inputs: [SOURCE], warnings, run });
  }
}
