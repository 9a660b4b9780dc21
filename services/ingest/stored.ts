import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { STDIN } from './paths.js';

/** Larger chunks make strings that are dearer to collect. */
const CHUNK_BYTES = 64 * 1024;
const CHUNKS_PER_TURN = 16;

/** The bytes of a file, a pipe or standard input. */
export function storedChunks(path: string): AsyncIterable<Buffer> {
  if (path === STDIN) return process.stdin;
  return statSync(path).isFile() ? fileChunks(path) : createReadStream(path);
}

/** A trip to the thread pool costs more than the read, so this blocks, a little at a time. */
async function* fileChunks(path: string): AsyncGenerator<Buffer> {
  const descriptor = openSync(path, 'r');
  try {
    for (let chunks = 0; ; chunks++) {
      if (chunks % CHUNKS_PER_TURN === 0) await setImmediate();
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(descriptor, buffer);
      if (length === 0) return;
      yield length < CHUNK_BYTES ? Buffer.from(buffer.subarray(0, length)) : buffer;
    }
  } finally {
    closeSync(descriptor);
  }
}
