import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Finding } from '../../../../schemas/finding.js';
import type { Instance, VolumeDetail } from '../../../../schemas/inspector.js';
import { Badge } from '../badges.js';
import { chainOf, evidenceOf, GRAPHS } from '../statechart/graphs.js';
import { Statechart } from '../statechart/statechart.js';
import { stepsSoFar } from './history.js';
import { instanceIn, type Lane, laneName, verdictsMet } from './lanes.js';
import { phasesOf } from './phases.js';
import type { TimeTravel } from './use-time-travel.js';
import { useRegionInView } from './viewport.js';

function titleOf(lane: Lane): string {
  if (lane.chart === 'volume') return 'The claim and its PV';
  if (lane.chart === 'attachment') return `Attachment on node ${laneName(lane)}`;
  if (lane.chart === 'snapshot') return `Snapshot ${laneName(lane)}`;
  return `Mount in pod ${laneName(lane)}${lane.node === null ? '' : ` on ${lane.node}`}`;
}

const regionOf = (stateId: string | undefined): string | undefined => chainOf(stateId ?? '')[0]?.id;

/** The region that has just moved, else the first that is doing anything, else the first. */
function busiestRegion(instance: Instance): string | undefined {
  const regions = GRAPHS[instance.chart].regions.map(({ id }) => id);
  const busy = [
    ...instance.taken.map(({ to }) => regionOf(to)),
    ...phasesOf(instance).map(({ region }) => region),
  ];
  return busy.find((region) => regions.some((id) => id === region)) ?? regions[0];
}

/** The region with the finding's verdict, else with any. */
function verdictRegion(instance: Instance, finding: Finding | undefined): string | undefined {
  const verdicts = verdictsMet(instance);
  return regionOf((verdicts.find(({ rule }) => rule === finding?.rule) ?? verdicts[0])?.id);
}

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
  finding: Finding | undefined;
}

export function ChartPanel({
  detail: { frames, isDated, findings },
  lane,
  travel,
  finding,
}: Props): JSX.Element {
  const instance = instanceIn(frames[travel.index], lane.key);
  const isAhead = travel.index < lane.firstFrame;
  const verdict = instance && verdictRegion(instance, finding);
  const panel = useRef<HTMLElement>(null);
  const region = instance && (verdict ?? busiestRegion(instance));
  const body = useRegionInView(region, `${lane.key} ${instance?.states}`);
  const showVerdict = (): void =>
    panel.current?.querySelector(`[data-region="${verdict}"]`)?.scrollIntoView();
  return (
    <section ref={panel} class="card volume-panel chart-panel" aria-label="Statechart">
      <header>
        <h2>{titleOf(lane)}</h2>
        {instance && <Evidence instance={instance} />}
        {verdict && (
          <button type="button" class="chart-panel-jump" onClick={showVerdict}>
            Scroll to the finding's state ↓
          </button>
        )}
      </header>
      {instance ? (
        <div class="chart-panel-body" ref={body}>
          <Statechart
            instance={instance}
            steps={stepsSoFar(frames, travel.index, lane.key)}
            now={travel.now}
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
