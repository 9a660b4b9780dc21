// What an `after` delay means here: a deadline on event time, which counts only as far as a source
// shows that the wait went on.
import { SECOND_MS } from '../schemas/duration.js';
import { ALWAYS } from './evidence.js';

/** What a healthy volume is doing during a wait. */
export interface Operation<Subject> {
  name:
    | 'provision'
    | 'schedule'
    | 'attach'
    | 'mount'
    | 'terminate'
    | 'unmount'
    | 'detach'
    | 'resize'
    | 'modify'
    | 'snapshot'
    | 'delete';
  /** An error, or a dead node, sets this wait apart from a healthy one. */
  hasFault(subject: Subject): boolean;
  /** The wait cannot have begun before this. For when `beganAt` does not know. */
  notBefore?(subject: Subject): number | undefined;
}

export interface Timeout<Subject> {
  /** When the wait began, by the objects' own timestamps. Asked only if it began unseen. */
  beganAt?(subject: Subject): number | undefined;
  /** Its state is entered only well after the wait began, so `beganAt` is always asked. */
  isEnteredLate?: true;
  endsAt(subject: Subject, since: number): number;
  /** Up to when a source shows that the wait has gone on. */
  provenUntil(subject: Subject): number;
  /** Whether a finite input that stops during this wait has shown enough to suspect a fault. */
  isSuspect?(subject: Subject): boolean;
  operation?: Operation<Subject>;
}

/** A wait that is under way. */
export interface Timer {
  /** The name of its `after` delay. */
  delay: string;
  enteredAt: number;
  /** It began before it was seen, so its start comes from the objects' timestamps. */
  backdated?: true;
}

export const floorToSecond = (at: number): number => Math.floor(at / SECOND_MS) * SECOND_MS;
export const ceilToSecond = (at: number): number => Math.ceil(at / SECOND_MS) * SECOND_MS;

export interface Countdown {
  since: number;
  deadline: number;
  /** A source shows, or is reporting and would show, that the wait lasts until the deadline. */
  isProven: boolean;
}

export function countdown<Subject>(
  timeout: Timeout<Subject>,
  timer: Timer,
  subject: Subject,
): Countdown {
  const beganAt = timer.backdated || timeout.isEnteredLate ? timeout.beganAt?.(subject) : undefined;
  const since = floorToSecond(Math.min(timer.enteredAt, beganAt ?? ALWAYS));
  const endsAt = timeout.endsAt(subject, since);
  const isProven = endsAt < ALWAYS && endsAt <= timeout.provenUntil(subject);
  return { since, deadline: ceilToSecond(endsAt), isProven };
}

/** `undated`: no timestamp shows whether the wait is seconds or days old. */
export type Progress = 'withinTimeout' | 'undated';

/** How a wait with no fault stands. Undefined if it has a fault, or is overdue. */
export function progressOf<Subject>(
  timeout: Timeout<Subject>,
  subject: Subject,
  now: number,
): Progress | undefined {
  const { operation } = timeout;
  if (!operation || operation.hasFault(subject)) return undefined;
  const beganAt = timeout.beganAt?.(subject);
  const since = beganAt ?? operation.notBefore?.(subject);
  if (since !== undefined && timeout.endsAt(subject, since) > now) return 'withinTimeout';
  return beganAt === undefined ? 'undated' : undefined;
}
