import TinyQueue from 'tinyqueue';
import { FACT_VERSION, type Fact } from '../../schemas/fact.js';
import { Dating } from './dating.js';
import { readLines } from './lines.js';
import { STDIN } from './paths.js';
import { MAX_RECORD_LENGTH, readRecord } from './record.js';

/** How many records that yield facts may come early and still be put in order. */
export const SORT_WINDOW_RECORDS = 4096;
/** A UTF-16 byte order mark and first character, when read as UTF-8. */
const UTF_16 = /^\ufffd\ufffd.?\0/s;

export interface InputOptions {
  cluster: string;
  onRecognised(): void;
  onUnreadable(place: string, reason: string): void;
}

interface Queued {
  at: number;
  order: number;
  facts: Fact[];
}

/** The fact that ends a source, or all input, for one cluster. */
export function endMark(
  kind: 'SourceEnd' | 'InputEnd',
  cluster: string,
  source: string,
  at: number | undefined,
): Fact {
  const mark = { kind, v: FACT_VERSION, cluster, source } as const;
  return at === undefined ? { ...mark, at: 0, undated: true } : { ...mark, at };
}

/** One file as a queue of facts in time order, which ends with a SourceEnd for each cluster. */
export class FileInput {
  private readonly source: string;
  private readonly chunks: AsyncGenerator<string[]>;
  private readonly window = new TinyQueue<Queued>([], (a, b) => a.at - b.at || a.order - b.order);
  private readonly dating = new Dating(({ facts }) => this.enqueue(facts));
  private lines: string[] = [];
  private linesTaken = 0;
  private lineNumber = 0;
  private order = 0;
  private ended = false;

  constructor(
    path: string,
    private readonly options: InputOptions,
  ) {
    this.source = path === STDIN ? 'stdin' : path;
    this.chunks = readLines(path);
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
    while (!this.ended && this.window.length <= SORT_WINDOW_RECORDS) {
      const text = this.lines[this.linesTaken++];
      if (text === undefined) return false;
      this.readLine(text);
    }
    return true;
  }

  async fill(): Promise<void> {
    while (!this.fillFromMemory()) {
      const chunk = await this.chunks.next();
      this.lines = chunk.done ? [] : chunk.value;
      this.linesTaken = 0;
      if (chunk.done) this.end();
    }
  }

  async close(): Promise<void> {
    await this.chunks.return(undefined);
  }

  private readLine(text: string): void {
    const { source, options } = this;
    const line = ++this.lineNumber;
    if (line === 1 && UTF_16.test(text)) {
      options.onUnreadable(source, 'the file is UTF-16; save it as UTF-8');
      this.end();
      return;
    }
    if (text.length <= MAX_RECORD_LENGTH && text.trim() === '') return;
    const reading = readRecord(text);
    if ('unreadable' in reading) {
      options.onUnreadable(`${source}:${line}`, reading.unreadable);
      return;
    }
    options.onRecognised();
    this.dating.add(reading, { source, line, cluster: options.cluster });
  }

  private enqueue(facts: Fact[]): void {
    if (facts[0]) this.window.push({ at: facts[0].at, order: this.order++, facts });
  }

  private end(): void {
    this.ended = true;
    this.dating.endList();
    for (const [cluster, at] of this.dating.latestAt) {
      this.enqueue([endMark('SourceEnd', cluster, this.source, at)]);
    }
  }
}
