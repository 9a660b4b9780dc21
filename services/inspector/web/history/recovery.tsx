import type { VNode } from 'preact';
import { SECOND_MS } from '../../../../schemas/duration.js';
import {
  type IncidentHistory,
  type Outcome,
  outcomeSchema,
} from '../../../../schemas/incident-history.js';
import { RESOLUTIONS } from '../finding-text.js';
import { formatCount, formatDuration, plural } from '../format.js';

export const OUTCOMES: Record<Outcome, string> = { open: 'Still open', ...RESOLUTIONS };

export function RecoveryCard({ history }: { history: IncidentHistory }): VNode {
  const { recovery, outcomes, total } = history;
  const times = recovery && {
    Median: recovery.medianSeconds,
    '90th percentile': recovery.p90Seconds,
    Longest: recovery.longestSeconds,
  };
  return (
    <section class="card page-stack" aria-labelledby="history-recovery">
      <h2 id="history-recovery">Time to recover</h2>
      {times && (
        <dl class="history-times">
          {Object.entries(times).map(([label, seconds]) => (
            <div key={label}>
              <dt class="muted">{label}</dt>
              <dd>{formatDuration(seconds * SECOND_MS)}</dd>
            </div>
          ))}
        </dl>
      )}
      <p class="muted">
        {recovery
          ? `From the start of the fault, in ${formatCount(recovery.count)} of ${plural(total, 'incident')}. Only a recovery counts.`
          : 'No recovery has been timed.'}
      </p>
      <table class="history-table" aria-label="Incidents by outcome">
        <tbody>
          {outcomeSchema.options
            .filter((outcome) => outcomes[outcome] > 0)
            .map((outcome) => (
              <tr key={outcome}>
                <th scope="row">{OUTCOMES[outcome]}</th>
                <td>{formatCount(outcomes[outcome])}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </section>
  );
}
