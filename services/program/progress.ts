import { warn } from './terminal.js';

/** A run that ends sooner shows nothing. */
const DELAY_MS = 1000;
const REDRAW_MS = 100;
const ERASE_LINE = '\r\u001b[K';

type Screen = Pick<NodeJS.WriteStream, 'isTTY' | 'columns'> & { write(text: string): unknown };

/** One line on a terminal that says how far a long run is. It has no timer, so busy loops can use it. */
export class Progress {
  private nextDrawAt: number;
  private isShown = false;

  constructor(
    private readonly screen: Screen = process.stderr,
    private readonly nowMs: () => number = () => performance.now(),
  ) {
    const canErase = screen.isTTY && process.env.TERM !== 'dumb';
    this.nextDrawAt = canErase ? nowMs() + DELAY_MS : Number.POSITIVE_INFINITY;
  }

  /** Call it as often as you like: `text` is asked for only when the line is due. */
  show(text: () => string): void {
    const now = this.nowMs();
    if (now < this.nextDrawAt) return;
    this.nextDrawAt = now + REDRAW_MS;
    this.isShown = true;
    // A line that wraps could not be erased.
    const width = (this.screen.columns || 80) - 1;
    this.screen.write(`${ERASE_LINE}${text().slice(0, width)}`);
  }

  readonly showBytes = (readBytes: number, totalBytes: number | undefined): void => {
    this.show(() => {
      // A file may grow while it is read.
      if (!totalBytes || readBytes > totalBytes) return `Read ${megabytes(readBytes)} MB`;
      const percent = Math.floor((readBytes / totalBytes) * 100);
      return `Read ${megabytes(readBytes)} of ${megabytes(totalBytes)} MB (${percent}%)`;
    });
  };

  /** Must come before anything else is printed. */
  readonly clear = (): void => {
    if (this.isShown) this.screen.write(ERASE_LINE);
    this.isShown = false;
  };

  readonly warn = (text: string): void => {
    this.clear();
    warn(text);
  };
}

function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(1);
}
