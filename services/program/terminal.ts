const LINE_BREAKS = /[\t\n\r\u2028\u2029]+/g;
/** Control characters, and the marks that reorder text on screen. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}]/gu;
/** The same, less those that `JSON.stringify` escapes itself or uses for layout. */
const UNESCAPED_BY_JSON = /[\u007f-\u009f\p{Bidi_Control}]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text from an input as one line that cannot steer a terminal. */
export function printable(text: string): string {
  return text.replace(LINE_BREAKS, ' ').replace(UNPRINTABLE, escaped);
}

/** JSON that is as safe on a terminal as in a pipe. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNESCAPED_BY_JSON, escaped);
}

/** Whether results may be coloured: only on a terminal, and never under NO_COLOR. */
export function wantsColor(): boolean {
  // An empty NO_COLOR counts as unset, though not to Node.
  const { NO_COLOR, ...env } = process.env;
  return process.stdout.isTTY === true && !NO_COLOR && process.stdout.hasColors(env);
}

/** Writes one line to stderr. */
export function warn(text: string): void {
  process.stderr.write(`volstate: ${printable(text)}\n`);
}

const MAX_UNREADABLE_LINES = 20;

/** Warns of the first unreadable records by place; `finish` gives the number of the rest. */
export function createUnreadableWarner(show: (text: string) => void = warn): {
  onUnreadable: (place: string, reason: string) => void;
  finish: () => void;
  warnings: string[];
} {
  const warnings: string[] = [];
  const add = (text: string): void => {
    warnings.push(text);
    show(text);
  };
  let count = 0;
  return {
    onUnreadable: (place, reason): void => {
      count += 1;
      if (count <= MAX_UNREADABLE_LINES) add(`${place}: skipped: ${reason}`);
    },
    finish: (): void => {
      const rest = count - MAX_UNREADABLE_LINES;
      if (rest > 0) add(`${counted(rest, 'more unreadable record')} skipped`);
    },
    warnings,
  };
}

/** `1 record`, `2 records`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
