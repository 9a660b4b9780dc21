import type { VolumeDetail } from '../../../../schemas/inspector.js';
import { formatDateTime, formatDuration, formatTime } from '../format.js';

export interface TimeLabels {
  short(atMs: number): string;
  full(atMs: number): string;
}

/** Undated input gets only offsets from its first frame. A history of several days gets dates. */
export function timeLabels({ isDated, frames, clock }: VolumeDetail): TimeLabels {
  const start = frames[0]?.at ?? clock;
  if (!isDated) {
    const short = (atMs: number): string => `+${formatDuration(atMs - Date.parse(start))}`;
    return { short, full: (atMs) => `${short(atMs)} from the start` };
  }
  const isOneDay = start.slice(0, 10) === clock.slice(0, 10);
  return {
    short(atMs) {
      const iso = new Date(atMs).toISOString();
      return isOneDay ? formatTime(iso) : `${iso.slice(5, 10)} ${formatTime(iso)}`;
    },
    full: (atMs) => formatDateTime(new Date(atMs).toISOString()),
  };
}
