import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Run, VolumeDetail, VolumeSummary } from '../../../../schemas/inspector.js';
import { StageBadge } from '../badges.js';
import { useLinks } from '../scope.js';
import { ChartPanel } from './chart-panel.js';
import { FactList } from './fact-list.js';
import { failuresIn } from './failures.js';
import { FindingBanner } from './finding-banner.js';
import { leadFinding, openingLane, openingMoment } from './history.js';
import { InstancePicker } from './instance-picker.js';
import { lanesOf } from './lanes.js';
import { placeIn, useLinksFollowed, usePlaceInAddress } from './place.js';
import { violationMoment, withStepFrames } from './run-frames.js';
import { RunHeader } from './run-header.js';
import { TravellingSteps } from './run-travel.js';
import { TimeControls } from './time-controls.js';
import { timeLabels } from './time-scale.js';
import { Timeline } from './timeline.js';
import { useTimeTravel } from './use-time-travel.js';
import { useTopInWindow } from './viewport.js';
import './volume-header.css';
import './volume-view.css';
import './run-view.css';

const MAX_NODES = 3;

function VolumeHeader({
  volume,
  Heading,
}: {
  volume: VolumeSummary;
  Heading: 'h1' | 'h2';
}): JSX.Element {
  const { name, claim, cluster, driver, stage, aliases, nodes } = volume;
  const links = useLinks();
  const title = name ?? claim ?? 'Volume with no known name';
  const otherNames = aliases.filter((alias) => alias !== title && alias !== claim);
  const properties = Object.entries({ Claim: claim, Cluster: cluster, Driver: driver });
  return (
    <header class="volume-header">
      <Heading>{title}</Heading>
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
        {nodes.length > 0 && (
          <div>
            <dt>Seen on</dt>
            {nodes.slice(-MAX_NODES).map((node) => (
              <dd key={node}>
                <a href={links.node({ cluster, name: node })}>{node}</a>
              </dd>
            ))}
            {nodes.length > MAX_NODES && <dd>and {nodes.length - MAX_NODES} more</dd>}
          </div>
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

interface Props {
  detail: VolumeDetail;
  /** The finding that the link named. */
  findingId?: string | undefined;
  /** The run of the model that this history comes from. */
  run?: Run | undefined;
}

function VolumePage({ detail, findingId, run }: Props): JSX.Element | null {
  const { frames, findings } = detail;
  const finding = leadFinding(detail, findingId);
  const failures = useMemo(() => failuresIn(frames, findings), [frames, findings]);
  const lanes = useMemo(() => lanesOf(frames, failures), [frames, failures]);
  const labels = useMemo(() => timeLabels(detail), [detail]);
  const opening =
    run && findingId === undefined ? violationMoment(frames, run) : openingMoment(frames, finding);
  const [linked] = useState(() => placeIn(location.hash));
  const travel = useTimeTravel(detail, linked.moment === undefined ? opening : linked.moment);
  const frame = frames[travel.index];
  // A run goes from chart to chart, so the one shown follows it until the user picks one.
  const [pickedKey, pick] = useState(
    () =>
      lanes.find(({ key }) => key === linked.laneKey)?.key ??
      (frame && !run ? openingLane(lanes, frame, finding)?.key : undefined),
  );
  // The address need name the present only where the link alone would open in the past.
  const moment = travel.moment ?? (opening ? null : undefined);
  usePlaceInAddress({ moment, laneKey: pickedKey });
  const workspace = useTopInWindow<HTMLDivElement>();
  if (!frame) return null;
  const lane = lanes.find(({ key }) => key === pickedKey) ?? openingLane(lanes, frame, finding);
  const picker = { lanes, pickedKey: lane?.key, onPick: pick };
  // This tells only how a run ends, so there it leaves the first screen to the steps and the chart.
  const outcome = (
    <>
      <VolumeHeader volume={detail.volume} Heading={run ? 'h2' : 'h1'} />
      <FindingBanner detail={detail} finding={finding} labels={labels} isPast={travel.isPast} />
    </>
  );

  return (
    <div class={run ? 'volume-view run-view' : 'volume-view'}>
      {run ? <RunHeader run={run} findings={detail.findings} /> : outcome}
      <div class="volume-workspace" ref={workspace}>
        <div class="volume-columns">
          <div class="volume-charts">
            {(frames.length > 1 || travel.isPast) && (
              <TimeControls travel={travel} clock={detail.clock} labels={labels} />
            )}
            {travel.isLost && (
              <p class="volume-note" role="status">
                The moment that was asked for is not kept. This is the oldest step that is.
              </p>
            )}
            {run && <TravellingSteps steps={run.steps} frames={frames} travel={travel} />}
            <InstancePicker {...picker} frame={frame} travel={travel} finding={finding} />
            {lane && <ChartPanel detail={detail} lane={lane} travel={travel} finding={finding} />}
          </div>
          <div class="volume-history">
            {run && outcome}
            <Timeline {...picker} detail={detail} travel={travel} labels={labels} />
            <FactList detail={detail} failures={failures} travel={travel} labels={labels} />
          </div>
        </div>
      </div>
    </div>
  );
}

/** One volume: what is wrong with it, its charts, and its history. Another link starts afresh. */
export function VolumeView(props: Props): JSX.Element {
  const { detail, run } = props;
  const { cluster, id } = detail.volume;
  const shown = useMemo(() => (run ? withStepFrames(detail, run) : detail), [detail, run]);
  const key = JSON.stringify([cluster, id, props.findingId, useLinksFollowed()]);
  return <VolumePage key={key} {...props} detail={shown} />;
}
