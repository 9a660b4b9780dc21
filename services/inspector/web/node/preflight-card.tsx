// What a drain would do to each of a node's volumes.
import type { VNode } from 'preact';
import {
  type DrainedVolume,
  isAtRisk,
  type Preflight,
  type Risk,
  volumeLabel,
} from '../../../../schemas/preflight.js';
import { Badge, type Tone } from '../badges.js';
import { Steps } from '../finding-card.js';
import { withWholeNames } from '../finding-text.js';
import { plural, someNames } from '../format.js';
import { useLinks } from '../scope.js';

const OUTCOME_TONES: Record<DrainedVolume['outcome'], Tone> = {
  destroyed: 'critical',
  blocked: 'warning',
  unknown: 'absent',
  moves: 'good',
  deleted: 'idle',
  released: 'idle',
  stays: 'idle',
};

function verdictBadge({ verdict, volumes, notChecked }: Preflight): VNode {
  if (verdict === 'unknown') return <Badge tone="absent">cannot tell</Badge>;
  if (verdict === 'no-known-risk')
    return <Badge tone={notChecked.length > 0 ? 'idle' : 'good'}>no known risk</Badge>;
  const losesData = volumes.some(({ outcome }) => outcome === 'destroyed');
  return <Badge tone={losesData ? 'critical' : 'warning'}>at risk</Badge>;
}

function RiskNote({ message, nextSteps, finding }: Risk): VNode {
  const links = useLinks();
  return (
    <div>
      <p>
        {withWholeNames(message)} {finding && <a href={links.finding(finding)}>See the finding</a>}
      </p>
      {nextSteps.length > 0 && <Steps steps={nextSteps} />}
    </div>
  );
}

function VolumeRow({ volume }: { volume: DrainedVolume }): VNode {
  const { outcome, summary, risks } = volume;
  return (
    <li class="node-row">
      <p class="list-line">
        <Badge tone={OUTCOME_TONES[outcome]}>{outcome}</Badge>
        <strong>{volumeLabel(volume)}</strong>
        <span class="muted">{summary}</span>
      </p>
      {risks.map((risk) => (
        <RiskNote key={risk.message} {...risk} />
      ))}
    </li>
  );
}

const rowsOf = (volumes: DrainedVolume[]): VNode => (
  <ul>
    {volumes.map((volume) => (
      <VolumeRow key={`${volume.claim} ${volume.name}`} volume={volume} />
    ))}
  </ul>
);

export function PreflightCard({ preflight }: { preflight: Preflight }): VNode {
  const { summary, risks, volumes, notChecked, scope } = preflight;
  const needsReading = (volume: DrainedVolume): boolean =>
    isAtRisk(volume) || volume.outcome === 'unknown';
  const first = volumes.filter(needsReading);
  const others = volumes.filter((volume) => !needsReading(volume));
  return (
    <section class="card list-card" aria-labelledby="preflight-title">
      <h2 class="list-head" id="preflight-title">
        Before a drain
      </h2>
      <div class="node-row">
        <p class="list-line">
          {verdictBadge(preflight)}
          <strong>{summary}</strong>
        </p>
        {risks.map((risk) => (
          <RiskNote key={risk.message} {...risk} />
        ))}
      </div>
      {rowsOf(first)}
      {others.length > 0 && (
        <details open={first.length === 0}>
          <summary class="node-row">{plural(others.length, 'volume')} with no known risk</summary>
          {rowsOf(others)}
        </details>
      )}
      <div class="node-row">
        {notChecked.map(({ what, volumes: labels }) => (
          <p key={what}>
            <strong>Not checked{labels.length > 0 && ` for ${someNames(labels)}`}:</strong> {what}
          </p>
        ))}
        <p class="muted">{scope}</p>
      </div>
    </section>
  );
}
