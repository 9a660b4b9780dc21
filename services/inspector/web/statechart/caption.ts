// A region's reading in words.
import type { Timeout, Transition } from '../../../../schemas/inspector.js';
import { words } from '../../diagram/layout-text.js';
import { formatDuration, formatTime } from '../format.js';
import type { Reading } from './reading.js';

export interface Countdown {
  text: string;
  /** How much of the timeout has passed, from 0 to 1; null while it is held. */
  share: number | null;
}

export function countdownOf({ since, deadline, isRunning }: Timeout, now: string): Countdown {
  if (!isRunning || deadline === null) return { text: 'held', share: null };
  const elapsedMs = Math.max(0, Date.parse(now) - Date.parse(since));
  const totalMs = Math.max(0, Date.parse(deadline) - Date.parse(since));
  return {
    text: `${formatDuration(elapsedMs)} of ${formatDuration(totalMs)}`,
    share: elapsedMs >= totalMs ? 1 : elapsedMs / totalMs,
  };
}

const list = new Intl.ListFormat('en-GB');
const quoted = ({ guard }: Transition): string => `“${words(guard ?? '')}”`;

/** "the attach timeout", "the grace period", "the overlap settling time". */
const delayName = (delay: string): string =>
  `the ${words(delay)}${delay.endsWith('Settling') ? ' time' : ''}`;

function waitClause(timeout: Timeout, now: string, isDated: boolean): string {
  const { text, share } = countdownOf(timeout, now);
  const name = delayName(timeout.delay);
  if (timeout.deadline === null) return `${name} is held, with no deadline yet`;
  if (share === null) return `${name} is held until a source shows that the wait goes on`;
  return `${name} is at ${text}${isDated ? `, due ${formatTime(timeout.deadline)} UTC` : ''}`;
}

function verdictClauses({ expired, unmet, tripped }: Reading, isSuspected: boolean): string[] {
  const delay = expired?.delay && delayName(expired.delay);
  const ending = isSuspected ? `the input ended during ${delay}` : `${delay} ran out`;
  const verb = unmet.length > 1 ? 'are' : 'is';
  return [
    tripped && `the guard ${quoted(tripped)} tripped`,
    delay && ending,
    unmet.length > 0 && `${list.format(unmet.map(quoted))} ${verb} still false`,
  ].filter((clause) => typeof clause === 'string');
}

export interface Moment {
  now: string;
  isDated: boolean;
  /** The verdict was reached because the input ended, before its timeout was seen to run out. */
  isSuspected: boolean;
}

/** The timeout and the guards in one sentence, or '' if the region waits for neither. */
export function sentenceOf(reading: Reading, { now, isDated, isSuspected }: Moment): string {
  const text = reading.timeout
    ? waitClause(reading.timeout, now, isDated)
    : verdictClauses(reading, isSuspected).join(', and ');
  return text && `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
