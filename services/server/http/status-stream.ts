// Server-sent events. The store is polled, so every instance shows what any instance commits.
import { PassThrough, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '../../../schemas/duration.js';
import type { Status } from '../../../schemas/inspector.js';

export const MAX_STREAMS = 200;

/** One poll a second serves every reader, and none is made while nobody reads. */
export class StatusStream {
  private readonly readers = new Set<PassThrough>();
  private latest: string | undefined;
  private isPolling = false;

  constructor(private readonly readStatus: () => Promise<Status>) {}

  /** A stream to be destroyed when its reader leaves; undefined if there are too many. */
  open(): Readable | undefined {
    if (this.readers.size >= MAX_STREAMS) return undefined;
    const reader = new PassThrough().once('close', () => this.readers.delete(reader));
    this.readers.add(reader);
    if (this.latest) reader.write(this.latest);
    if (!this.isPolling) void this.poll();
    return reader;
  }

  private async poll(): Promise<void> {
    this.isPolling = true;
    while (this.readers.size > 0) {
      const status = await this.readStatus().catch(() => undefined);
      this.latest = status && `event: status\ndata: ${JSON.stringify(status)}\n\n`;
      for (const reader of this.readers) {
        // Without the store the page is out of date, and an end tells it so.
        if (!this.latest) reader.end();
        // Each event replaces the last, so a slow reader may miss some.
        else if (reader.writable && !reader.writableNeedDrain) reader.write(this.latest);
      }
      await sleep(SECOND_MS, undefined, { ref: false });
    }
    this.latest = undefined;
    this.isPolling = false;
  }
}
