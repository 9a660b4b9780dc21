import type { Line } from './block.js';

export const MAX_WRAPPED_LINES = 40;
/** No terminal or mail program wraps a shorter line. */
export const MIN_WRAP_CHARS = 56;
const TAIL_CHARS = 300;
const OPEN_NAME = /(?:[ =(]\\{0,3}"[^\s"]*|\w[-/]|pvc-[\da-f-]*)$/;
const CUT_NAME = /[a-z\d]-[a-z\d]+$/;
const REST_OF_NAME = /^[a-z]{0,63}[\d-]/;
const WHOLE_ID = /pvc-[\da-f-]{36}$/;

/**
 * The ways to put a wrapped text together again, the likeliest first: a terminal breaks
 * mid-word and a mail program between words. `head` is the part of the first line that counts.
 */
export function rejoinings(head: string, lines: readonly Line[]): string[] {
  if (lines.length < 2) return [head];
  const widths = lines.slice(0, -1).map(({ text }) => text.length);
  const widest = Math.max(...widths);
  const full = widths.filter((width) => width === widest).length;
  const isScreen = full > 1 && widest >= MIN_WRAP_CHARS;
  let likely = head;
  for (const [index, { body, indent }] of lines.slice(1).entries()) {
    const tail = likely.slice(-TAIL_CHARS);
    const isCutName = CUT_NAME.test(tail) && REST_OF_NAME.test(body);
    const isInName = (isCutName || OPEN_NAME.test(tail)) && !WHOLE_ID.test(tail);
    const isAtEdge = isScreen && widths[index] === widest && indent === 0;
    likely += isInName || isAtEdge ? body : ` ${body}`;
  }
  const parts = [head, ...lines.slice(1).map(({ body }) => body)];
  return [...new Set([likely, parts.join(''), parts.join(' ')])];
}
