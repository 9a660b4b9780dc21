import { ownCopy } from '../program/memoize.js';
import { OpenLists } from './damage.js';
import { KubeletNode } from './kubelet-node.js';
import { QuietLines } from './log/quiet.js';
import { MAX_RECORD_LENGTH } from './record.js';
import { SummerTime } from './summer-time.js';
import { TextReader } from './text/reader.js';
import type { Text } from './unpack.js';
import { type DateEvents, WrongDates } from './wrong-dates.js';

const BINARY_SAMPLE_LINES = 8;
const LINE_FEEDS = /\n+/y;

export interface StreamEvents extends DateEvents {
  onUnreadable(line: number, reason: string): void;
  /** Log lines that were recognised, and add nothing. */
  onQuiet(lines: number): void;
  onOther(): void;
  onBinary(): void;
}

/** Feeds one text to its reader, for as long as more is wanted. */
export class ReadingStream {
  readonly node: KubeletNode;
  ended = false;
  private readonly reader: TextReader;
  private readonly dates: WrongDates;
  private chunk = '';
  private quiet = new QuietLines('');
  /** Where the next line begins in the chunk. */
  private position = 0;
  /** Where the line that was last read begins. */
  private lineStart = 0;

  constructor(
    private readonly text: Text,
    private readonly events: StreamEvents,
    now: number,
  ) {
    this.node = new KubeletNode(text.source);
    this.dates = new WrongDates(events, now);
    const lists = new OpenLists();
    const summerTime = new SummerTime();
    this.reader = new TextReader({
      onReading: (reading, line): void =>
        this.dates.add(summerTime.pass(lists.pass(reading)), line),
      onUnreadable: (line, reason): void => {
        lists.noteDamage(this.reader.textOf(line), reason);
        events.onUnreadable(line, reason);
      },
      // A record that has lost its beginning reads as prose.
      onOther: (): void => {
        lists.noteDamage('', 'not a record');
        events.onOther();
      },
    });
  }

  /** Reads from the lines in hand, sparing an `await`; false when they ran out. */
  readFromMemory(wantsMore: () => boolean): boolean {
    while (!this.ended && wantsMore()) {
      if (this.position === this.chunk.length) return false;
      this.readLine();
    }
    return true;
  }

  async read(wantsMore: () => boolean): Promise<void> {
    while (!this.readFromMemory(wantsMore)) {
      const chunk = await this.text.lines.next();
      const isFirst = this.chunk === '';
      this.hold(chunk.done ? '' : chunk.value);
      if (chunk.done) {
        this.reader.end();
        this.dates.end();
        this.ended = true;
      } else if (isFirst && looksBinary(this.chunk)) {
        this.events.onBinary();
        await this.close();
      }
    }
  }

  async close(): Promise<void> {
    this.ended = true;
    this.hold('');
    await this.text.lines.return(undefined);
  }

  private hold(chunk: string): void {
    this.chunk = chunk;
    this.quiet = new QuietLines(chunk);
    this.position = 0;
    this.lineStart = 0;
  }

  private readLine(): void {
    const { chunk, position: start, lineStart: earlierStart, reader } = this;
    this.lineStart = start;
    const end = chunk.indexOf('\n', start);
    const line = chunk.slice(start, end);
    this.position = end + 1;
    if (line === '' && reader.takesLogs) {
      LINE_FEEDS.lastIndex = start;
      LINE_FEEDS.test(chunk);
      this.position = LINE_FEEDS.lastIndex;
      reader.skip(this.position - start);
      return;
    }
    if (line.startsWith('{')) {
      reader.push(line);
      return;
    }
    const own = ownCopy(line);
    this.node.note(own);
    reader.push(own);
    const isLogged = reader.takesLogs && line.length <= MAX_RECORD_LENGTH;
    const maySkip = isLogged && earlierStart < start && this.dates.isSteady;
    const run = maySkip ? this.quiet.runAt(this.position, start, earlierStart) : undefined;
    if (!run) return;
    this.position = run.end;
    reader.skip(run.lines);
    this.events.onQuiet(run.lines);
  }
}

function looksBinary(chunk: string): boolean {
  return chunk.split('\n', BINARY_SAMPLE_LINES).some((line) => line.includes('\0'));
}
