// LZ4 and Zstandard frames. A producer that streams declares megabytes of room even for one small
// record, so the room given to each library is worked out from the blocks that are really there.
import { createRequire } from 'node:module';
import { Decompress } from 'fzstd';

interface Lz4 {
  /** Returns where the output ends, even if that is past the end of `output`. */
  decompressBlock(input: Buffer, output: Buffer, start: number, bytes: number, at: number): number;
}

// The package has no types.
const lz4: Lz4 = createRequire(import.meta.url)('lz4js');

const LZ4_MAGIC = 0x184d2204;
const LZ4_FLAGS = { contentSize: 0x08, blockChecksums: 0x10 };
const LZ4_UNCOMPRESSED = 2 ** 31;
const LZ4_MAX_EXPANSION = 255;

const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_MAX_BLOCK_BYTES = 128 * 1024;
const ZSTD_RUN_LENGTH_BLOCK = 1;
/** Magic, flags and window. */
const ZSTD_SHORT_HEADER_BYTES = 6;
const ZSTD_CHECKSUM_FLAG = 0x04;

export function requireWithin(bytes: number, maxBytes: number): void {
  if (bytes > maxBytes) throw new Error(`it expands past the limit of ${maxBytes} bytes`);
}

/** lz4js's own frame reader looks for a block's checksum before the block, and returns garbage. */
function lz4Blocks(frame: Buffer): { data: Buffer; isCompressed: boolean }[] {
  if (frame.readUInt32LE(0) !== LZ4_MAGIC) throw new Error('it is not an LZ4 frame');
  const flags = frame.readUInt8(4);
  const checksumBytes = flags & LZ4_FLAGS.blockChecksums ? 4 : 0;
  const blocks = [];
  for (let at = flags & LZ4_FLAGS.contentSize ? 15 : 7; ; ) {
    if (at + 4 > frame.length) throw new Error('it is cut short');
    const header = frame.readUInt32LE(at);
    if (header === 0) return blocks;
    const end = at + 4 + (header % LZ4_UNCOMPRESSED);
    blocks.push({ data: frame.subarray(at + 4, end), isCompressed: header < LZ4_UNCOMPRESSED });
    at = end + checksumBytes;
  }
}

export function decompressLz4(frame: Buffer, maxBytes: number): Buffer {
  const blocks = lz4Blocks(frame);
  const maxBlockBytes = 4 ** (4 + ((frame.readUInt8(5) >> 4) & 7));
  const room = Math.min(blocks.length * maxBlockBytes, frame.length * LZ4_MAX_EXPANSION, maxBytes);
  const batch = Buffer.alloc(room);
  let bytes = 0;
  for (const { data, isCompressed } of blocks) {
    if (isCompressed) bytes = lz4.decompressBlock(data, batch, 0, data.length, bytes);
    else {
      data.copy(batch, bytes);
      bytes += data.length;
    }
    requireWithin(bytes, room);
  }
  return batch.subarray(0, bytes);
}

/** fzstd allocates the declared window, and moves all of it after each block. */
function withSmallestWindow(frame: Buffer): Buffer {
  const isStreamed =
    frame.readUInt32LE(0) === ZSTD_MAGIC && (frame.readUInt8(4) & ~ZSTD_CHECKSUM_FLAG) === 0;
  if (!isStreamed) return frame;
  let blocks = 0;
  for (let at = ZSTD_SHORT_HEADER_BYTES, isLast = false; !isLast; blocks++) {
    if (at + 3 > frame.length) throw new Error('it is cut short');
    const header = frame.readUIntLE(at, 3);
    isLast = (header & 1) === 1;
    at += 3 + (((header >> 1) & 3) === ZSTD_RUN_LENGTH_BLOCK ? 1 : header >> 3);
  }
  // The top five bits of the window's byte are its power of two, counted from 1 KiB.
  const window = Math.ceil(Math.log2((blocks * ZSTD_MAX_BLOCK_BYTES) / 1024)) << 3;
  if (window >= frame.readUInt8(5)) return frame;
  const copy = Buffer.from(frame);
  copy.writeUInt8(window, 5);
  return copy;
}

export function decompressZstd(frame: Buffer, maxBytes: number): Buffer {
  const blocks: Uint8Array[] = [];
  let bytes = 0;
  new Decompress((block) => {
    bytes += block.length;
    requireWithin(bytes, maxBytes);
    blocks.push(block);
  }).push(withSmallestWindow(frame), true);
  return Buffer.concat(blocks);
}
