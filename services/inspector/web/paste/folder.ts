// Packs the files of a dropped folder that `check` would read, as tar and gzip.
import { cannotMatter } from '../../../ingest/unread-files.js';

const TAR_BLOCK_BYTES = 512;
/** Where the fields of a tar header begin. */
const OFFSETS = { size: 124, checksum: 148, type: 156, magic: 257 };
/** A GNU long name holds the next member's path, of any length and alphabet. */
const TYPES = { longName: 'L', file: '0' };

export interface FolderFile {
  /** Within the folder. */
  path: string;
  file: File;
}

/** A reader gives a folder's entries some at a time. */
async function* entriesOf(folder: FileSystemDirectoryEntry): AsyncGenerator<FileSystemEntry> {
  const reader = folder.createReader();
  const next = (): Promise<FileSystemEntry[]> =>
    new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let entries = await next(); entries.length > 0; entries = await next()) yield* entries;
}

const fileOf = (entry: FileSystemFileEntry): Promise<File> =>
  new Promise((resolve, reject) => entry.file(resolve, reject));

/** In the order in which `check` walks a folder. Missing if there are more than `maxEntries`. */
export async function filesIn(
  root: FileSystemDirectoryEntry,
  maxEntries: number,
  signal: AbortSignal,
): Promise<FolderFile[] | undefined> {
  const files: FolderFile[] = [];
  let seen = 0;
  async function walk(folder: FileSystemDirectoryEntry): Promise<void> {
    const entries: FileSystemEntry[] = [];
    for await (const entry of entriesOf(folder)) {
      if (++seen > maxEntries) return;
      if (!entry.name.startsWith('.')) entries.push(entry);
    }
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      signal.throwIfAborted();
      if (seen > maxEntries) return;
      const path = entry.fullPath.slice(root.fullPath.length + 1);
      if (entry.isDirectory) await walk(entry as FileSystemDirectoryEntry);
      else if (!cannotMatter(path))
        files.push({ path, file: await fileOf(entry as FileSystemFileEntry) });
    }
  }
  await walk(root);
  return seen > maxEntries ? undefined : files;
}

/** tar-stream, which reads this, needs Node's modules and so cannot write it in a page. */
function member(type: keyof typeof TYPES, content: Blob): BlobPart[] {
  const { size } = content;
  const header = new Uint8Array(TAR_BLOCK_BYTES);
  const write = (text: string, at: number): void => header.set(new TextEncoder().encode(text), at);
  write(type, 0);
  write(size.toString(8).padStart(11, '0'), OFFSETS.size);
  write(TYPES[type], OFFSETS.type);
  write('ustar  ', OFFSETS.magic);
  write(' '.repeat(8), OFFSETS.checksum);
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  write(checksum.toString(8).padStart(7, '0'), OFFSETS.checksum);
  const paddingBytes = (TAR_BLOCK_BYTES - (size % TAR_BLOCK_BYTES)) % TAR_BLOCK_BYTES;
  return [header, content, new Uint8Array(paddingBytes)];
}

export function packed(files: FolderFile[], signal: AbortSignal): Promise<Blob> {
  const members = files.flatMap(({ path, file }) => [
    ...member('longName', new Blob([path, new Uint8Array(1)])),
    ...member('file', file),
  ]);
  const tar = new Blob([...members, new Uint8Array(2 * TAR_BLOCK_BYTES)]);
  return new Response(tar.stream().pipeThrough(new CompressionStream('gzip'), { signal })).blob();
}
