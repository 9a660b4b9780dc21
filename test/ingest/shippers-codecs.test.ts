import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import snappy from 'kafkajs-snappy';
import lz4 from 'lz4js';
import { decompress } from '../../services/kafka/codecs.js';

const batch = Buffer.alloc(1000, 'a');

describe.each([
  ['GZIP', async () => gzipSync(batch)],
  ['Snappy', () => snappy().compress({ buffer: batch })],
  ['LZ4', async () => Buffer.from(lz4.compress(batch))],
  // A frame of one run-length block.
  ['ZSTD', async () => Buffer.from('28b52ffd60e802431f0061', 'hex')],
])('%s', (codec, compress) => {
  test('a batch at the limit is read', async () => {
    expect(await decompress(codec, await compress(), batch.length)).toEqual(batch);
  });

  test('one past it is refused', async () => {
    await expect(decompress(codec, await compress(), batch.length - 1)).rejects.toThrow(
      /999 bytes/,
    );
  });

  test('garbage is refused by name', async () => {
    await expect(decompress(codec, Buffer.alloc(40, 7))).rejects.toThrow(codec.toLowerCase());
  });
});
