import { KubeletNode } from './kubelet-node.js';
import type { Reading } from './reading.js';
import { TextReader } from './text/reader.js';
import type { Text } from './unpack.js';

const BINARY_SAMPLE_LINES = 8;

export interface StreamEvents {
  onReading(reading: Reading, line: number): void;
  onUnreadable(line: number, reason: string): void;
  onOther(): void;
  onBinary(): void;
}

/** Feeds one text to its reader, for as long as more is wanted. */
export class ReadingStream {
  readonly node: KubeletNode;
  ended = false;
  private readonly reader: TextReader;
  private lines: string[] = [];
  private linesTaken = 0;

  constructor(
    private readonly text: Text,
    private readonly events: StreamEvents,
  ) {
    this.node = new KubeletNode(text.source);
    this.reader = new TextReader(events);
  }

  /** Reads from the lines in hand, sparing an `await`; false when they ran out. */
  readFromMemory(wantsMore: () => boolean): boolean {
    while (!this.ended && wantsMore()) {
      const line = this.lines[this.linesTaken++];
      if (line === undefined) return false;
      this.readLine(line);
    }
    return true;
  }

  async read(wantsMore: () => boolean): Promise<void> {
    while (!this.readFromMemory(wantsMore)) {
      const chunk = await this.text.lines.next();
      const isFirst = this.lines.length === 0;
      this.lines = chunk.done ? [] : chunk.value;
      this.linesTaken = 0;
      if (chunk.done) {
        this.reader.end();
        this.ended = true;
      } else if (isFirst && looksBinary(this.lines)) {
        this.events.onBinary();
        await this.close();
      }
    }
  }

  async close(): Promise<void> {
    this.ended = true;
    this.lines = [];
    await this.text.lines.return(undefined);
  }

  private readLine(line: string): void {
    if (line.startsWith('{')) this.reader.push(line);
    else {
      // A copy, because a slice that is kept would keep its whole chunk in memory.
      const own = ` ${line}`.slice(1);
      this.node.note(own);
      this.reader.push(own);
    }
  }
}

function looksBinary(lines: string[]): boolean {
  return lines.slice(0, BINARY_SAMPLE_LINES).some((line) => line.includes('\0'));
}
