// Finds the rows of an Event table by their Type, Reason and ages, since pastes lose their columns.

import { kindOf } from '../../../schemas/kinds/names.js';
import { AGE, MOMENT, type Moment, readMoment, WORDY_AGE } from './moments.js';

export interface EventRow {
  kind?: string;
  name?: string;
  namespace?: string;
  isWarning: boolean;
  reason?: string;
  source?: string;
  /** The ages or dates of the first and newest occurrence, in either order. */
  seen: [Moment, Moment];
  count?: number;
  message: string;
}

type Groups = Record<string, string | undefined>;

const MAX_COLUMNS_CHARS = 1000;
const ANCHOR = /(?<![^\s|])(?<type>Normal|Warning)[\s|]{1,80}(?<reason>[A-Z][A-Za-z]{2,60})(?=\s)/g;
const SPAN = String.raw`(?<last>${MOMENT})(?:\s+\(x(?<count>\d{1,9}) over (?<first>${AGE})\))?`;
const PAIR = String.raw`(?<first>${MOMENT})\s+(?<last>${MOMENT})\s+(?<count>\d{1,9})`;
const SOURCE = String.raw`(?<source>\{[^{}]{1,300}\}|(?:external-resizer )?[a-z][\w./-]{1,300}(?:, [\w.-]{1,253})?)`;
const SUBOBJECT = String.raw`(?:\s+(?:spec\.\w{1,30}\{[^{}\s]{0,253}\}|implicitly required container \w+))?`;
const NAMED = String.raw`(?<name>[a-z\d][\w.:-]{0,300})\s+(?<kind>[A-Z][A-Za-z]{1,60})`;
const START = String.raw`(?:^\s*(?<namespace>[a-z][a-z\d-]{0,62})\s+|(?<!\S))`;

