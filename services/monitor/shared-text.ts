// One copy in memory of the texts and lists that many objects repeat, such as a driver's name.
import { Memo } from '../program/memo.js';

/** Past this many a table starts afresh, which costs only some sharing. */
const MAX_ENTRIES = 8192;
const MAX_TEXT_LENGTH = 256;

const texts = new Memo<string>(MAX_ENTRIES);
const lists = new Map<string, string[]>();

export function sharedText<Text extends string | undefined>(text: Text): Text {
  if (text === undefined || text.length > MAX_TEXT_LENGTH) return text;
  return texts.answer(text, (first) => first) as Text;
}

/** The list that it gives must not be changed. */
export function sharedList(list: string[] | undefined): string[] | undefined {
  const last = list?.at(-1);
  if (!list || last === undefined) return list;
  const known = lists.get(last);
  if (known?.length === list.length && known.every((text, index) => text === list[index]))
    return known;
  if (lists.size === MAX_ENTRIES) lists.clear();
  lists.set(last, list);
  return list;
}

/** For a text that was joined with `+`: V8 keeps its parts too, but not those of this copy. */
export const flatText = (text: string): string => [text.slice(0, 1), text.slice(1)].join('');
