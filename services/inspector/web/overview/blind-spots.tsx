import type { VNode } from 'preact';
import { type BlindSpot, isOptionalLack } from '../../../../schemas/inspector.js';
import { VOLUME_RULES } from '../../../../schemas/rules.js';
import { plural, someNames } from '../format.js';
import { useScope } from '../scope.js';
import { Notice } from '../states.js';
import { blindSpotsOf, isPartial, type SharedBlindSpot } from './verdict.js';

/** The findings must stay in sight, however many clusters are in trouble. */
const MAX_SHOWN = 4;

const LABELS: Record<BlindSpot['reason'], string> = {
  'no-cluster': 'No data',
  unreadable: 'Unreadable input',
  'monitor-failing': 'Monitor failing',
  silent: 'Some sources are not reporting',
  listing: 'Still listing',
  behind: 'Behind',
  forbidden: 'Forbidden',
  'incomplete-list': 'Incomplete list',
  'missing-input': 'Missing input',
  unknown: 'Not known',
  'not-collected': 'Not collected',
  'not-served': 'Not in this cluster',
};

function Rules({ reason, rules }: Pick<BlindSpot, 'reason' | 'rules'>): VNode | null {
  if (reason === 'unknown') return null;
  if (rules.length === 0) return <p>Every rule is still evaluated, on less evidence.</p>;
  const isAll = rules.length === VOLUME_RULES.length;
  return (
    <p>
      <strong>{isPartial(reason) ? 'Not fully judged:' : 'Not judged:'}</strong>{' '}
      {isAll ? 'every rule' : <span class="mono">{rules.join(', ')}</span>}
    </p>
  );
}

function Spot({ spot }: { spot: SharedBlindSpot }): VNode {
  const { reason, rules, message, advice, clusters } = spot;
  return (
    <Notice tone={isOptionalLack(reason) ? 'idle' : 'warning'} label={LABELS[reason]}>
      <p>
        {clusters.length > 0 &&
          `${clusters.length > 1 ? 'Clusters' : 'Cluster'} ${someNames(clusters)}: `}
        {message} {advice}
      </p>
      <Rules reason={reason} rules={rules} />
    </Notice>
  );
}

/** What is not judged in the chosen cluster, or in any, and why. */
export function BlindSpots({ chosen }: { chosen: string | undefined }): VNode | null {
  const { status, report } = useScope();
  // A report lists what its input lacks beside what it read.
  const spots = blindSpotsOf(status, chosen).filter(
    ({ reason }) =>
      !report || !(['missing-input', 'no-cluster'].includes(reason) || isOptionalLack(reason)),
  );
  if (spots.length === 0) return null;
  const draw = (spot: SharedBlindSpot): VNode => <Spot key={spot.key} spot={spot} />;
  const rest = spots.slice(MAX_SHOWN);
  return (
    <section class="overview-blind-spots" aria-label="Not judged">
      {spots.slice(0, MAX_SHOWN).map(draw)}
      {rest.length > 0 && (
        <details>
          <summary>{plural(rest.length, 'more reason')} why something is not judged</summary>
          {rest.map(draw)}
        </details>
      )}
    </section>
  );
}
