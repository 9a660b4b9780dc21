// Writes one record of a batch, in Kafka's message format 2. kafkajs's own encoder allocates two
// buffers outside the heap for each, and does its sums in BigInts.

type Bytes = string | Buffer | null | undefined;

export interface OutgoingRecord {
  offsetDelta: number;
  timestampDelta: number;
  key: Bytes;
  value: Bytes;
  headers?: object;
}

/** What kafkajs reads of one of its own encoders. */
export interface Encoded {
  buf: Buffer;
  buffer: Buffer;
}

const NULL_LENGTH = -1;
const NO_ATTRIBUTES = 0;
const NO_HEADERS = 0;

const zigzag = (value: number): number => ((value << 1) ^ (value >> 31)) >>> 0;
const sizeOfVarint = (value: number): number => Math.ceil((32 - Math.clz32(zigzag(value) | 1)) / 7);
const lengthOf = (bytes: Bytes): number =>
  bytes === null || bytes === undefined ? NULL_LENGTH : Buffer.byteLength(bytes);

/** Each writer returns where it stopped. */
function writeVarint(buffer: Buffer, start: number, value: number): number {
  let [end, rest] = [start, zigzag(value)];
  for (; rest > 0x7f; rest >>>= 7) buffer[end++] = rest | 0x80;
  buffer[end] = rest;
  return end + 1;
}

function writeBytes(buffer: Buffer, start: number, bytes: Bytes, length: number): number {
  const at = writeVarint(buffer, start, length);
  if (!bytes) return at;
  return at + (typeof bytes === 'string' ? buffer.write(bytes, at) : bytes.copy(buffer, at));
}

/** For a record with no headers. */
export function encodeRecord({ offsetDelta, timestampDelta, key, value }: OutgoingRecord): Encoded {
  const [keyLength, valueLength] = [lengthOf(key), lengthOf(value)];
  const numbers = [NO_ATTRIBUTES, timestampDelta, offsetDelta, keyLength, valueLength, NO_HEADERS];
  let size = Math.max(0, keyLength) + Math.max(0, valueLength);
  for (const number of numbers) size += sizeOfVarint(number);
  const buffer = Buffer.allocUnsafe(sizeOfVarint(size) + size);
  let at = 0;
  for (const number of [size, NO_ATTRIBUTES, timestampDelta, offsetDelta])
    at = writeVarint(buffer, at, number);
  at = writeBytes(buffer, at, key, keyLength);
  at = writeBytes(buffer, at, value, valueLength);
  writeVarint(buffer, at, NO_HEADERS);
  return { buf: buffer, buffer };
}
