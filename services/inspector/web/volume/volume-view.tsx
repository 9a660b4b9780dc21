import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { VolumeDetail } from '../../../../schemas/inspector.js';
import { ChartPanel } from './chart-panel.js';
import { FactList } from './fact-list.js';
import { FindingBanner } from './finding-banner.js';
import { leadFinding, openingLane, openingMoment } from './history.js';
import { InstancePicker } from './instance-picker.js';
import { lanesOf } from './lanes.js';
import { TimeControls } from './time-controls.js';
import { timeLabels } from './time-labels.js';
import { Timeline } from './timeline.js';
import { useTimeTravel } from './use-time-travel.js';
import { VolumeHeader } from './volume-header.js';
import './volume-view.css';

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
