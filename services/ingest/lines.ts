import { createReadStream } from 'node:fs';
import { cannotRead } from '../cli/user-error.js';
import { STDIN } from './paths.js';
import { MAX_RECORD_LENGTH } from './record.js';

/**
 * The lines of a file, a chunk's worth at a time. Of a line over the limit only enough is kept
 * to show that it is, which `readline` cannot do.
 */
export async function* readLines(path: string): AsyncGenerator<string[]> {
  const stream = path === STDIN ? process.stdin : createReadStream(path);
  let partial = '';
  try {
    for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = partial.length > MAX_RECORD_LENGTH ? partial : partial + lines[0];
      partial = lines.pop() ?? '';
      yield lines;
    }
  } catch (error) {
    throw cannotRead(path, error);
  }
  yield [partial];
}
