// What a recording is allowed beyond Kubernetes' own periods.
import type { Action } from '../../../machines/model/step.js';
import { SECOND_MS } from '../../../schemas/duration.js';

/** How long after a step its write may be seen. So one watch may run this far ahead of another. */
export const SKEW_MS = SECOND_MS;
/** The same for what follows the write: an Event, or a controller's copy of a status. */
export const ECHO_SKEW_MS = 5 * SECOND_MS;
/** What a step may take beyond its period, on a busy machine. */
const SLACK_MS = 3 * SECOND_MS;
/** The same for a step within one component, whose loops run ten times a second. */
const INTERNAL_SLACK_MS = SECOND_MS;
/** How far behind the controller's caches may be when they lag. */
export const LAG_MS = 30 * SECOND_MS;

/** Their timeouts are flags, which a recording does not show. */
const SIDECARS = ['external-attacher', 'snapshotter'];

/** How long a step may stay possible and not be taken. */
export function limitMs(step: Action, graceMs: number): number {
  const { afterMs, withinMs = 0, storageMs = 0, stopsContainers, isInternal, component } = step;
  if (afterMs !== undefined) return SIDECARS.includes(component) ? Infinity : afterMs + SLACK_MS;
  const slackMs = isInternal ? INTERNAL_SLACK_MS : SLACK_MS;
  return withinMs + storageMs + (stopsContainers ? graceMs : 0) + slackMs;
}
