import { getEncoding } from 'encoding-sniffer';
import iconv from 'iconv-lite';
import { MAX_RECORD_LENGTH } from './record.js';

const LINE_END = /\r{0,2}\n|\r/;

/**
 * The lines of a text, a chunk's worth at a time. Of a line over the limit only enough is kept
 * to show that it is, which `readline` cannot do.
 */
export async function* readLines(bytes: AsyncIterable<Buffer>): AsyncGenerator<string[]> {
  let decoder: iconv.DecoderStream | undefined;
  let partial = '';
  let carriageReturn: string = '';
  for await (const chunk of bytes) {
    // UTF-8, unless a byte order mark says otherwise.
    decoder ??= iconv.getDecoder(getEncoding(chunk, { transportLayerEncodingLabel: 'utf-8' }));
    let text = carriageReturn + decoder.write(chunk);
    // Its line feed may be in the next chunk.
    carriageReturn = text.endsWith('\r') ? '\r' : '';
    if (carriageReturn) text = text.slice(0, -1);
    const lines = text.split(text.includes('\r') ? LINE_END : '\n');
    lines[0] = partial.length > MAX_RECORD_LENGTH ? partial : partial + lines[0];
    partial = lines.pop() ?? '';
    if (lines.length > 0) yield lines;
  }
  if (partial !== '') yield [partial];
}
