import type { JSX } from 'preact';
import type { GraphState } from '../../diagram/graph.js';
import {
  LABEL_FONT_PX,
  LABEL_LINE_PX,
  STATE_FONT_PX,
  STATE_LINE_PX,
  TITLE_PX,
} from '../../diagram/layout-text.js';
import type { TextBox } from '../../diagram/layout-types.js';
import type { Countdown } from './caption.js';
import { Line, Lines } from './text.js';
import './state.css';

interface StateProps {
  state: GraphState;
  box: TextBox;
  isCurrent: boolean;
  /** A verdict that the step shown reached and left. */
  isPassed: boolean;
  isVisited: boolean;
  countdown: Countdown | null;
}

const INSET_PX = 7;

function Progress({ box, share }: { box: TextBox; share: number | null }): JSX.Element {
  const track = (part: number): string =>
    `M${box.x + INSET_PX} ${box.y + box.height - 4.5}h${(box.width - 2 * INSET_PX) * part}`;
  if (share === null) return <path class="chart-progress is-held" d={track(1)} />;
  return (
    <>
      <path class="chart-progress is-track" d={track(1)} />
      <path class="chart-progress" d={track(share)} />
    </>
  );
}

/** A leaf's name, over its rule or its countdown. */
function LeafText({ state, box, isCurrent, countdown }: StateProps): JSX.Element {
  const note = state.rule ?? countdown?.text;
  const nameHeight = box.lines.length * STATE_LINE_PX;
  const spare = box.height - nameHeight - (note ? LABEL_LINE_PX : 0);
  const top = box.y + spare / 2 - (countdown ? 2.5 : 0);
  const x = box.x + box.width / 2;
  return (
    <>
      <Lines
        lines={box.lines}
        x={x}
        top={top}
        linePx={STATE_LINE_PX}
        fontPx={STATE_FONT_PX}
        isBold={isCurrent}
      />
      {note && (
        <Line
          text={note}
          x={x}
          y={top + nameHeight + LABEL_LINE_PX / 2}
          fontPx={LABEL_FONT_PX}
          isBold={isCurrent}
          maxWidth={box.width - INSET_PX}
        />
      )}
      {countdown && <Progress box={box} share={countdown.share} />}
    </>
  );
}

export function State(props: StateProps): JSX.Element {
  const { state, box, isCurrent, isPassed, isVisited } = props;
  const { x, y, width, height, lines } = box;
  const isLeaf = state.states.length === 0;
  const classes = [
    'chart-state',
    isLeaf ? 'is-leaf' : 'is-compound',
    state.rule && 'is-verdict',
    isVisited && 'is-visited',
    isPassed && 'is-passed',
  ];
  return (
    <g
      class={classes.filter(Boolean).join(' ')}
      data-state={state.id}
      aria-current={isCurrent ? 'true' : undefined}
    >
      <title>{state.description}</title>
      {isLeaf && isCurrent && (
        <rect
          class="chart-halo"
          x={x}
          y={y}
          width={width}
          height={height}
          rx={state.rule ? 1 : 8}
        />
      )}
      <rect x={x} y={y} width={width} height={height} rx={state.rule ? 1 : 8} />
      {isLeaf ? (
        <LeafText {...props} />
      ) : (
        <Line
          text={lines.join(' ')}
          x={x + 9}
          y={y + TITLE_PX / 2 + 1}
          fontPx={STATE_FONT_PX}
          isBold={isCurrent}
          isFlushLeft
        />
      )}
    </g>
  );
}
