// Reads all of Kafka's codecs, and writes gzip and snappy.
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import kafkajs, { type CompressionTypes } from 'kafkajs';
import type { KafkaConfig } from '../../../schemas/deployment.js';
import { decompressLz4, decompressZstd, requireWithin } from './frames.js';

/** A broker takes batches of 1 MiB by default, and logs compress by 10 to 30 times. */
const MAX_BATCH_BYTES = 256 * 1024 * 1024;

/** zlib waits for the main thread after each chunk, so most batches should fit in one or two. */
const ZLIB_CHUNK_BYTES = 512 * 1024;

type Encoder = (batch: { buffer: Buffer }) => Promise<Buffer>;
type Snappy = () => { compress: Encoder; decompress(compressed: Buffer): Promise<Uint8Array> };

// The package has no types.
const snappy: Snappy = createRequire(import.meta.url)('kafkajs-snappy');

type Decoder = (compressed: Buffer, maxBytes: number) => Uint8Array | Promise<Uint8Array>;

const DECODERS = {
  GZIP: (compressed, maxBytes) =>
    promisify(gunzip)(compressed, { maxOutputLength: maxBytes, chunkSize: ZLIB_CHUNK_BYTES }),
  // The library takes no limit, but the format cannot expand more than 22 times.
  Snappy: (compressed) => snappy().decompress(compressed),
  LZ4: decompressLz4,
  ZSTD: decompressZstd,
} satisfies Record<string, Decoder>;
export type CodecName = keyof typeof DECODERS;

/** lz4js writes frames of dependent blocks, which Kafka refuses, and fzstd cannot write. */
const ENCODERS: Partial<Record<CodecName, Encoder>> = {
  GZIP: ({ buffer }) =>
    promisify(gzip)(buffer, { level: constants.Z_BEST_SPEED, chunkSize: ZLIB_CHUNK_BYTES }),
  Snappy: snappy().compress,
};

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
  for (const codec of Object.keys(DECODERS) as CodecName[]) {
    CompressionCodecs[CompressionTypes[codec]] = () => ({
      compress: ENCODERS[codec],
      decompress: (compressed: Buffer) => decompress(codec, compressed),
    });
  }
}

/** What a producer's `compression` option must be for this `kafka.compression`. */
export function compressionType(setting: KafkaConfig['compression']): CompressionTypes {
  const { None, GZIP, Snappy } = kafkajs.CompressionTypes;
  return { none: None, gzip: GZIP, snappy: Snappy }[setting];
}
