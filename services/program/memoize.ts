/** A slice that is kept would keep the whole text that it was cut from in memory. */
export const ownCopy = (text: string): string => ` ${text}`.slice(1);

/** What a function remembers is at most so many characters of text, and its results for them. */
const MAX_CHARS = 4 * 1024 * 1024;
/** An entry takes about as much as a text of this length. */
const ENTRY_CHARS = 256;

/**
 * Remembers what a pure function gave for its latest texts. When it is full it starts afresh,
 * which costs only time. Its results are shared, and must not be changed.
 */
export function memoize<Result extends object | boolean>(
  compute: (text: string) => Result,
): (text: string) => Result {
  const results = new Map<string, Result>();
  let chars = 0;
  return (given) => {
    const known = results.get(given);
    if (known !== undefined) return known;
    if (chars > MAX_CHARS) {
      results.clear();
      chars = 0;
    }
    const text = ownCopy(given);
    const result = compute(text);
    results.set(text, result);
    chars += text.length + ENTRY_CHARS;
    return result;
  };
}
