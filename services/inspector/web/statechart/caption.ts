// A region's reading in words.
import type { Timeout, Transition } from '../../../../schemas/inspector.js';
import { words } from '../../diagram/layout-text.js';
import { formatDuration, formatTime, sentence } from '../format.js';
import { isCutShort, type Reading } from './reading.js';

export interface Countdown {
  text: string;
  /** How much of the timeout has passed, from 0 to 1; null while it is paused. */
  share: number | null;
}

export function countdownOf({ since, deadline, isRunning }: Timeout, now: string): Countdown {
  if (!isRunning || deadline === null) return { text: 'paused', share: null };
  const elapsedMs = Math.max(0, Date.parse(now) - Date.parse(since));
  const totalMs = Math.max(0, Date.parse(deadline) - Date.parse(since));
  return {
    text: `${formatDuration(elapsedMs)} of ${formatDuration(totalMs)}`,
    share: elapsedMs >= totalMs ? 1 : elapsedMs / totalMs,
  };
}

const allOf = new Intl.ListFormat('en-GB');
const anyOf = new Intl.ListFormat('en-GB', { type: 'disjunction' });
const quoted = ({ guard }: Transition): string => `“${words(guard ?? '')}”`;

/** "the attach timeout", "the grace period", "the overlap settling time". */
const delayName = (delay: string): string =>
  `the ${words(delay)}${delay.endsWith('Settling') ? ' time' : ''}`;

function waitClause(timeout: Timeout, now: string, isDated: boolean): string {
  const { text, share } = countdownOf(timeout, now);
  const name = delayName(timeout.delay);
  if (timeout.deadline === null) return `${name} is paused, with no deadline yet`;
  if (share === null) return `${name} is paused: no recent data shows that the wait goes on`;
  return `${name} is at ${text}${isDated ? `, due ${formatTime(timeout.deadline)} UTC` : ''}`;
}

/** Of more than two guards of the precedence, only the last is named: the list shows them all. */
function unmetClause({ unmet, active }: Reading): string {
  const own = unmet.filter(({ from }) => active.some(({ id }) => id === from));
  const ranked = unmet.filter((each) => !own.includes(each));
  const named = ranked.length > 2 ? ranked.slice(-1) : ranked;
  const names = [...new Set([...own, ...named].map(quoted))];
  if (named !== ranked) names.push(`the ${ranked.length - 1} guards before it`);
  return `${allOf.format(names)} ${names.length > 1 ? 'are' : 'is'} still false`;
}

function verdictClauses(reading: Reading, isSuspected: boolean): string[] {
  const { expired, unmet, tripped } = reading;
  const delay = expired?.delay && delayName(expired.delay);
  const wasCutShort = isSuspected || (expired && isCutShort(expired));
  return [
    tripped && `the guard ${quoted(tripped)} tripped`,
    delay && (wasCutShort ? `the input ended during ${delay}` : `${delay} ran out`),
    unmet.length > 0 && unmetClause(reading),
  ].filter((clause) => typeof clause === 'string');
}

export interface Moment {
  now: string;
  isDated: boolean;
  /** The verdict was reached because the input ended, before its timeout was seen to run out. */
  isSuspected: boolean;
}

/** The timeout and the guards in words, or '' if the region waits for neither. */
export function sentenceOf(reading: Reading, { now, isDated, isSuspected }: Moment): string {
  const { timeout, passed, keeping, outranked } = reading;
  const verdict = verdictClauses(reading, isSuspected).join(', and ');
  const clauses = [
    passed ? [`the last step raised ${passed.rule}`, verdict].filter(Boolean).join(': ') : '',
    timeout ? waitClause(timeout, now, isDated) : passed ? '' : verdict,
    outranked.length > 0 && keeping.length > 0
      ? `the chart stays here while the first true guard is ${anyOf.format(keeping.map(quoted))}`
      : '',
  ];
  return clauses.filter(Boolean).map(sentence).join(' ');
}
