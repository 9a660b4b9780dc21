/**
 * Remembers what a pure function gave for its latest texts. Past `maxEntries` it starts afresh,
 * which costs only time. Its results are shared, and must not be changed.
 */
export function memoize<Result extends object | string | number>(
  compute: (text: string) => Result,
  maxEntries: number,
): (text: string) => Result {
  const results = new Map<string, Result>();
  return (text) => {
    let result = results.get(text);
    if (result !== undefined) return result;
    if (results.size === maxEntries) results.clear();
    result = compute(text);
    results.set(text, result);
    return result;
  };
}
