// `--html`: the inspector and one diagnosis in a single file.
import { existsSync, writeFileSync } from 'node:fs';
import type { Report } from '../../schemas/inspector.js';
import { Recorder } from '../inspector/history/recorder.js';
import { renderPage } from '../inspector/page.js';
import { cannotWrite, UserError } from '../program/user-error.js';

export class HtmlFile {
  readonly recorder = new Recorder();

  /** `usage` is the command line to suggest instead of one that would overwrite something else. */
  constructor(
    private readonly path: string,
    usage = 'check --html report.html PATH...',
  ) {
    // `check --html a.log b.log` reads as two inputs, and must not cost the user the first.
    if (!/\.html?$/i.test(path) && existsSync(path)) {
      throw new UserError(`--html names the file to write, and ${path} exists: use ${usage}`);
    }
  }

  write(report: Report): void {
    const { html } = renderPage(report);
    try {
      writeFileSync(this.path, html);
    } catch (error) {
      throw cannotWrite(this.path, error);
    }
  }
}
