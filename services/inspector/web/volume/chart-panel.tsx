import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Instance, VolumeDetail } from '../../../../schemas/inspector.js';
import { Badge } from '../badges.js';
import { chainOf, evidenceOf, GRAPHS } from '../statechart/graphs.js';
import { Statechart } from '../statechart/statechart.js';
import { stepsSoFar } from './history.js';
import { instanceIn, type Lane, laneName } from './lanes.js';
import { phasesOf } from './phases.js';
import type { TimeTravel } from './use-time-travel.js';
import { useLitStateInView } from './viewport.js';

function titleOf(lane: Lane): string {
  if (lane.chart === 'volume') return 'The claim and its PV';
  if (lane.chart === 'attachment') return `Attachment on node ${laneName(lane)}`;
  if (lane.chart === 'snapshot') return `Snapshot ${laneName(lane)}`;
  return `Mount in pod ${laneName(lane)}${lane.node === null ? '' : ` on ${lane.node}`}`;
}

/** The region that has just moved, else the first that is doing anything. */
const busiestRegion = (instance: Instance): string | undefined =>
  [
    ...instance.taken.map(({ to }) => chainOf(to)[0]?.id),
    ...phasesOf(instance).map(({ region }) => region),
  ].find((region) => GRAPHS[instance.chart].regions.some(({ id }) => id === region));

/** The evidence region qualifies all the others, so it stays in sight while they scroll. */
function Evidence({ instance }: { instance: Instance }): JSX.Element | null {
  const { state, isUncertain } = evidenceOf(instance);
  if (!state) return null;
  const name = `Evidence ${state.key}`;
  return (
    <span class="chart-evidence" title={state.description ?? undefined}>
      {isUncertain ? (
        <>
          <Badge tone="warning">{name}</Badge> {state.description}
        </>
      ) : (
        name
      )}
    </span>
  );
}

interface Props {
  detail: VolumeDetail;
  lane: Lane;
  travel: TimeTravel;
  now: string;
}

export function ChartPanel({
  detail: { frames, isDated, findings },
  lane,
  travel,
  now,
}: Props): JSX.Element {
  const instance = instanceIn(frames[travel.index], lane.key);
  const isAhead = travel.index < lane.firstFrame;
  const stuck = instance && phasesOf(instance).find(({ tone }) => tone === 'stuck');
  const panel = useRef<HTMLElement>(null);
  const region = instance && (stuck?.region ?? busiestRegion(instance));
  const body = useLitStateInView(region, `${lane.key} ${instance?.states}`);
  const showStuckState = (): void =>
    panel.current
      ?.querySelector(`[data-region="${stuck?.region}"] .is-leaf[aria-current]`)
      ?.scrollIntoView({ block: 'center', inline: 'center' });
  return (
    <section ref={panel} class="card volume-panel" aria-label="Statechart">
      <header>
        <h2>{titleOf(lane)}</h2>
        {instance && <Evidence instance={instance} />}
        {stuck && (
          <button type="button" class="chart-panel-jump" onClick={showStuckState}>
            Scroll to the stuck state ↓
          </button>
        )}
      </header>
      {instance ? (
        <div class="chart-panel-body" ref={body}>
          <Statechart
            instance={instance}
            steps={stepsSoFar(frames, travel.index, lane.key)}
            now={now}
            isDated={isDated}
            findings={findings}
          />
        </div>
      ) : (
        <div class="chart-panel-absent">
          <p class="muted">This chart is not in the step shown.</p>
          <button
            type="button"
            onClick={() => travel.goTo(isAhead ? lane.firstFrame : lane.lastFrame)}
          >
            Go to its {isAhead ? 'first' : 'last'} step
          </button>
        </div>
      )}
    </section>
  );
}
