import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { VolumeDetail } from '../../../../schemas/inspector.js';
import { LaneName, Moved, type PickerProps } from './instance-picker.js';
import { changesOf, instanceIn, LANE_KINDS } from './lanes.js';
import type { TimeLabels } from './time-scale.js';
import { frameAtPosition, timeScale } from './time-scale.js';
import { Axis, Legend, percent, Squeezes } from './timeline-parts.js';
import { Track } from './timeline-track.js';
import type { TimeTravel } from './use-time-travel.js';
import { useReveal, useWidth } from './viewport.js';
import './timeline.css';

interface Props extends PickerProps {
  detail: VolumeDetail;
  travel: TimeTravel;
  labels: TimeLabels;
}

export function Timeline(props: Props): JSX.Element {
  const { lanes, pickedKey, onPick, detail, travel, labels } = props;
  const scroller = useReveal<HTMLDivElement>('[data-picked="true"]', pickedKey);
  const [plot, widthPx] = useWidth<HTMLDivElement>();

  // Preact skips elements that it has seen before, so scrubbing redraws only the cursor.
  const { scale, framePositions, axis, squeezes, tracks } = useMemo(() => {
    const timesMs = detail.frames.map(({ at }) => Date.parse(at));
    const endMs = Math.max(Date.parse(detail.clock), ...timesMs);
    const startMs = timesMs[0] ?? endMs;
    const scale = timeScale(startMs, changesOf(lanes), endMs);
    const drawing = { scale, labels, endMs, widthPx };
    return {
      scale,
      framePositions: timesMs.map(scale.positionOf),
      axis: <Axis {...drawing} startMs={startMs} />,
      squeezes: <Squeezes {...drawing} />,
      tracks: lanes.map((lane) => <Track key={lane.key} {...drawing} lane={lane} />),
    };
  }, [detail, lanes, labels, widthPx]);

  const scrub = (event: PointerEvent, box: HTMLElement): void => {
    const { left, width } = box.getBoundingClientRect();
    travel.goTo(frameAtPosition(framePositions, (event.clientX - left) / width));
  };
  const scrubIfHeld = (event: PointerEvent & { currentTarget: HTMLElement }): void => {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) scrub(event, event.currentTarget);
  };
  const cursor = percent(scale.positionOf(Date.parse(travel.now)));

  return (
    <section class="card volume-panel timeline-panel" aria-label="Timeline">
      <header>
        <h2>Timeline</h2>
        <span class="muted">
          {scale.stretches.some(({ isSqueezed }) => isSqueezed) && 'Shaded time is squeezed · '}
          {detail.isDated ? 'UTC' : 'Undated input'}
        </span>
      </header>
      {detail.isCutShort && (
        <p class="volume-note">
          History is cut short: earlier steps are left out or no longer kept.
        </p>
      )}
      <div class="timeline-scroller" ref={scroller}>
        <div
          class="timeline-plot"
          ref={plot}
          onPointerDown={(event) => {
            if (event.button !== 0 || (event.target as Element).closest('button')) return;
            event.currentTarget.setPointerCapture(event.pointerId);
            // A finger may be about to scroll, so it scrubs only once it moves sideways or lifts.
            if (event.pointerType !== 'touch') scrub(event, event.currentTarget);
          }}
          onPointerMove={scrubIfHeld}
          onPointerUp={scrubIfHeld}
        >
          {axis}
          {squeezes}
          {lanes.map((lane, index) => (
            <div
              key={lane.key}
              class="timeline-lane"
              data-chart={lane.chart}
              data-picked={lane.key === pickedKey}
            >
              <button type="button" title="Show its chart" onClick={() => onPick(lane.key)}>
                <span class="muted">{LANE_KINDS[lane.chart]}</span> <LaneName lane={lane} />
                <Moved
                  instance={instanceIn(detail.frames[travel.index], lane.key)}
                  travel={travel}
                />
              </button>
              {tracks[index]}
            </div>
          ))}
          <div class="timeline-cursor" data-past={travel.isPast} style={{ left: cursor }} />
        </div>
      </div>
      <Legend lanes={lanes} />
    </section>
  );
}
