import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { VolumeDetail, VolumeSummary } from '../../../../schemas/inspector.js';
import { StageBadge } from '../badges.js';
import { ChartPanel } from './chart-panel.js';
import { FactList } from './fact-list.js';
import { FindingBanner } from './finding-banner.js';
import { leadFinding, openingLane, openingMoment } from './history.js';
import { InstancePicker } from './instance-picker.js';
import { lanesOf } from './lanes.js';
import { TimeControls } from './time-controls.js';
import { timeLabels } from './time-scale.js';
import { Timeline } from './timeline.js';
import { useTimeTravel } from './use-time-travel.js';
import './volume-header.css';
import './volume-view.css';

function VolumeHeader({ volume }: { volume: VolumeSummary }): JSX.Element {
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

interface Props {
  detail: VolumeDetail;
  /** The finding that the link named. */
  findingId?: string | undefined;
}

function VolumePage({ detail, findingId }: Props): JSX.Element | null {
  const { frames } = detail;
  const finding = leadFinding(detail, findingId);
  const lanes = useMemo(() => lanesOf(frames), [frames]);
  const labels = useMemo(() => timeLabels(detail), [detail]);
  const travel = useTimeTravel(frames, openingMoment(frames, finding));
  const frame = frames[travel.index];
  const [pickedKey, pick] = useState(() => frame && openingLane(lanes, frame, finding)?.key);
  if (!frame) return null;
  const lane = lanes.find(({ key }) => key === pickedKey) ?? openingLane(lanes, frame, finding);
  const now = travel.isPast ? frame.at : detail.clock;
  const picker = { lanes, pickedKey: lane?.key, onPick: pick };

  return (
    <div class="volume-view">
      <VolumeHeader volume={detail.volume} />
      <FindingBanner detail={detail} finding={finding} labels={labels} />
      {frames.length > 1 && (
        <TimeControls travel={travel} now={now} clock={detail.clock} labels={labels} />
      )}
      <InstancePicker {...picker} frame={frame} travel={travel} finding={finding} />
      <div class="volume-columns">
        {lane && <ChartPanel detail={detail} lane={lane} travel={travel} now={now} />}
        <div class="volume-history">
          <Timeline {...picker} detail={detail} travel={travel} now={now} labels={labels} />
          <FactList detail={detail} travel={travel} labels={labels} />
        </div>
      </div>
    </div>
  );
}

/** One volume: what is wrong with it, its charts, and its history. Another link starts afresh. */
export function VolumeView(props: Props): JSX.Element {
  const { cluster, id } = props.detail.volume;
  return <VolumePage key={JSON.stringify([cluster, id, props.findingId])} {...props} />;
}
