// Bounds the time and the memory that request bodies can take.
import type { ServerResponse } from 'node:http';
import { type Readable, Transform } from 'node:stream';
import { MINUTE_MS, SECOND_MS } from '../../../schemas/duration.js';
import { MAX_PASTE_BYTES } from '../../../schemas/inspector.js';

export interface UploadLimits {
  /** The longest pause within a body. */
  idleMs: number;
  /** For a whole request, however it trickles. */
  totalMs: number;
  /** Of all bodies together. Bytes are counted, so uploads that send nothing keep nobody out. */
  heldBytes: number;
}

export const UPLOAD_LIMITS: UploadLimits = {
  idleMs: 30 * SECOND_MS,
  // Enough for the largest paste at 5 kB a second.
  totalMs: 30 * MINUTE_MS,
  heldBytes: 8 * MAX_PASTE_BYTES,
};

const refusal = (statusCode: number, message: string): Error =>
  Object.assign(new Error(message), { statusCode });

export class Uploads {
  private heldBytes = 0;

  constructor(private readonly limits: UploadLimits) {}

  /** The same body, which fails if it stalls or finds no room. It is held until `response` closes. */
  bounded(body: Readable, response: ServerResponse): Readable {
    const { idleMs, heldBytes } = this.limits;
    let ownBytes = 0;
    const passing = new Transform({
      transform: (chunk: Buffer, _encoding, done): void => {
        idle.refresh();
        ownBytes += chunk.length;
        this.heldBytes += chunk.length;
        if (this.heldBytes <= heldBytes) done(null, chunk);
        else done(refusal(429, 'other pastes are being sent: try again in a moment'));
      },
    });
    const idle = setTimeout(
      () => passing.destroy(refusal(408, `the upload stalled for ${idleMs / SECOND_MS} s`)),
      idleMs,
    );
    // Nothing else listens once a body has been refused for its size or its type.
    passing.on('error', () => undefined).once('close', () => clearTimeout(idle));
    response.once('close', () => {
      this.heldBytes -= ownBytes;
      passing.destroy();
      body.unpipe(passing).resume();
    });
    return body.pipe(passing);
  }
}
