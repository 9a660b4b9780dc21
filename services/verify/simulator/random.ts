import { createHash } from 'node:crypto';

const BLOCK_BYTES = 1024;

/** Random choices that follow from a name alone. */
export class Random {
  private blocks = 0;
  private unused = Buffer.alloc(0);

  constructor(private readonly name: string) {}

  /** From `low` up to, but not including, `high`. */
  between(low: number, high: number): number {
    if (this.unused.length === 0) {
      this.unused = createHash('shake256', { outputLength: BLOCK_BYTES })
        .update(`${this.name}/${this.blocks++}`)
        .digest();
    }
    const bits = this.unused.readUInt32BE();
    this.unused = this.unused.subarray(4);
    return low + (bits / 2 ** 32) * (high - low);
  }

  whole(low: number, high: number): number {
    return Math.floor(this.between(low, high));
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    const item = items[this.whole(0, items.length)];
    if (item === undefined) throw new Error('there is nothing to pick from');
    return item;
  }
}
