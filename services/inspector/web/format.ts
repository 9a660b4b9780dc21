import { formatDuration as formatCompactly } from '../../../schemas/duration.js';

/** The two largest units: `2m 5s`, `3h 4m`. */
export const formatDuration = (durationMs: number): string =>
  formatCompactly(durationMs).replace(/([a-z])(\d)/, '$1 $2');

/** `12:04:05`, in UTC. */
export const formatTime = (iso: string): string => new Date(iso).toISOString().slice(11, 19);

export const formatDateTime = (iso: string): string =>
  `${new Date(iso).toISOString().slice(0, 10)} ${formatTime(iso)} UTC`;

/** The server's messages are clauses, as on a terminal. */
export const sentence = (clause: string): string =>
  clause.charAt(0).toUpperCase() + clause.slice(1) + (/[.!?]$/.test(clause) ? '' : '.');

export const formatCount = (count: number): string => count.toLocaleString('en-US');

export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** The first few names, and how many more there are. */
export function someNames(names: string[], most = 3): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${formatCount(names.length - most)} more` : shown;
}
