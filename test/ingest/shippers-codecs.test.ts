import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import snappy from 'kafkajs-snappy';
import lz4 from 'lz4js';
import { decompress } from '../../services/kafka/kafkajs/codecs.js';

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

// Written by the lz4 and zstd commands.
const FRAMES = [
  [
    'LZ4',
    'block checksums',
    batch,
    '04224d187440bd0e0000001f610100ffffffd25061616161615a0a6b0300000000862be837',
  ],
  [
    'LZ4',
    'block checksums and a content size',
    batch,
    '04224d187c40e8030000000000003d0e0000001f610100ffffffd25061616161615a0a6b0300000000862be837',
  ],
  [
    'LZ4',
    'an uncompressed block',
    'volume',
    '04224d187440bd06000080766f6c756d653aa3aa14000000003aa3aa14',
  ],
  ['ZSTD', 'a window of 2 GiB', batch, '28b52ffd04a84d00001061610100e32b80052342da2e'],
  [
    'ZSTD',
    'blocks that refer to earlier ones',
    'volume'.repeat(100_000),
    '28b52ffd045874000030766f6c756d650100f7ffc94b114c0000086c0100fcff3910024c0000086d0100fcff3910024c000008760100fcff3910024d0000086c0100bc273910028e9694ea',
  ],
];

describe.each(FRAMES)('%s with %s', (codec, _name, content, hex) => {
  const frame = Buffer.from(hex, 'hex');

  test('is read', async () => {
    expect(String(await decompress(codec, frame))).toBe(String(content));
  });

  test('is refused if it is cut short', async () => {
    await expect(decompress(codec, frame.subarray(0, 16))).rejects.toThrow(codec.toLowerCase());
  });
});
