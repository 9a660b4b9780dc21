import type { JSX } from 'preact';
import type { Finding } from '../../../../schemas/finding.js';
import type { Run } from '../../../../schemas/inspector.js';
import { Badge } from '../badges.js';
import './run-header.css';

interface Props {
  run: Run;
  /** Worst first. */
  findings: Finding[];
}

/** What the run is, and what the monitor made of it. */
export function RunHeader({ run: { title, summary, reference }, findings }: Props): JSX.Element {
  const worstOfEachRule = findings.filter(
    (finding) => findings.find(({ rule }) => rule === finding.rule) === finding,
  );
  return (
    <header class="run-header">
      <h1>{title}</h1>
      <p class="run-raised">
        <span class="muted">
          This run of the model raises{findings.length === 0 && ' no finding'}
        </span>
        {worstOfEachRule.map(({ rule, severity }) => (
          <Badge key={rule} tone={severity}>
            {rule}
          </Badge>
        ))}
      </p>
      <p class="run-summary">
        {summary}{' '}
        {reference && (
          <a class="whole-name" href={reference} rel="noreferrer">
            {reference.replace('https://', '')}
          </a>
        )}
      </p>
    </header>
  );
}
