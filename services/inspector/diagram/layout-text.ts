// The size of the charts' text. The page pins each line to this width, whatever font it has.

export const STATE_FONT_PX = 13;
export const LABEL_FONT_PX = 11.5;
export const STATE_LINE_PX = 15;
export const LABEL_LINE_PX = 13;
/** The strip at the top of a compound state that holds its name. */
export const TITLE_PX = 22;

/** Arial's advance widths in ems, where they are not those of a digit. */
const EMS: [characters: string, em: number][] = [
  ['ijl', 0.222],
  [' ft', 0.278],
  ['r-', 0.333],
  ['cksvxyz', 0.5],
  ['w', 0.722],
  ['m', 0.833],
];
const DIGIT_EM = 0.556;
const BOLD_FACTOR = 1.09;

export function textWidth(text: string, fontPx: number, isBold: boolean): number {
  const ems = [...text].reduce(
    (sum, character) => sum + (EMS.find(([group]) => group.includes(character))?.[1] ?? DIGIT_EM),
    0,
  );
  return ems * fontPx * (isBold ? BOLD_FACTOR : 1);
}

/** The room that these lines need, in bold as when they are lit. */
export const blockWidth = (lines: string[], fontPx: number): number =>
  Math.ceil(Math.max(...lines.map((line) => textWidth(line, fontPx, true))));

/** Every way to break `text` into `count` lines. */
function breaksOf(text: string, count: number): string[][] {
  if (count === 1) return [[text]];
  return [...text.matchAll(/ /g)].flatMap(({ index }) =>
    breaksOf(text.slice(index + 1), count - 1).map((rest) => [text.slice(0, index), ...rest]),
  );
}

/** The fewest lines that fit in `maxWidth`, evenly broken; or else the narrowest, up to three. */
export function wrap(text: string, fontPx: number, maxWidth: number): string[] {
  const widthOf = (lines: string[]): number => blockWidth(lines, fontPx);
  let best = [text];
  for (const count of [2, 3]) {
    if (widthOf(best) <= maxWidth) break;
    for (const lines of breaksOf(text, count)) if (widthOf(lines) < widthOf(best)) best = lines;
  }
  return best;
}

/** `waitingForDetach` as `waiting for detach`. */
export const words = (camelCase: string): string =>
  camelCase.replace(/(?<=[a-z\d])(?=[A-Z])/g, ' ').toLowerCase();
