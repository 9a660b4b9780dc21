import { ATTACH_ENTRIES } from './attach.js';
import { CLAIM_ENTRIES, PERSISTENT_VOLUME_ENTRIES } from './claim.js';
import type { Captures, Entry, Message, Proof } from './entry.js';
import { MOUNT_ENTRIES } from './mount.js';
import { CONTROLLER_ENTRIES, POD_ENTRIES } from './pod.js';
import { NODE_RESIZE_ENTRIES, RESIZE_ENTRIES } from './resize.js';
import { SCHEDULE_ENTRIES } from './schedule.js';

const MAX_CLASSIFIED_CHARS = 16_384;
const COMBINED = '(combined from similar events): ';

/** The wordings for each kind of object, in order: the first that matches wins. */
export const CATALOGUE: ReadonlyMap<string, readonly Entry[]> = new Map([
  [
    'Pod',
    [
      ...NODE_RESIZE_ENTRIES,
      ...ATTACH_ENTRIES,
      ...MOUNT_ENTRIES,
      ...POD_ENTRIES,
      ...SCHEDULE_ENTRIES,
    ],
  ],
  ['PersistentVolumeClaim', [...CLAIM_ENTRIES, ...NODE_RESIZE_ENTRIES, ...RESIZE_ENTRIES]],
  ['PersistentVolume', PERSISTENT_VOLUME_ENTRIES],
  ['ReplicaSet', CONTROLLER_ENTRIES],
  ['ReplicationController', CONTROLLER_ENTRIES],
  ['DaemonSet', CONTROLLER_ENTRIES],
  ['Job', CONTROLLER_ENTRIES],
]);

export interface Match {
  entry: Entry;
  proves: readonly Proof[];
  captures: Captures;
  /** The part of the message that was read. */
  text: string;
}

export function classifyMessage(message: Message): Match | undefined {
  const entries = CATALOGUE.get(message.about);
  if (!entries) return undefined;
  const text = ownWords(message.text);
  for (const entry of entries) {
    if (entry.reasons && !entry.reasons.includes(message.reason ?? '')) continue;
    const match = entry.pattern?.exec(text);
    if (match !== null) return { entry, proves: entry.proves, captures: match?.groups ?? {}, text };
  }
  return undefined;
}

/** Drops the aggregation prefix, and the scheduler's account of why preemption would not help. */
function ownWords(whole: string): string {
  const text = whole.slice(0, MAX_CLASSIFIED_CHARS).trimStart();
  const end = text.indexOf('preemption:');
  return text.slice(text.startsWith(COMBINED) ? COMBINED.length : 0, end < 0 ? undefined : end);
}
