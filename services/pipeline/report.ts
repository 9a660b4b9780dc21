import type { Finding } from '../../schemas/finding.js';
import { formatFindings } from '../cli/report.js';
import { counted } from '../cli/terminal.js';

/** Findings for a person, closed by a count so that having none is said too. */
export function formatReport(findings: Finding[]): string {
  const open = findings.filter((finding) => finding.status === 'open').length;
  const count = `${counted(open, 'open finding')}, ${findings.length - open} resolved.\n`;
  return findings.length === 0 ? count : `${formatFindings(findings)}\n${count}`;
}
