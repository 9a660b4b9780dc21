// Turns what was pasted, chosen or dropped into the body to send, or says why it cannot be sent.
import { MAX_PASTE_BYTES } from '../../../../schemas/inspector.js';
import { filesIn, packed } from './folder.js';

const MIB = 2 ** 20;
/** Text shrinks to about a twentieth, so a larger folder would be packed in vain. */
const MAX_FOLDER_BYTES = 32 * MAX_PASTE_BYTES;
const MAX_FOLDER_ENTRIES = 20_000;
const USE_CHECK = 'Run volstate check --html on it.';

export const SIZE_LIMIT = `${MAX_PASTE_BYTES / MIB} MiB`;

export type Input = Blob | FileSystemDirectoryEntry;

export function nameOf(input: Input): string {
  if (input instanceof File) return input.name;
  return input instanceof Blob ? 'the pasted text' : `${input.name}/`;
}

/** Call during the drop: afterwards the browser no longer tells a folder from a file. */
export const droppedIn = ({ items }: DataTransfer): Input[] =>
  [...items].flatMap((item): Input | [] => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? (entry as FileSystemDirectoryEntry) : (item.getAsFile() ?? []);
  });

const refusal = (input: Input, reason: string): Error =>
  new Error(`Nothing was sent: ${nameOf(input)} ${reason}`);

export const oversize = (input: Blob): Error | undefined =>
  input.size > MAX_PASTE_BYTES
    ? refusal(input, `is over ${SIZE_LIMIT}. Compress it with gzip, or give it to volstate check.`)
    : undefined;

/** `fetch` fails alike for a body that it cannot read and for a server that is down. */
const orUnreadable = <Result>(input: Input, reading: Promise<Result>): Promise<Result> =>
  reading.catch(() => {
    throw refusal(input, 'cannot be read. Check that it is still there, and its permissions.');
  });

async function folderBody(folder: FileSystemDirectoryEntry, signal: AbortSignal): Promise<File> {
  const files = await orUnreadable(folder, filesIn(folder, MAX_FOLDER_ENTRIES, signal));
  if (!files) throw refusal(folder, `holds too many files. ${USE_CHECK}`);
  if (files.length === 0) throw refusal(folder, 'holds no file that volstate reads.');
  if (files.reduce((sum, { file }) => sum + file.size, 0) > MAX_FOLDER_BYTES)
    throw refusal(folder, `is over ${MAX_FOLDER_BYTES / MIB} MiB. ${USE_CHECK}`);
  const archive = await orUnreadable(folder, packed(files, signal));
  if (archive.size > MAX_PASTE_BYTES)
    throw refusal(folder, `is over ${SIZE_LIMIT} even when compressed. ${USE_CHECK}`);
  return new File([archive], nameOf(folder));
}

export async function bodyOf(input: Input, signal: AbortSignal): Promise<Blob> {
  if (!(input instanceof Blob)) return folderBody(input, signal);
  const tooLarge = oversize(input);
  if (tooLarge) throw tooLarge;
  const bytes = await orUnreadable(input, input.arrayBuffer());
  if (bytes.byteLength === 0) throw refusal(input, 'is empty.');
  return input instanceof File ? new File([bytes], input.name) : input;
}
