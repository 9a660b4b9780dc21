// Writes users' text into Markdown so that it stays text.
//
// A backslash does not stop GitHub from linking an address or a mention, but a code span does.
// So every word that is not plainly a word goes into one.

const MAX_TEXT_CHARACTERS = 2000;

const PLAIN_WORD =
  /^(?!.*www\.)["'(]*[\p{L}\p{N}]+(?:(?:[-/',]|(?<=\d)\.(?=\d))[\p{L}\p{N}]+)*["')%]*[.,;:?]?$/u;
const LIST_MARKER = /^\d+[.)]$/;

/** Control characters, and the marks that reorder text on screen, get a visible stand-in. */
const printable = (line: string): string =>
  line.replace(/\s/g, ' ').replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd');

/** A run of backticks that nothing in the text can close. */
const fenceFor = (text: string, least: number): string =>
  '`'.repeat(
    (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least),
  );

function codeSpan(text: string): string {
  const fence = fenceFor(text, 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : fence + text + fence;
}

/** A pipe ends a table's cell even within code, and renderers differ on how to escape it there. */
const code = (word: string): string =>
  word
    .split('|')
    .map((part) => part && codeSpan(part))
    .join('&#124;');

/** One line of bounded length, for a heading, a paragraph, a list item or a table's cell. */
export function inlineText(text: string): string {
  const words = printable(text.slice(0, MAX_TEXT_CHARACTERS)).trim().split(/\s+/);
  const written = words.map((word, index) => {
    if (PLAIN_WORD.test(word) && !(index === 0 && LIST_MARKER.test(word))) return word;
    const punctuation = /(?<=.)[.,;:]$/.exec(word)?.[0] ?? '';
    return code(word.slice(0, word.length - punctuation.length)) + punctuation;
  });
  return written.join(' ') + (text.length > MAX_TEXT_CHARACTERS ? ' …' : '');
}

/** The lines of a fenced block. It is never cut short, since half a command may do something else. */
export function codeBlock(text: string): string[] {
  const fence = fenceFor(text, 3);
  return [fence, ...text.split('\n').map(printable), fence];
}

/** `rows` hold Markdown. */
export const table = (headings: string[], rows: string[][]): string =>
  [headings, headings.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
