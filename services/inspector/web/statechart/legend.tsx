import type { ComponentChildren, JSX } from 'preact';
import { Arrow, Glyph } from './edge.js';
import type { EdgeMark } from './reading.js';

export const EDGES: [EdgeMark, string][] = [
  ['taken', 'path taken'],
  ['entered', 'led here'],
  ['just-taken', 'this step'],
  ['expired', 'timeout'],
  ['unmet', 'would end it: still false'],
  ['outranked', 'would end it: may not be asked'],
  ['tripped', 'tripped'],
];

const SAMPLE_LINE = [
  { x: 0, y: 7 },
  { x: 28, y: 7 },
];

function Entry({ text, children }: { text: string; children: ComponentChildren }): JSX.Element {
  return (
    <li>
      <svg width={28} height={14} aria-hidden="true">
        {children}
      </svg>
      {text}
    </li>
  );
}

export function Legend(): JSX.Element {
  return (
    <ul class="chart-legend" aria-label="Legend">
      <Entry text="current">
        <rect class="chart-legend-current" x={2} y={1} width={24} height={12} rx={5} />
      </Entry>
      <Entry text="raises a finding">
        <g class="chart-state is-leaf is-verdict is-visited">
          <rect x={2} y={1} width={24} height={12} />
        </g>
      </Entry>
      <li>
        <span class="chart-number" data-taken>
          1
        </span>{' '}
        guard was taken
      </li>
      {EDGES.map(([mark, text]) => (
        <Entry key={mark} text={text}>
          <g class="chart-edge" data-mark={mark}>
            <Arrow points={SAMPLE_LINE} />
            <Glyph mark={mark} x={7} y={7} />
          </g>
        </Entry>
      ))}
    </ul>
  );
}
