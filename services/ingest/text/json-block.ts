import { parseJson } from '../../program/json.js';
import type { Block, Line, TextSink } from './block.js';
import { Chunk, Listing, OBJECT_TOO_LONG } from './listing.js';

export const DAMAGED_JSON = 'not valid JSON: damaged or cut short';
const OPENING = /^(?:\[ ?)?[{[]$|^(?:\[ ?)?\{ ?"[^{}]{1,200}[{[]$|^\[\{".*\},$/;
const JSON_LINE = /^(?:["{}[\],]|-?\d[\d.e+-]*,?$|(?:true|false|null),?$|$)/;
const ITEMS_KEY = /"items" {0,4}: {0,4}$/;
const OF_A_CLUSTER = /^\{"|"(?:apiVersion|kind|metadata)"/;

export const opensJson = ({ body }: Line): boolean => OPENING.test(body);

/** One JSON value over several lines. The items of an array or a List are parsed one at a time. */
export class JsonBlock implements Block {
  private readonly listing: Listing;
  private readonly top: Chunk;
  private item: Chunk | undefined;
  private depth = 0;
  /** The depth between items, while they are being read. */
  private itemsDepth: number | undefined;

  constructor(
    private readonly sink: TextSink,
    private readonly first: Line,
  ) {
    this.listing = new Listing(sink, first.number);
    this.top = new Chunk(first.number);
    this.scan(first);
  }

  take(line: Line): boolean {
    if (this.depth <= 0 || !JSON_LINE.test(line.body)) return false;
    const isNextRecord = line.body.startsWith('{"') && line.indent <= this.first.indent;
    if (isNextRecord && this.depth !== this.itemsDepth) return false;
    this.scan(line);
    return true;
  }

  end(): void {
    if (this.item) this.parse(this.item);
    this.listing.end(this.parse(this.top));
  }

  private scan({ body, number }: Line): void {
    let from = 0;
    for (let index = 0; index < body.length; index++) {
      const char = body[index];
      if (char === '"') index = endOfString(body, index);
      else if (char === '{' || char === '[') {
        if (this.depth === this.itemsDepth) {
          this.item = new Chunk(number);
          from = index;
        } else if (char === '[' && this.opensItems(body, index)) {
          this.top.add(body.slice(from, index + 1));
          this.itemsDepth = this.depth + 1;
        }
        this.depth++;
      } else if (char === '}' || char === ']') {
        if (this.depth === this.itemsDepth) {
          this.itemsDepth = undefined;
          from = index;
        }
        this.depth--;
        if (this.depth === this.itemsDepth) this.endItem(body.slice(from, index + 1));
      }
    }
    if (this.depth !== this.itemsDepth) (this.item ?? this.top).add(body.slice(from));
  }

  private opensItems(body: string, index: number): boolean {
    if (this.depth !== 1) return this.depth === 0;
    return ITEMS_KEY.test(body.slice(Math.max(0, index - 20), index));
  }

  private endItem(rest: string): void {
    const { item } = this;
    if (!item) return;
    this.item = undefined;
    item.add(rest);
    const value = this.parse(item);
    if (value !== undefined) this.listing.item(value, item.line);
  }

  private parse(chunk: Chunk): unknown {
    const text = chunk.text();
    const value = text === undefined ? undefined : parseJson(text);
    if (value !== undefined) return value;
    if (text === undefined) this.listing.refuse(chunk.line, OBJECT_TOO_LONG);
    else if (OF_A_CLUSTER.test(text)) this.listing.refuse(chunk.line, DAMAGED_JSON);
    else this.sink.onOther(chunk.line);
    return undefined;
  }
}

function endOfString(text: string, opening: number): number {
  let index = opening + 1;
  while (index < text.length && text[index] !== '"') index += text[index] === '\\' ? 2 : 1;
  return index;
}
