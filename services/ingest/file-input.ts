import TinyQueue from 'tinyqueue';
import type { Fact } from '../../schemas/fact.js';
import { newest } from '../../schemas/fact-base.js';
import { UserError } from '../program/user-error.js';
import type { Calendar, TimeClues } from './calendar.js';
import { type Capture, clusterOf, Dating, endMark, factsAt, type Placed } from './dating.js';
import { Opening } from './opening.js';
import { ReadingStream } from './reading-stream.js';
import type { Text } from './unpack.js';

/** How many records that yield facts may come early and still be put in order. */
export const SORT_WINDOW_RECORDS = 4096;
/** Once the files so far hold this many, each further file gets the small window. */
const CROWDED_RECORDS = 200_000;
const SMALL_WINDOW_RECORDS = 256;
const MAX_HELD_RECORDS = 500_000;

export interface InputOptions {
  cluster: string;
  /** The wall time. */
  now: number;
  /** Shared by all the files of a run. */
  held: { records: number };
  onRecognised(records: number): void;
  onOther(): void;
  onUnreadable(place: string, reason: string): void;
  onWrongDate(place: string, offByMs: number): void;
  onBinary(source: string): void;
}

interface Queued {
  at: number;
  order: number;
  facts: Fact[];
}

/**
 * One text as a queue of facts in time order, which ends with a SourceEnd for each cluster.
 * The steps are `open`, then `date` once all are open, then `fill` and `take`.
 */
export class FileInput {
  private readonly source: string;
  private readonly inArchive: boolean;
  private readonly stream: ReadingStream;
  private readonly windowRecords: number;
  private readonly window = new TinyQueue<Queued>([], (a, b) => a.at - b.at || a.order - b.order);
  private readonly captures = new Map<string, Capture>();
  private opening: Opening | undefined = new Opening();
  private dating: Dating | undefined;
  /** Takes the records that the file cannot date, until the merge begins. */
  private onTimeless: ((record: Placed) => void) | undefined;
  private order = 0;
  private ended = false;

  constructor(
    text: Text,
    private readonly options: InputOptions,
  ) {
    const { source } = text;
    const { cluster } = options;
    this.source = source;
    this.inArchive = text.inArchive;
    this.windowRecords =
      options.held.records < CROWDED_RECORDS ? SORT_WINDOW_RECORDS : SMALL_WINDOW_RECORDS;
    this.stream = new ReadingStream(
      text,
      {
        onReading: (reading, line) => this.add({ reading, origin: { source, line, cluster } }),
        onUnreadable: (line, reason) => options.onUnreadable(`${source}:${line}`, reason),
        onWrongDate: (line, offByMs) => options.onWrongDate(`${source}:${line}`, offByMs),
        onQuiet: options.onRecognised,
        onOther: options.onOther,
        onBinary: () => options.onBinary(source),
      },
      options.now,
    );
  }

  /** Reads a window's worth, or all of a file that cannot wait or cannot be streamed. */
  async open(): Promise<TimeClues | undefined> {
    const { opening } = this;
    if (!opening) return undefined;
    await this.stream.read(
      () => this.inArchive || opening.size <= this.windowRecords || opening.needsWholeFile,
    );
    const isEmpty = opening.records.length === 0 && opening.contentAt.size === 0;
    return isEmpty ? undefined : opening.clues;
  }

  /** Dates what `open` read, and hands what has no time of its own to its cluster's capture. */
  date(calendar: Calendar, captureOf: (cluster: string) => Capture): void {
    const { opening, captures } = this;
    if (!opening) return;
    this.opening = undefined;
    const join = (cluster: string): Capture => {
      const capture = captureOf(cluster);
      captures.set(cluster, capture);
      return capture;
    };
    // Beside kubectl's output, log lines are a paste, and may be from any node.
    if (opening.contentAt.size > 0) this.stream.node.giveUp();
    for (const cluster of opening.contentAt.keys()) join(cluster);
    this.onTimeless = (record) => join(clusterOf(record)).records.push(record);
    opening.snapshots.forEach(this.onTimeless);
    const dating = new Dating(calendar.forFile(opening.clues), (record, at) =>
      this.put(record, at),
    );
    this.dating = dating;
    for (const record of opening.records) dating.add(record);
    if (this.stream.ended) dating.endList();
    this.onTimeless = undefined;
    for (const [cluster, capture] of captures) {
      const latestAt = dating.latestAt.get(cluster);
      capture.noteTimes(opening.contentAt.get(cluster), latestAt);
      if (latestAt !== undefined || !this.stream.ended) continue;
      capture.endingSources.push(this.source);
      dating.latestAt.delete(cluster);
    }
  }

  /** The time of the next facts, once the window is filled; missing at the end. */
  get nextAt(): number | undefined {
    return this.window.peek()?.at;
  }

  take(): Fact[] {
    return this.window.pop()?.facts ?? [];
  }

  /** Fills the window from the lines in hand, sparing an `await`; false when they ran out. */
  fillFromMemory(): boolean {
    const isFull = this.stream.readFromMemory(this.hasRoom);
    if (this.stream.ended && !this.ended) this.end();
    return isFull;
  }

  async fill(): Promise<void> {
    await this.stream.read(this.hasRoom);
    this.fillFromMemory();
  }

  close(): Promise<void> {
    return this.stream.close();
  }

  private readonly hasRoom = (): boolean => this.window.length <= this.windowRecords;

  private add(record: Placed): void {
    const { held, onRecognised } = this.options;
    onRecognised(1);
    if (!this.opening) this.dating?.add(record);
    else if (this.opening.add(record) && ++held.records > MAX_HELD_RECORDS) {
      throw new UserError(
        `${this.source}: more than the limit of ${MAX_HELD_RECORDS} records in memory; ` +
          'unpack archives, put logs oldest first, or give fewer files',
      );
    }
  }

  private put(record: Placed, at: number | undefined): void {
    if (at === undefined && this.onTimeless) this.onTimeless(record);
    else this.enqueue(factsAt(record, at));
  }

  private enqueue(facts: Fact[]): void {
    if (!facts[0]) return;
    this.stream.node.fillIn(facts);
    this.window.push({ at: facts[0].at, order: this.order++, facts });
  }

  private end(): void {
    this.ended = true;
    this.dating?.endList();
    for (const [cluster, latestAt] of this.dating?.latestAt ?? []) {
      const at = newest([latestAt, this.captures.get(cluster)?.at]);
      this.enqueue([endMark('SourceEnd', cluster, this.source, at)]);
    }
  }
}
