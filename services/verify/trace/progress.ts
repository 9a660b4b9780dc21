// How much of a recording a run has made so far.
import type { Change, Watch } from './changes.js';
import type { Evidence, Trace } from './reduce.js';

export class Progress {
  readonly key: string;
  /** The first record that is yet to be explained. */
  readonly next: Evidence | undefined;
  /** No step can come later than this, or that record would have come too late. */
  readonly untilMs: number;
  readonly count: number;

  private constructor(
    private readonly trace: Trace,
    /** The watches, and then the Events. */
    private readonly lists: readonly Evidence[][],
    private readonly watches: readonly Watch[],
    private readonly cursors: readonly number[],
    /** The step that led here came no sooner than this. */
    readonly fromMs: number,
  ) {
    const heads = lists.flatMap((list, place) => list[cursors[place] as number] ?? []);
    this.key = cursors.join();
    this.next = heads.sort((a, b) => a.record - b.record)[0];
    this.untilMs = Math.min(...heads.map(({ atMs }) => atMs));
    this.count = cursors.reduce((sum, cursor) => sum + cursor, 0);
  }

  static none(trace: Trace): Progress {
    const lists = [...trace.watches.values(), ...trace.events];
    const cursors = lists.map(() => 0);
    return new Progress(trace, lists, [...trace.watches.keys()], cursors, 0);
  }

  private after(places: readonly number[]): Progress {
    const cursors = [...this.cursors];
    let { fromMs } = this;
    for (const place of places) {
      const cursor = cursors[place] as number;
      fromMs = Math.max(fromMs, this.lists[place]?.[cursor]?.fromMs ?? 0);
      cursors[place] = cursor + 1;
    }
    return new Progress(this.trace, this.lists, this.watches, cursors, fromMs);
  }

  /** Nothing, unless they come next in their watches. One step's changes may come in any order. */
  afterChanges(changes: readonly Change[]): Progress | undefined {
    if (changes.length === 0) return this;
    const places = changes.map(({ watch }) => this.watches.indexOf(watch));
    const comeNext = changes.every(({ text }, each) => {
      const place = places[each] as number;
      const cursor = this.cursors[place] as number;
      const count = places.filter((other) => other === place).length;
      return this.lists[place]?.slice(cursor, cursor + count).some((next) => next.text === text);
    });
    return comeNext ? this.after(places) : undefined;
  }

  /** After each choice of one or more Events that come next, and that the sayings would explain by `byMs`. */
  afterSayings(sayings: readonly string[], byMs: number): Progress[] {
    const choices: Progress[] = [];
    if (sayings.length === 0) return choices;
    for (const [each, events] of this.trace.events.entries()) {
      const place = this.watches.length + each;
      const next = events[this.cursors[place] as number];
      if (next && next.fromMs <= byMs && next.sayings.some((one) => sayings.includes(one)))
        choices.push(...[this, ...choices].map((progress) => progress.after([place])));
    }
    return choices;
  }
}
