import { type Command, InvalidArgumentError } from 'commander';
import type { TimeFlags } from '../ingest/calendar.js';

export interface TimeOptions {
  year?: number;
  utcOffset?: number;
}

function parseYear(text: string): number {
  if (/^2\d{3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a year such as 2024.');
}

function parseOffsetMinutes(text: string): number {
  if (text === 'Z') return 0;
  const [, sign, hours, minutes = 0] = /^([+-])(0?\d|1[0-4])(?::?([0-5]\d))?$/.exec(text) ?? [];
  if (!sign) throw new InvalidArgumentError('Expected an offset such as +02:00 or -05:30.');
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

/** Adds the flags that `timeFlags` reads. */
export function addTimeOptions(command: Command): Command {
  return command
    .option('--year <year>', "the year of each file's first klog line", parseYear)
    .option('--utc-offset <offset>', 'the zone of klog lines, as in +02:00', parseOffsetMinutes);
}

export function timeFlags({ year, utcOffset }: TimeOptions): TimeFlags {
  return { year, utcOffsetMinutes: utcOffset };
}
