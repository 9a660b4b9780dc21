// Tells the monitor of a record that could not be read, since it may have been an item of a list.
import {
  type Envelope,
  EVERY_CLUSTER,
  FACT_VERSION,
  type ObjectKind,
  objectKindSchema,
  type UnreadableMark,
} from '../../schemas/fact.js';
import { withKnown } from '../../schemas/fact-base.js';
import type { Reading } from './reading.js';

/** A record's envelope and its object's name and version come first. */
export const HEAD_CHARACTERS = 2048;
const MAX_DAMAGES_PER_LIST = 100;

const WATCH_RECORD = /"(?:observedAt|object)":|"type": ?"(?:ADDED|MODIFIED)|^\{ ?(?:"\w*"?)?$/;
const KIND = /"object": ?\{(?:"apiVersion": ?"[^"]*", ?)?"kind": ?"(\w+)"/;
const VERSION = /"metadata": ?\{[^{}]*?"resourceVersion": ?"(\d{1,15})"/;
const CLUSTER = /^\{[^{}]*?"cluster": ?"([^"\\]{1,253})"/;
const COLLECTOR = /^\{[^{}]*?"collector": ?"([^"\\]{1,253})"/;

/** What can still be made out of a damaged watch record. */
interface Damage extends Pick<UnreadableMark, 'reason' | 'of' | 'version'> {
  cluster?: string;
  collector?: string;
}

function damageOf(text: string, reason: string): Damage {
  // Two records that have run together may be of two senders, and of two kinds.
  if (text.split('"object":', 3).length > 2) return { reason };
  const head = text.slice(0, HEAD_CHARACTERS);
  return {
    reason,
    cluster: CLUSTER.exec(head)?.[1],
    collector: COLLECTOR.exec(head)?.[1],
    of: objectKindSchema.safeParse(KIND.exec(head)?.[1]).data,
    version: Number(VERSION.exec(head)?.[1]) || undefined,
  };
}

const markOf = (envelope: Envelope, { reason, of, version }: Damage): UnreadableMark =>
  withKnown<UnreadableMark>({ kind: 'Unreadable', ...envelope, reason }, { of, version });

/** The mark for a live record. Junk that is nothing like a watch record gets none, and spoils no list. */
export function liveDamageMarks(
  text: string,
  reason: string,
  { source, line, receivedAt }: Pick<Envelope, 'source' | 'line' | 'receivedAt'>,
): UnreadableMark[] {
  if (receivedAt === undefined || !WATCH_RECORD.test(text)) return [];
  const damage = damageOf(text, reason);
  const envelope: Envelope = {
    v: FACT_VERSION,
    cluster: damage.cluster ?? EVERY_CLUSTER,
    at: receivedAt,
    source: damage.collector ? `collector/${damage.collector}` : source,
    receivedAt,
  };
  return [markOf(withKnown(envelope, { line }), damage)];
}

interface OpenList {
  cluster: Reading['cluster'];
  of: ObjectKind;
  startedAt: Reading['observedAt'];
  damages: Damage[];
}

/** The lists under way in one file. A damaged line has no time, so its mark goes with the list's end. */
export class OpenLists {
  private readonly lists = new Map<string, OpenList>();

  noteDamage(text: string, reason: string): void {
    if (this.lists.size === 0) return;
    const damage = damageOf(text, reason);
    for (const { cluster, of, damages } of this.lists.values()) {
      const isOwn = of === (damage.of ?? of) && cluster === (damage.cluster ?? cluster);
      if (isOwn && damages.length < MAX_DAMAGES_PER_LIST) damages.push({ ...damage, of });
    }
  }

  /** The reading, with the marks of its list if it ends one. */
  pass(reading: Reading): Reading {
    const { listMark, cluster, observedAt } = reading;
    if (!listMark) return reading;
    const key = `${listMark.of} ${cluster}`;
    const open = this.lists.get(key);
    if (listMark.phase === 'start') {
      const isRedelivered = open?.startedAt && observedAt && observedAt <= open.startedAt;
      if (!isRedelivered)
        this.lists.set(key, { cluster, of: listMark.of, startedAt: observedAt, damages: [] });
      return reading;
    }
    this.lists.delete(key);
    if (!open?.damages.length) return reading;
    return {
      ...reading,
      facts: (envelope) => [
        ...open.damages.map((damage) => markOf(envelope, damage)),
        ...reading.facts(envelope),
      ],
    };
  }
}
