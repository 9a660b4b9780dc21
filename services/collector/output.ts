import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import type { Writable } from 'node:stream';
import { cannotWrite } from '../program/user-error.js';
import type { Sink } from './backlog.js';

/** Where `collect` sends its records. */
export interface Output {
  sink: Sink;
  close(): Promise<void>;
}

/** Appends JSON lines to a file, or with `-` writes them to standard output. */
export async function openFileOutput(path: string): Promise<Output> {
  const file = path === '-' ? undefined : createWriteStream(path, { flags: 'a' });
  if (file)
    await once(file, 'open').catch((error: unknown) => Promise.reject(cannotWrite(path, error)));
  // Each write's callback is given the same error.
  file?.on('error', () => undefined);
  const stream: Writable = file ?? process.stdout;
  return {
    async sink(lines) {
      if (lines.length === 0) return true;
      const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
        stream.write(`${lines.join('\n')}\n`, resolve),
      );
      // A reader that has seen enough, such as `head`, closes the pipe.
      if (error && error.code !== 'EPIPE') throw cannotWrite(path, error);
      return !error;
    },
    close: () => new Promise((resolve) => (file ? file.close(() => resolve()) : resolve())),
  };
}
