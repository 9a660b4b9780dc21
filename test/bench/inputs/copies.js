// Makes a long stream from a short simulation: renamed copies of it, each later than the last.
import TinyQueue from 'tinyqueue';

export const START_AT = Date.UTC(2025, 0, 6);
export const HEARTBEAT_MS = 10_000;

export const timeOf = (record) =>
  record.observedAt ? Date.parse(record.observedAt) : record.__REALTIME_TIMESTAMP / 1000;

export const heartbeat = (at) =>
  JSON.stringify({ observedAt: new Date(at).toISOString(), type: 'HEARTBEAT' });

/** Remembers recent answers, since formatting a date costs more than the rest of a record. */
const secondTexts = new Map();
function secondText(at) {
  if (secondTexts.size > 100_000) secondTexts.clear();
  if (!secondTexts.has(at)) secondTexts.set(at, new Date(at).toISOString().slice(0, 19));
  return secondTexts.get(at);
}

/** What differs between copies: a pattern, and how to write what it matched in a given copy. */
const SLOTS = [
  [
    /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/,
    (text) => {
      const at = Date.parse(`${text}Z`);
      return ({ shiftMs }) => secondText(at + shiftMs);
    },
  ],
  [
    /(?<="__REALTIME_TIMESTAMP":")\d+/,
    (text) =>
      ({ shiftMs }) =>
        Number(text) + shiftMs * 1000,
  ],
  [
    /(?<="MESSAGE":"I)\d{4} \d\d:\d\d:\d\d/,
    (text) => {
      const at = Date.parse(text.replace(/(..)(..) (.*)/, '2025-$1-$2T$3Z'));
      return ({ shiftMs }) => secondText(at + shiftMs).replace(/.{5}(..)-(..)T/, '$1$2 ');
    },
  ],
  [/0000(?=-4000-8000-)|(?<=vol-|csi-)0000/, () => (copy) => copy.tag],
  [/\bapp-(?=\d)/, (text) => (copy) => `${text}${copy.tag}-`],
  [/\bnode-[ab]-(?=\d)/, (text) => (copy) => (copy.keepsNodes ? text : `${text}${copy.tag}-`)],
];
const ANY_SLOT = new RegExp(SLOTS.map(([{ source }]) => `(${source})`).join('|'), 'g');

function templateOf(value) {
  const text = JSON.stringify(value);
  const parts = [];
  let end = 0;
  for (const { 0: found, index, ...groups } of text.matchAll(ANY_SLOT)) {
    const [, slot] = SLOTS.find((_, number) => groups[number + 1] !== undefined);
    parts.push([text.slice(end, index), slot(found)]);
    end = index + found.length;
  }
  return (copy) =>
    parts.reduce((line, [before, slot]) => line + before + slot(copy), '') + text.slice(end);
}

/**
 * `count` copies of a simulation, `periodMs` apart and merged in time order, under one heartbeat.
 * The lines come as `[at, line]`. With `keepsNodes`, every copy uses the same node names.
 */
export function copiesOf({ records, faults }, { count, periodMs, keepsNodes }) {
  const copies = Array.from({ length: count }, (_, index) => ({
    tag: index.toString(16).padStart(4, '0'),
    shiftMs: index * periodMs,
    keepsNodes,
  }));
  const shared = [];
  const block = [];
  for (const record of records) {
    if (/StorageClass|CSIDriver/.test(record.object?.kind)) shared.push(JSON.stringify(record));
    else if (record.type === 'HEARTBEAT') block.push({ at: timeOf(record) });
    else block.push({ at: timeOf(record), write: templateOf(record) });
  }
  function* timedLines() {
    for (const line of shared) yield [START_AT, line];
    const cursors = copies.map((copy) => ({ copy, index: 0, at: block[0].at + copy.shiftMs }));
    const queue = new TinyQueue(cursors, (a, b) => a.at - b.at);
    let beatAt = START_AT + HEARTBEAT_MS;
    for (let cursor = queue.pop(); cursor; cursor = queue.pop()) {
      for (; beatAt <= cursor.at; beatAt += HEARTBEAT_MS) yield [beatAt, heartbeat(beatAt)];
      const { write } = block[cursor.index++];
      if (write) yield [cursor.at, write(cursor.copy)];
      if (cursor.index === block.length) continue;
      cursor.at = block[cursor.index].at + cursor.copy.shiftMs;
      queue.push(cursor);
    }
    yield [beatAt, heartbeat(beatAt)];
  }
  return {
    timedLines: timedLines(),
    faults: [...faults]
      .map(templateOf)
      .flatMap((write) => copies.map((copy) => JSON.parse(write(copy)))),
  };
}

export function* linesOf(timedLines) {
  for (const [, line] of timedLines) yield line;
}
