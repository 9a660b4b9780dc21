// Opens a file as the texts in it, through gzip and tar, without writing to disk.

import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { cannotRead, UserError } from '../program/user-error.js';
import { readLineChunks } from './lines.js';
import { MAX_FILES, STDIN, tooManyFiles } from './paths.js';
import { cannotMatter } from './unread-files.js';

/** Logs shrink to about a twentieth; a file of zeros to a thousandth. */
const MAX_EXPANSION = 300;
const FREE_EXPANSION_BYTES = 64 * 1024 * 1024;
const MAX_LAYERS = 6;
const TAR_HEADER_BYTES = 512;

const GZIP = /^1f8b/;
const TAR = /^.{514}7573746172/;
/** By their first bytes, in hex. */
const UNSUPPORTED: [name: string, magic: RegExp][] = [
  ['zip', /^504b0(?:304|506)/],
  ['xz', /^fd377a585a00/],
  ['zstd', /^28b52ffd/],
  ['bzip2', /^425a683.314159/],
  ['7z', /^377abcaf271c/],
];

type Bytes = AsyncIterable<Buffer>;

export interface Text {
  /** Its path, or `archive.tgz!path/in/it`. */
  source: string;
  /** Chunks of whole lines. */
  lines: AsyncGenerator<string>;
  /** It must be read to its end before the next text is asked for. */
  inArchive: boolean;
}

interface Place {
  source: string;
  layers: number;
  inArchive: boolean;
}

/** One file on disk, standard input, or an upload. */
export class PackedFile {
  private storedBytes = 0;
  private expandedBytes = 0;
  private members = 0;
  private isCutShort = false;

  constructor(
    private readonly source: string,
    private readonly open: () => Bytes,
    /** The rest of `source` cannot be read; what came before stands. */
    private readonly onDamaged: (source: string, reason: string) => void,
    private readonly onStored: (bytes: number) => void,
  ) {}

  texts(): AsyncGenerator<Text> {
    const { source } = this;
    return this.unpack(this.stored(), { source, layers: 0, inArchive: false });
  }

  private async *stored(): Bytes {
    for await (const chunk of this.open()) {
      this.storedBytes += chunk.length;
      this.onStored(chunk.length);
      yield chunk;
    }
  }

  private async *unpack(input: Bytes, place: Place): AsyncGenerator<Text> {
    const { source, layers, inArchive } = place;
    if (layers > MAX_LAYERS) {
      throw new UserError(`${source}: more than the limit of ${MAX_LAYERS} layers of tar and gzip`);
    }
    const { hex, bytes, close } = await peek(input);
    const inner = { ...place, layers: layers + 1 };
    const [format] = UNSUPPORTED.find(([, magic]) => magic.test(hex)) ?? [];
    if (GZIP.test(hex)) yield* this.unpack(this.gunzip(bytes, source), inner);
    else if (TAR.test(hex)) yield* this.untar(bytes, inner);
    else if (!format) yield { source, inArchive, lines: readLineChunks(bytes) };
    else {
      this.onDamaged(source, `${format} is not read; unpack it first, or use tar and gzip`);
      await close();
    }
  }

  private async *gunzip(bytes: Bytes, source: string): Bytes {
    const output = createGunzip({ chunkSize: 64 * 1024 });
    pipeline(bytes, output, () => {});
    try {
      for await (const chunk of output as Bytes) {
        this.expandedBytes += chunk.length;
        if (this.expandedBytes > FREE_EXPANSION_BYTES + this.storedBytes * MAX_EXPANSION) {
          throw new UserError(
            `${source}: expands past the limit of ${MAX_EXPANSION} times its size`,
          );
        }
        yield chunk;
      }
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (!code?.startsWith('Z_')) throw error;
      if (source === this.source) this.isCutShort = true;
      this.onDamaged(
        source,
        `the gzip data is ${code === 'Z_BUF_ERROR' ? 'cut short' : 'damaged'}`,
      );
    }
  }

  private async *untar(bytes: Bytes, { source, layers }: Place): AsyncGenerator<Text> {
    const archive = (await import('tar-stream')).extract();
    const input = Readable.from(bytes, { objectMode: false });
    input.on('error', (error) => archive.destroy(error));
    input.pipe(archive as unknown as NodeJS.WritableStream);
    try {
      for await (const entry of archive) {
        if (++this.members > MAX_FILES) throw tooManyFiles();
        const name = entry.header.name.replace(/^\.\//, '');
        const content = inTurn(entry as Bytes);
        if (entry.header.type === 'file' && !cannotMatter(name)) {
          const member = { source: memberSource(source, name), layers, inArchive: true };
          yield* this.unpack(borrow(content), member);
        }
        while (!(await content.next()).done);
      }
    } catch (error) {
      if (error instanceof UserError) throw error;
      if (!this.isCutShort) this.onDamaged(source, 'the tar archive is cut short or damaged');
    } finally {
      input.destroy();
    }
  }
}

/** An upload whose name ends in a slash is a folder, which was packed only to be sent. */
const memberSource = (archive: string, name: string): string =>
  archive.endsWith('/') ? archive + name : `${archive}!${name}`;

/** A generator queues its callers, so the rest can be skipped while a read is still under way. */
async function* inTurn(bytes: Bytes): AsyncGenerator<Buffer> {
  yield* bytes;
}

/** A member's bytes. Closing them leaves the archive open, and the archive reports its own faults. */
async function* borrow(content: AsyncIterator<Buffer>): Bytes {
  const next = (): Promise<IteratorResult<Buffer> | undefined> =>
    content.next().catch(() => undefined);
  for (let chunk = await next(); chunk && !chunk.done; chunk = await next()) yield chunk.value;
}

/** The first bytes in hex, and all the bytes again. */
async function peek(
  input: Bytes,
): Promise<{ hex: string; bytes: Bytes; close(): Promise<unknown> }> {
  const rest = input[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < TAR_HEADER_BYTES) {
    const chunk = await rest.next();
    if (chunk.done) break;
    head = Buffer.concat([head, chunk.value]);
  }
  const close = async (): Promise<unknown> => rest.return?.();
  async function* again(): Bytes {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await close();
    }
  }
  return { hex: head.toString('hex', 0, TAR_HEADER_BYTES), bytes: again(), close };
}

/** Larger chunks make strings that are dearer to collect. */
const CHUNK_BYTES = 64 * 1024;
const CHUNKS_PER_TURN = 16;

/** The bytes of a file, a pipe or standard input. */
export async function* storedChunks(path: string): Bytes {
  try {
    if (path === STDIN) yield* process.stdin;
    else yield* statSync(path).isFile() ? fileChunks(path) : createReadStream(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
}

/** A trip to the thread pool costs more than the read, so this blocks, a little at a time. */
async function* fileChunks(path: string): AsyncGenerator<Buffer> {
  const descriptor = openSync(path, 'r');
  try {
    for (let chunks = 0; ; chunks++) {
      if (chunks % CHUNKS_PER_TURN === 0) await setImmediate();
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(descriptor, buffer);
      if (length === 0) return;
      yield length < CHUNK_BYTES ? Buffer.from(buffer.subarray(0, length)) : buffer;
    }
  } finally {
    closeSync(descriptor);
  }
}
