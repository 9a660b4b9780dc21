import type { Finding } from '../../schemas/finding.js';
import { formatFindings } from '../program/report.js';
import { counted } from '../program/terminal.js';

/** Findings for a person, closed by a count so that having none is said too. */
export function formatReport(findings: Finding[]): string {
  const open = findings.filter((finding) => finding.status === 'open').length;
  const count = `${counted(open, 'open finding')}, ${findings.length - open} resolved.\n`;
  return findings.length === 0 ? count : `${formatFindings(findings)}\n${count}`;
}
