// Decompression for the codecs that Kafka offers. volstate itself writes only gzip.
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import { Decompress } from 'fzstd';
import kafkajs, { type CompressionTypes } from 'kafkajs';
import type { KafkaConfig } from '../../schemas/kafka.js';

/** A broker takes batches of 1 MiB by default, and logs compress by 10 to 30 times. */
const MAX_BATCH_BYTES = 256 * 1024 * 1024;

/** zlib waits for the main thread after each chunk, so most batches should fit in one or two. */
const ZLIB_CHUNK_BYTES = 512 * 1024;

interface Lz4 {
  decompressBound(frame: Uint8Array): number;
  decompress(frame: Uint8Array, maxBytes: number): Uint8Array;
}
type Snappy = () => { decompress(compressed: Buffer): Promise<Uint8Array> };

// Neither package has types.
const require = createRequire(import.meta.url);
const lz4: Lz4 = require('lz4js');
const snappy: Snappy = require('kafkajs-snappy');

type Decoder = (compressed: Buffer, maxBytes: number) => Uint8Array | Promise<Uint8Array>;

function requireWithin(bytes: number, maxBytes: number): void {
  if (bytes > maxBytes) throw new Error(`it expands past the limit of ${maxBytes} bytes`);
}

const DECODERS = {
  GZIP: (compressed, maxBytes) =>
    promisify(gunzip)(compressed, { maxOutputLength: maxBytes, chunkSize: ZLIB_CHUNK_BYTES }),
  // The library takes no limit, but the format cannot expand more than 22 times.
  Snappy: (compressed) => snappy().decompress(compressed),
  LZ4: (compressed, maxBytes) =>
    lz4.decompress(compressed, Math.min(lz4.decompressBound(compressed), maxBytes + 1)),
  ZSTD(compressed, maxBytes) {
    const blocks: Uint8Array[] = [];
    let bytes = 0;
    new Decompress((block) => {
      bytes += block.length;
      requireWithin(bytes, maxBytes);
      blocks.push(block);
    }).push(compressed, true);
    return Buffer.concat(blocks);
  },
} satisfies Record<string, Decoder>;
export type CodecName = keyof typeof DECODERS;

export async function decompress(
  codec: CodecName,
  compressed: Buffer,
  maxBytes = MAX_BATCH_BYTES,
): Promise<Buffer> {
  try {
    const batch = await DECODERS[codec](compressed, maxBytes);
    requireWithin(batch.length, maxBytes);
    return Buffer.from(batch.buffer, batch.byteOffset, batch.length);
  } catch (error) {
    // Any other kind of error would have kafkajs fetch the same batch for ever.
    throw new kafkajs.KafkaJSNonRetriableError(
      `cannot read a ${codec.toLowerCase()} batch: ${(error as Error).message}`,
    );
  }
}

/** kafkajs keeps one table of codecs for the whole process. */
export function registerCodecs(): void {
  const { CompressionCodecs, CompressionTypes } = kafkajs;
  const compress = ({ buffer }: { buffer: Buffer }): Promise<Buffer> =>
    promisify(gzip)(buffer, { level: constants.Z_BEST_SPEED, chunkSize: ZLIB_CHUNK_BYTES });
  for (const codec of Object.keys(DECODERS) as CodecName[]) {
    CompressionCodecs[CompressionTypes[codec]] = () => ({
      compress: codec === 'GZIP' ? compress : undefined,
      decompress: (compressed: Buffer) => decompress(codec, compressed),
    });
  }
}

/** What a producer's `compression` option must be for this `kafka.compression`. */
export function compressionType(setting: KafkaConfig['compression']): CompressionTypes {
  const { None, GZIP } = kafkajs.CompressionTypes;
  return { none: None, gzip: GZIP }[setting];
}
