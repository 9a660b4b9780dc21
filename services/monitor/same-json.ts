type Fields = Record<string, unknown>;

/**
 * Whether two values would be the same as JSON, in any order of fields. An undefined field counts
 * as missing, which `isDeepStrictEqual` does not allow. `ignored` holds for the top level only.
 */
export function isSameJson(a: unknown, b: unknown, ignored?: ReadonlySet<string>): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    return a.every((item, index) => isSameJson(item, b[index]));
  }
  const [left, right] = [a as Fields, b as Fields];
  let unmatched = 0;
  for (const field in left) {
    const value = left[field];
    if (value === undefined || ignored?.has(field)) continue;
    if (value !== right[field] && !isSameJson(value, right[field])) return false;
    unmatched--;
  }
  for (const field in right) if (right[field] !== undefined && !ignored?.has(field)) unmatched++;
  return unmatched === 0;
}