const OLD_GET = new RegExp(String.raw`${START}${PAIR}\s+${NAMED}${SUBOBJECT}$`);
const OLD_DESCRIBE = new RegExp(String.raw`(?<!\S)${PAIR}\s+${SOURCE}${SUBOBJECT}$`);
const AGE_BEFORE = new RegExp(`${START}${SPAN}$`);
const AGE_AFTER = new RegExp(String.raw`^\s+${SPAN}(?=\s)`);
const OBJECT = new RegExp(
  String.raw`^\s+(?:(?<kind>[A-Za-z][\w.]{1,100})/(?<name>\S{1,253})|(?<bareKind>Pod|Node|Job|PersistentVolume(?:Claim)?|[A-Z][a-z]+Set|Deployment)(?=\s))${SUBOBJECT}`,
);
const SOURCE_COLUMN = /^\s+(?<source>[a-z][\w./-]{1,300}(?:,? [\w.-]{1,253}){0,2})(?=\t|\s\s)/;
const SOURCE_WORD = new RegExp(String.raw`^\s+${SOURCE}(?=\s)`);
const EMITTER = /^\{|^kubelet|^attachdetach|^external-|-scheduler|-controller|[._].*_|\.csi\./;
const UNTYPED = new RegExp(
  String.raw`^${PAIR}\s+(?:${NAMED}${SUBOBJECT}\s+(?<why>[A-Za-z]{3,60})\s+)?(?<source>\{[^{}]{1,300}\})${SUBOBJECT}\s+`,
);
const WIDE_TAIL = new RegExp(
  String.raw`\s(?<first>${AGE})\s+(?<count>\d{1,9})\s+\S{1,253}\.[\da-f]{12,16}$`,
);
const EVENT_SUFFIX = /\.[\da-f]{14,16}$/;
const REASON =
  /^(?:[A-Z][a-z]+[A-Z][A-Za-z]+|Scheduled|Pull(?:ing|ed)|Created|Started|Killing|Provisioning|Resizing)$/;
const CONSOLE_AGE = new RegExp(String.raw`(?<!\S)(${WORDY_AGE}) ago(?!\S)`);
const CONSOLE_COUNT = new RegExp(String.raw`(\d{1,9}) times in the last (${WORDY_AGE})`);
const MOMENT_CELL = new RegExp(`^(?:${MOMENT}|${WORDY_AGE}(?: ago)?)$`);
const OBJECT_CELL =
  /^(?<kind>pod|pvc|persistentvolume(?:claim)?)(?:\/|:? )(?<name>[a-z\d][a-z\d.-]*)$/i;

export interface FoundRows {
  /** The text before the first. */
  before: string;
  rows: EventRow[];
  /** For each row of a kubectl table, where the columns before its message lie. */
  columns?: [start: number, end: number][];
}

/** The rows in one line. */
export function findRows(text: string): FoundRows | undefined {
  const found: { row: EventRow; start: number; messageStart: number }[] = [];
  let searchedTo = 0;
  for (const anchor of text.matchAll(ANCHOR)) {
    const end = anchor.index + anchor[0].length;
    const from = Math.max(Math.min(searchedTo, anchor.index), anchor.index - MAX_COLUMNS_CHARS);
    searchedTo = end;
    // The mark keeps a word in the middle of a line from passing for the NAMESPACE column.
    const left = (from > 0 ? '.' : ' ') + text.slice(from, anchor.index).trimEnd();
    const columns = readColumns(left, text.slice(end, end + MAX_COLUMNS_CHARS));
    if (!columns) continue;
    found.push({
      row: rowOf({ ...columns.groups, ...anchor.groups }),
      start: columns.start === undefined ? anchor.index : from + Math.max(0, columns.start - 1),
      messageStart: end + columns.length,
    });
  }
  const rows = found.map(({ row, messageStart }, index) => ({
    ...row,
    message: text.slice(messageStart, found[index + 1]?.start).trim(),
  }));
  const columns: FoundRows['columns'] = found.map(({ start, messageStart }) => [
    start,
    messageStart,
  ]);
  if (found[0]) return { before: text.slice(0, found[0].start), rows, columns };
  const row = untypedRow(text) ?? cellRow(text) ?? consoleRow(text);
  return row && { before: '', rows: [row] };
}

/** The columns on both sides of Type and Reason, and how far they reach. */
function readColumns(
  left: string,
  right: string,
): { groups: Groups; start?: number; length: number } | undefined {
  const age = AGE_AFTER.exec(right);
  if (age) return withSource({ ...age.groups }, right, age[0].length, true);
  const oldGet = OLD_GET.exec(left);
  if (oldGet) return { ...withSource({ ...oldGet.groups }, right, 0, true), start: oldGet.index };
  const oldDescribe = OLD_DESCRIBE.exec(left);
  if (oldDescribe)
    return { groups: { ...oldDescribe.groups }, start: oldDescribe.index, length: 0 };
  const lastSeen = AGE_BEFORE.exec(left);
  const object = OBJECT.exec(right);
  if (!lastSeen && !object?.groups?.name) return undefined;
  const groups = { ...lastSeen?.groups, ...object?.groups };
  return { ...withSource(groups, right, object?.[0].length ?? 0, false), start: lastSeen?.index };
}

function withSource(
  groups: Groups,
  right: string,
  offset: number,
  isExpected: boolean,
): { groups: Groups; length: number } {
  const rest = right.slice(offset);
  const match = SOURCE_COLUMN.exec(rest) ?? SOURCE_WORD.exec(rest);
  const source = match?.groups?.source;
  if (!match || !source || !(isExpected || EMITTER.test(source))) return { groups, length: offset };
  return { groups: { ...groups, source }, length: offset + match[0].length };
}

function rowOf(groups: Groups, message = ''): EventRow {
  const { kind = groups.bareKind, name, namespace, reason, source, first, last, count } = groups;
  return {
    kind: kind && kindOf(kind),
    name: name?.replace(EVENT_SUFFIX, ''),
    namespace,
    isWarning: groups.type === 'Warning',
    reason,
    source,
    seen: [readMoment(first ?? last), readMoment(last)],
    count: count === undefined ? undefined : Number(count),
    message,
  };
}

/** Releases before 1.2 have no Type. */
function untypedRow(text: string): EventRow | undefined {
  const match = UNTYPED.exec(text.slice(0, MAX_COLUMNS_CHARS));
  if (!match?.groups) return undefined;
  const rest = text.slice(match[0].length);
  const { why } = match.groups;
  const word = why ?? /^\w*/.exec(rest)?.[0] ?? '';
  const reason = word.charAt(0).toUpperCase() + word.slice(1);
  return rowOf({ ...match.groups, reason }, why ? rest : rest.slice(word.length).trim());
}

/** A row copied from a dashboard, whose cells come in any order. The longest is the message. */
function cellRow(text: string): EventRow | undefined {
  const cells = text.split(/\t| {2}|\|/, 400).map((cell) => cell.trim());
  const moments = cells.filter((cell) => MOMENT_CELL.test(cell));
  const [message = ''] = cells
    .filter((cell) => /[a-z] [a-z]/.test(cell) && !moments.includes(cell))
    .sort((a, b) => b.length - a.length);
  const reason = cells.find((cell) => REASON.test(cell));
  const source = cells.find((cell) => cell !== message && cell.length < 300 && EMITTER.test(cell));
  const isEvent = reason || source || cells.includes('Warning') || cells.includes('Normal');
  if (!message || moments.length === 0 || !isEvent) return undefined;
  const object = cells.map((cell) => OBJECT_CELL.exec(cell)).find(Boolean)?.groups;
  const count = cells.find((cell) => /^\d{1,9}$/.test(cell));
  return rowOf(
    {
      ...object,
      type: cells.find((cell) => cell === 'Warning'),
      reason,
      source,
      count,
      first: moments[0],
      last: moments.at(-1),
    },
    message,
  );
}

/** Type and Reason, then the message, with an age in words or with none. */
function consoleRow(text: string): EventRow | undefined {
  const [anchor] = text.matchAll(ANCHOR);
  const reason = anchor?.groups?.reason ?? '';
  if (!anchor || anchor.index > MAX_COLUMNS_CHARS || !REASON.test(reason)) return undefined;
  const rest = text.slice(anchor.index + anchor[0].length);
  const last = CONSOLE_AGE.exec(text)?.[1];
  const [, count, first] = CONSOLE_COUNT.exec(rest) ?? [];
  const message = rest.replace(CONSOLE_AGE, '').replace(CONSOLE_COUNT, '').trim();
  return rowOf({ ...anchor.groups, first, last, count }, message);
}

/** Moves the columns that `-o wide` prints after the message out of it. */
export function withMessage(row: EventRow, message: string): EventRow {
  const tail = WIDE_TAIL.exec(message.slice(-MAX_COLUMNS_CHARS));
  if (!tail?.groups) return { ...row, message };
  return {
    ...row,
    seen: [readMoment(tail.groups.first), row.seen[1]],
    count: Number(tail.groups.count),
    message: message.slice(0, -tail[0].length).trimEnd(),
  };
}
