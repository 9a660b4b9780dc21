// How well a cluster is heard.
import { type ClusterStatus, FAR_BEHIND_MS } from '../../../../schemas/inspector.js';

/** Worst first. */
export const HEARINGS = ['silent', 'unheard', 'listing', 'behind', 'heard', 'ended'] as const;
export type Hearing = (typeof HEARINGS)[number];

export const behindMs = (now: string, until: string): number => Date.parse(now) - Date.parse(until);

export function hearingOf({ sources, clock, isLive }: ClusterStatus, now: string): Hearing {
  if (sources.some(({ state }) => state === 'silent')) return 'silent';
  if (sources.some(({ state }) => state === 'listing')) return 'listing';
  if (clock === null) return 'unheard';
  if (!isLive) return 'ended';
  return behindMs(now, clock) > FAR_BEHIND_MS ? 'behind' : 'heard';
}
