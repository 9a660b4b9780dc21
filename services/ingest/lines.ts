import { getEncoding } from 'encoding-sniffer';
import iconv from 'iconv-lite';
import { MAX_RECORD_LENGTH } from './record.js';

const OTHER_LINE_END = /\r{1,2}\n|\r/g;

/**
 * A text in chunks of whole lines, each of which ends in LF. Of a line over the limit only enough
 * is kept to show that it is, which `readline` cannot do.
 */
export async function* readLineChunks(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let decoder: iconv.DecoderStream | undefined;
  let partial = '';
  let carriageReturn = '';
  for await (const chunk of bytes) {
    // UTF-8, unless a byte order mark says otherwise.
    decoder ??= iconv.getDecoder(getEncoding(chunk, { transportLayerEncodingLabel: 'utf-8' }));
    let text = carriageReturn + decoder.write(chunk);
    // Its line feed may be in the next chunk.
    carriageReturn = text.endsWith('\r') ? '\r' : '';
    if (carriageReturn) text = text.slice(0, -1);
    if (text.includes('\r')) text = text.replace(OTHER_LINE_END, '\n');
    const end = text.lastIndexOf('\n') + 1;
    const isTooLong = partial.length > MAX_RECORD_LENGTH;
    if (end > 0) {
      yield partial + text.slice(isTooLong ? text.indexOf('\n') : 0, end);
      partial = text.slice(end);
    } else if (!isTooLong) partial += text;
  }
  if (partial !== '') yield `${partial}\n`;
}

/** The same, as lines. */
export async function* readLines(bytes: AsyncIterable<Buffer>): AsyncGenerator<string[]> {
  for await (const chunk of readLineChunks(bytes)) yield chunk.slice(0, -1).split('\n');
}
