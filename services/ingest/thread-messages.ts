// What passes between the thread that reads and the one that judges.
import type { Inputs, ReadOptions } from './files.js';
import type { Expanded } from './paths.js';

/** The reader waits once this many of its messages are not yet taken. */
export const MAX_MESSAGES_AHEAD = 32;

export interface ReaderJob {
  expanded: Expanded[];
  options: Omit<ReadOptions, 'onUnreadable' | 'onProgress'>;
  /** One shared number: the messages that were sent and not yet taken. */
  ahead: Int32Array;
}

export type ReaderMessage =
  /** One JSON text is cheaper to receive than a structured clone. */
  | { type: 'facts'; json: string; counts: Inputs['counts'] }
  | { type: 'unreadable'; place: string; reason: string }
  | { type: 'progress'; readBytes: number; totalBytes: number | undefined }
  | { type: 'refused'; message: string }
  | { type: 'end'; counts: Inputs['counts']; shortfall: string | undefined };
