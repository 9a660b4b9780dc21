import type { JSX } from 'preact';
import type { VolumeSummary } from '../../../../schemas/inspector.js';
import { StageBadge } from '../badges.js';
import './volume-header.css';

export function VolumeHeader({ volume }: { volume: VolumeSummary }): JSX.Element {
  const { name, claim, cluster, driver, stage, aliases } = volume;
  const title = name ?? claim ?? 'Volume with no known name';
  const otherNames = aliases.filter((alias) => alias !== title && alias !== claim);
  const properties = Object.entries({ Claim: claim, Cluster: cluster, Driver: driver });
  return (
    <header class="volume-header">
      <h1>{title}</h1>
      <StageBadge stage={stage} />
      <dl>
        {properties.map(
          ([term, value]) =>
            value !== null && (
              <div key={term}>
                <dt>{term}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {otherNames.length > 0 && (
        <details>
          <summary>Other names ({otherNames.length})</summary>
          <ul class="mono">
            {otherNames.map((alias) => (
              <li key={alias}>{alias}</li>
            ))}
          </ul>
        </details>
      )}
    </header>
  );
}
