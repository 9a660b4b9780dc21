const GRAM_CHARS = 4;
/** Wherever a word of this length stands, it covers one aligned group of four characters. */
const MIN_WORD_CHARS = 2 * GRAM_CHARS - 1;
const HASH_BITS = 14;

const hashOf = (gram: number): number => Math.imul(gram, 0x9e3779b1) >>> (32 - HASH_BITS);

let scratch = Buffer.alloc(0);

/** The text four characters at a time, by the low byte of each. The next call overwrites them. */
function gramsOf(text: string): Int32Array {
  if (scratch.length < text.length) scratch = Buffer.alloc(text.length * 2);
  const length = scratch.write(text, 'latin1');
  return new Int32Array(scratch.buffer, 0, Math.floor(length / GRAM_CHARS));
}

/** Finds any of many long words, several times as fast as a regular expression of them does. */
export class WordFinder {
  private readonly isKnown = new Uint8Array(2 ** HASH_BITS);
  private readonly byHash = new Map<number, { word: string; offset: number }[]>();

  constructor(words: string[]) {
    for (const word of words) {
      if (word.length < MIN_WORD_CHARS) throw new Error(`"${word}" is too short to be found`);
      for (let offset = 0; offset < GRAM_CHARS; offset++) {
        const hash = hashOf(gramsOf(word.slice(offset))[0] ?? 0);
        this.isKnown[hash] = 1;
        this.byHash.set(hash, [...(this.byHash.get(hash) ?? []), { word, offset }]);
      }
    }
  }

  /** Where each occurrence begins. */
  placesIn(text: string): number[] {
    const { isKnown } = this;
    const grams = gramsOf(text);
    const places: number[] = [];
    for (let index = 0; index < grams.length; index++) {
      const hash = hashOf(grams[index] ?? 0);
      if (isKnown[hash]) this.addWordsAt(text, index * GRAM_CHARS, hash, places);
    }
    return places;
  }

  private addWordsAt(text: string, place: number, hash: number, places: number[]): void {
    for (const { word, offset } of this.byHash.get(hash) ?? []) {
      const start = place - offset;
      if (start >= 0 && text.startsWith(word, start)) places.push(start);
    }
  }
}
