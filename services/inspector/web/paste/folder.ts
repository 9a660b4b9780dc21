// Packs the files of a dropped folder that `check` would read, as tar and gzip.
import { createTarPacker } from 'modern-tar';
import { cannotMatter } from '../../../ingest/unread-files.js';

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

export async function packed(files: FolderFile[], signal: AbortSignal): Promise<Blob> {
  const { readable, controller } = createTarPacker();
  async function addAll(): Promise<void> {
    for (const { path, file } of files)
      await file.stream().pipeTo(controller.add({ name: path, size: file.size }), { signal });
    controller.finalize();
  }
  const gzipped = readable.pipeThrough(new CompressionStream('gzip'), { signal });
  const [archive] = await Promise.all([new Response(gzipped).blob(), addAll()]);
  return archive;
}
