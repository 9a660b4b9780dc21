import type { JSX } from 'preact';
import type { Layout } from '../../diagram/layout-types.js';
import type { Countdown } from './caption.js';
import { Arrow, Glyph, Label } from './edge.js';
import { stateById } from './graphs.js';
import { keyOf, markOf, type Reading } from './reading.js';
import { State } from './state.js';

interface DrawingProps {
  layout: Layout;
  reading: Reading;
  countdown: Countdown | null;
  name: string;
}

/** One region as SVG, at its natural size so that the text never shrinks. */
export function Drawing({ layout, reading, countdown, name }: DrawingProps): JSX.Element {
  const { width, height, states, initials } = layout;
  const edges = layout.edges
    .map((edge) => ({
      ...edge,
      isRanked: edge.transition.from === layout.id,
      key: keyOf(edge.transition),
      mark: markOf(reading, edge.transition),
    }))
    // Where two cross, the one that matters lies on top.
    .sort((a, b) => Number(a.mark !== 'idle') - Number(b.mark !== 'idle'));
  return (
    <svg width={width} height={height} role="img" aria-label={name}>
      {states.map((box) => {
        const state = stateById(box.id);
        return (
          state && (
            <State
              key={box.id}
              state={state}
              box={box}
              isCurrent={reading.active.some(({ id }) => id === box.id)}
              isPassed={reading.passed?.id === box.id}
              isVisited={reading.visited.has(box.id)}
              countdown={reading.timeout?.state === box.id ? countdown : null}
            />
          )
        );
      })}
      {initials.map(({ to, points }) => (
        <g key={to} class="chart-edge" data-mark={reading.visited.has(to) ? 'taken' : 'idle'}>
          <circle class="chart-head" cx={points[0]?.x} cy={points[0]?.y} r={3.5} />
          <Arrow points={points} />
        </g>
      ))}
      {edges.map(({ key, mark, points, label, isRanked }) => (
        <g key={key} class={isRanked ? 'chart-rank' : 'chart-edge'} data-mark={mark}>
          <Arrow points={points} />
          <Label box={label} mark={mark} />
          {!isRanked && <Glyph mark={mark} x={label.x - 4} y={label.y + 1} />}
        </g>
      ))}
    </svg>
  );
}
