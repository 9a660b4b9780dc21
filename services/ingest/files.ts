import { Readable } from 'node:stream';
import { formatDuration } from '../../schemas/duration.js';
import type { Fact } from '../../schemas/fact.js';
import type { CheckResult } from '../../schemas/finding.js';
import { Calendar, type TimeClues, type TimeFlags } from './calendar.js';
import { FileInput, type InputOptions } from './file-input.js';
import { merge } from './merge.js';
import { type Expanded, expandPaths, STDIN, sourceOf, totalBytes } from './paths.js';
import { PackedFile, storedChunks } from './unpack.js';

const MAX_PATHS_NAMED = 3;
/** With more damage than this, the sign of a stall may well be among what was skipped. */
const MAX_UNREADABLE_SHARE = 0.1;

export interface ReadOptions extends TimeFlags {
  /** The cluster of records that name none. */
  cluster: string;
  /** The wall time, which only keeps a guessed year, or a stray timestamp, out of the future. */
  now?: number;
  onUnreadable(place: string, reason: string): void;
  /** In bytes as stored. The total is not known for a pipe. */
  onProgress?(readBytes: number, totalBytes: number | undefined): void;
}

export interface Inputs {
  batches: AsyncIterable<Fact[]>;
  /** Fills as `batches` is read. */
  counts: CheckResult['read'];
  /** Why these inputs must not pass for healthy ones, if so. Final once all is read. */
  shortfall(): string | undefined;
}

/** Bytes that come from no path. Their name is only shown, and nothing is opened by it. */
export interface Upload {
  name: string;
  /** What to call it in a sentence, if not its name. */
  title?: string;
  bytes: AsyncIterable<Buffer>;
}

interface Given extends Expanded {
  /** What stands in for its file. */
  upload?: Upload;
  records: number;
  recognised: number;
  isDamaged?: boolean;
  /** Where its first unreadable record is, and why. */
  firstUnreadable?: string;
}

const sourceIn = ({ upload, path }: Given, file = path): string => upload?.name ?? sourceOf(file);

/** Streams files, folders, archives and `-` as one run of facts in time order. Throws for a bad path. */
export function readInputs(paths: string[], options: ReadOptions): Inputs {
  return readExpanded(expandPaths(paths), options);
}

/** The same for an upload, read as if it were a file of its name. */
export function readUpload(upload: Upload, options: ReadOptions): Inputs {
  const { name } = upload;
  return readExpanded([{ path: name, files: [name], bytes: undefined, upload }], options);
}

/** The same for a text in memory. */
export function readText(name: string, content: string, options: ReadOptions): Inputs {
  return readUpload({ name, bytes: Readable.from(Buffer.from(content)) }, options);
}

export function readExpanded(
  expanded: (Expanded & Pick<Given, 'upload'>)[],
  options: ReadOptions,
): Inputs {
  const counts = { records: 0, recognised: 0, unreadable: 0 };
  const givens = expanded.map((given) => ({ ...given, records: 0, recognised: 0 }));
  return {
    batches: read(givens, counts, options),
    counts,
    shortfall: () => shortfall(givens, counts),
  };
}

async function* read(
  givens: Given[],
  counts: Inputs['counts'],
  options: ReadOptions,
): AsyncGenerator<Fact[]> {
  const inputs: FileInput[] = [];
  const clues: TimeClues[] = [];
  const { now = Date.now() } = options;
  const held = { records: 0 };
  const total = totalBytes(givens);
  let readBytes = 0;
  const onStored = (bytes: number): void => {
    readBytes += bytes;
    options.onProgress?.(readBytes, total);
  };
  try {
    for (const given of givens) {
      const inputOptions = {
        ...counting(given, counts, options),
        cluster: options.cluster,
        held,
        now,
      };
      const onDamaged = (source: string, reason: string): void => {
        if (source === sourceIn(given)) given.isDamaged = true;
        inputOptions.onUnreadable(source, reason);
      };
      for (const file of given.files) {
        const open = (): AsyncIterable<Buffer> => given.upload?.bytes ?? storedChunks(file);
        const packed = new PackedFile(sourceIn(given, file), open, onDamaged, onStored);
        for await (const text of packed.texts()) {
          const input = new FileInput(text, inputOptions);
          inputs.push(input);
          const found = await input.open();
          if (found) clues.push(found);
          else inputs.pop();
        }
      }
    }
    const calendar = new Calendar(clues, options, now);
    if (calendar.guessedYear) counts.guessedYear = calendar.guessedYear;
    yield* merge(inputs, calendar);
  } finally {
    await Promise.all(inputs.map((input) => input.close()));
  }
}

function counting(
  given: Given,
  counts: Inputs['counts'],
  options: ReadOptions,
): Omit<InputOptions, 'cluster' | 'held' | 'now'> {
  const onRecord = (records = 1): void => {
    counts.records += records;
    given.records += records;
  };
  const onUnreadable = (place: string, reason: string): void => {
    onRecord();
    counts.unreadable += 1;
    given.firstUnreadable ??= `${place}: ${reason}`;
    options.onUnreadable(place, reason);
  };
  return {
    onOther: () => onRecord(),
    onUnreadable,
    // The record itself is read, so it is not counted as unreadable.
    onWrongDate: (place, offByMs): void => {
      const offBy = `${formatDuration(Math.abs(offByMs))} ${offByMs > 0 ? 'ahead of' : 'behind'}`;
      options.onUnreadable(
        place,
        `its time, which is ${offBy} its neighbours'; it is given theirs`,
      );
    },
    onRecognised: (records): void => {
      onRecord(records);
      counts.recognised += records;
      given.recognised += records;
    },
    // Folders and archives hold all sorts; only a file that was asked for is worth a word.
    onBinary: (source): void => {
      if (source !== sourceIn(given)) return;
      onUnreadable(source, 'binary, or UTF-16 with no byte order mark; expected UTF-8 text');
    },
  };
}

function shortfall(givens: Given[], counts: Inputs['counts']): string | undefined {
  const unrecognised = givens.some(({ recognised }) => recognised > 0)
    ? givens.filter(({ records, recognised }) => records > 0 && recognised === 0)
    : givens;
  if (unrecognised.length > 0) return `nothing was recognised in ${named(unrecognised)}`;
  const damaged = givens.filter(({ isDamaged }) => isDamaged);
  if (damaged.length > 0) return `only a part of ${named(damaged)} could be read`;
  if (counts.unreadable <= counts.records * MAX_UNREADABLE_SHARE) return undefined;
  const first = givens.find(({ firstUnreadable }) => firstUnreadable)?.firstUnreadable;
  return `${counts.unreadable} of ${counts.records} records could not be read, too many to call the rest healthy; the first is ${first}`;
}

function named(givens: Given[]): string {
  const names = givens.map(({ path, upload }) => {
    if (upload) return upload.title ?? upload.name;
    return path === STDIN ? 'standard input' : path;
  });
  const more = names.splice(MAX_PATHS_NAMED).length;
  return `${names.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}
