// Where in a volume's history the page is, as fields of its address: `at`, `nth` and `chart`.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { z } from 'zod';
import { queryString, RUN_LINK } from '../route.js';
import type { Moment } from './history.js';

/** What is undefined is left to the link's finding or run. */
export interface Place {
  /** Null is the present. */
  moment: Moment | null | undefined;
  laneKey: string | undefined;
}

const PRESENT = 'now';
/** Browsers refuse an address that changes as fast as a slider is dragged. */
const SETTLE_MS = 150;

// A damaged field is dropped, since the rest of the link still names the volume.
const fieldsSchema = z.object({
  at: z
    .union([z.literal(PRESENT), z.iso.datetime({ offset: true })])
    .optional()
    .catch(undefined),
  nth: z.coerce.number().int().min(0).catch(0),
  chart: z.string().optional().catch(undefined),
});

function split(hash: string): { path: string; fields: Record<string, string> } {
  // Only a run's file shows a volume at an address with no fragment.
  const [path = '', ...query] = (hash || RUN_LINK).split('?');
  return { path, fields: Object.fromEntries(new URLSearchParams(query.join('?'))) };
}

export function placeIn(hash: string): Place {
  const { at, nth, chart } = fieldsSchema.parse(split(hash).fields);
  return { moment: at === PRESENT ? null : at === undefined ? at : { at, nth }, laneKey: chart };
}

function withPlace(hash: string, { moment, laneKey }: Place): string {
  const { path, fields } = split(hash);
  const at = moment === null ? PRESENT : moment?.at;
  const query = queryString({ ...fields, at, nth: moment?.nth || undefined, chart: laneKey });
  return path + query.replaceAll('%3A', ':');
}

/** Keeps the address at `place` from its first change on. It leaves no step for Back. */
export function usePlaceInAddress(place: Place): void {
  const isOpening = useRef(true);
  useLayoutEffect(() => {
    if (isOpening.current) {
      isOpening.current = false;
      return;
    }
    const { hash } = location;
    const timer = setTimeout(() => {
      if (location.hash === hash) history.replaceState(history.state, '', withPlace(hash, place));
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [JSON.stringify(place)]);
}

/** Grows with each link that is followed, also to another place in the same volume. */
export function useLinksFollowed(): number {
  const [count, setCount] = useState(0);
  useLayoutEffect(() => {
    const follow = (): void => setCount((before) => before + 1);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return count;
}
