import { stripVTControlCharacters } from 'node:util';
import type { Line } from './block.js';

const DECORATED = /[^\t -_a-~]|^ {0,3}>|\\[~_*[<]|&(?:quot|lt|gt|#34);/;
const INVISIBLE = /[\r\ufeff\u200b]/g;
const ODD_SPACE = /[\u00a0\u2002-\u200a\u202f]/g;
const QUOTE_MARKS = /^(?: {0,3}>(?: |$|(?=[>\w]))){1,8}/;
const LEFT_BORDER = /^ {0,8}[│┃║] ?/;
const RIGHT_BORDER = /[│┃║]$/;
const FRAME = /^ {0,8}[┌└├╭╰╔╚─━═]/;
const FENCE =
  /^(?:`{3,8}|~{3,8}|'{3})[\w-]{0,20}$|^<\/?(?:pre|code|details)>$|^\{(?:code|noformat)[:\w]{0,20}\}$/;
const EDGE_BACKTICKS = /^(\s{0,80})`{1,3}(?!`)|(?<!`)`{1,3}$/g;
const MARKDOWN_ESCAPE = /(?<!\\)\\([~_*[\]<>])/g;
const ENTITY = /&(quot|lt|gt|#34);/g;
const ENTITIES: Record<string, string> = { quot: '"', '#34': '"', lt: '<', gt: '>' };
const ELISION = /^(?:#\s?)?[[(<]?(?:\.{2,12}|…|snip(?:ped)?)[\])>]?$/i;

/** Takes off what a terminal, an editor or a bug tracker put around the text. */
export function cleanLine(raw: string, number: number): Line {
  let text = raw.trimEnd();
  if (DECORATED.test(text)) text = undecorated(text);
  const body = text.trimStart();
  return { text, body, indent: text.length - body.length, number };
}

function undecorated(raw: string): string {
  const plain = raw.includes('\u001b') ? stripVTControlCharacters(raw) : raw;
  const text = plain.replace(INVISIBLE, '').replace(ODD_SPACE, ' ').replace(QUOTE_MARKS, '');
  if (FRAME.test(text)) return '';
  const inner = text.replace(LEFT_BORDER, '').trimEnd().replace(RIGHT_BORDER, '').trimEnd();
  const body = inner.trimStart();
  // In JSON, backslashes and curly quotes are data.
  if (FENCE.test(body) || body.startsWith('{') || body.startsWith('"')) return inner;
  const bare = inner.replace(EDGE_BACKTICKS, '$1').replace(MARKDOWN_ESCAPE, '$1');
  if (bare.includes('"')) return bare;
  return bare.replace(/[“”]/g, '"').replace(ENTITY, (_, name: string) => ENTITIES[name] ?? '');
}

export const isFence = ({ body }: Line): boolean => body.length < 40 && FENCE.test(body);

/** A mark that the writer left something out. */
export const isElision = ({ body }: Line): boolean => ELISION.test(body);
