import type { JSX } from 'preact';
import type { Layout } from '../../diagram/layout-types.js';
import type { Countdown } from './caption.js';
import { Arrow, Label } from './edge.js';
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
  const { width, height, states, initials, anyStates } = layout;
  const edges = layout.edges
    .map((edge) => ({
      ...edge,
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
      {anyStates.map((box) => (
        <g key={box.y} class="chart-edge chart-any-state" data-mark="idle">
          <Label box={box} mark="idle" />
        </g>
      ))}
      {edges.map(({ key, mark, points, label }) => (
        <g key={key} class="chart-edge" data-mark={mark}>
          <Arrow points={points} />
          <Label box={label} mark={mark} />
        </g>
      ))}
    </svg>
  );
}
