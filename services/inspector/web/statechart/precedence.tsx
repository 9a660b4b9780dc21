import type { JSX } from 'preact';
import type { GraphState } from '../../diagram/graph.js';
import { words } from '../../diagram/layout-text.js';
import { Glyph } from './edge.js';
import { EDGES } from './legend.js';
import { chainTo, keyOf, markOf, type Reading } from './reading.js';

const MEANINGS = new Map(EDGES);

/** The last two of a chain of states, as `detaching › stalled`. */
export const placeOf = (chain: GraphState[]): string =>
  chain
    .slice(-2)
    .map(({ key }) => words(key))
    .join(' › ');

interface Props {
  region: GraphState;
  reading: Reading;
}

/** A region's guards in the order in which they are asked. The drawing has the same numbers. */
export function Precedence({ region, reading }: Props): JSX.Element | null {
  if (region.precedence.length === 0) return null;
  return (
    <ol class="chart-precedence" aria-label={`Guards of ${words(region.key)}, in order`}>
      {region.precedence.map((each, index) => {
        const target = placeOf(chainTo(region, each.to));
        const isStaying = !each.guard && reading.active.some(({ id }) => id === each.to);
        const mark = markOf(reading, each);
        return (
          <li key={keyOf(each)} data-mark={mark} title={MEANINGS.get(mark)}>
            <span class="chart-number" data-taken={reading.taken.has(keyOf(each)) || undefined}>
              {index + 1}
            </span>{' '}
            <span class={isStaying ? 'is-staying' : undefined}>
              {each.guard ? `${words(each.guard)} → ${target}` : `stays if in ${target}`}
            </span>
            <svg width={12} height={12} aria-hidden="true">
              <Glyph mark={mark} x={6} y={6} />
            </svg>
          </li>
        );
      })}
    </ol>
  );
}
