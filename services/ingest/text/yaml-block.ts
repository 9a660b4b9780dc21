import { load, YAMLException } from 'js-yaml';
import type { Block, Line, TextSink } from './block.js';
import { isElision } from './clean.js';
import { Chunk, isReadKind, Listing, OBJECT_TOO_LONG } from './listing.js';

const MAX_YAML_DEPTH = 100;
const MAX_YAML_ALIASES = 100;
const MAX_TOP_KEYS = 100;
const OPENING =
  /^(?:- )?(?:(?:apiVersion|kind): +["']?[\w./-]+["']?|(?:items|metadata|object|spec|status|involvedObject):|count: \d+)$/;
const KEY = /^([a-z][\w.-]{0,100}):(?: |$)/;
const ENTRY = /^(?:-(?: |$)|[\w"'./-]{1,320}:(?: |$))/;
const OPENS_SCALAR = /[:-] [|>][\d+-]{0,2}$/;
const KIND = /^kind: +["']?(\w+)/;

export const opensYaml = ({ body }: Line): boolean => OPENING.test(body);

interface Part {
  chunk: Chunk;
  /** The column of its own keys. */
  keyIndent: number;
  kind?: string;
}

/** One YAML document among other text. The items of a List are parsed one at a time. */
export class YamlBlock implements Block {
  private readonly listing: Listing;
  private readonly indent: number;
  private readonly isSequence: boolean;
  private readonly top: Part;
  private readonly keys = new Set<string>();
  private item: Part | undefined;
  private inItems: boolean;
  /** The indentation of the line that opened the block scalar now being read. */
  private scalarIndent = Number.POSITIVE_INFINITY;
  private afterBlank = false;

  constructor(
    private readonly sink: TextSink,
    first: Line,
  ) {
    this.listing = new Listing(sink, first.number);
    this.indent = first.indent;
    this.isSequence = first.body.startsWith('- ');
    this.inItems = this.isSequence;
    this.top = { chunk: new Chunk(first.number), keyIndent: first.indent };
    this.take(first);
  }

  take(line: Line): boolean {
    const { body, indent } = line;
    if (body === '' || indent > this.scalarIndent) {
      this.afterBlank = body === '';
      this.keep(this.item ?? this.top, line);
      return true;
    }
    if (isElision(line) || (indent <= this.indent && /^#(?!.*(?:kubectl|oc) )/.test(body))) {
      (this.item ?? this.top).chunk.add('');
      return true;
    }
    if (!this.place(line)) return false;
    this.afterBlank = false;
    this.scalarIndent = OPENS_SCALAR.test(body.slice(-6)) ? indent : Number.POSITIVE_INFINITY;
    this.keep(this.item ?? this.top, line);
    return true;
  }

  end(): void {
    this.endItem();
    this.listing.end(this.isSequence ? undefined : this.parse(this.top));
  }

  /** Decides whether the line is YAML, and which part it belongs to. */
  private place({ body, indent, number }: Line): boolean {
    if (indent < this.indent || body.startsWith('```')) return false;
    const isDash = body === '-' || body.startsWith('- ');
    if (this.inItems && isDash && indent < (this.item?.keyIndent ?? indent + 1)) {
      this.endItem();
      this.item = { chunk: new Chunk(number), keyIndent: indent + 2 };
      return true;
    }
    if (indent > this.indent) {
      return !this.afterBlank || indent > this.indent + 2 || ENTRY.test(body);
    }
    if (isDash) return !this.afterBlank;
    const key = KEY.exec(body)?.[1];
    if (!key || this.isSequence || this.keys.has(key) || this.keys.size >= MAX_TOP_KEYS) {
      return false;
    }
    this.keys.add(key);
    this.endItem();
    this.inItems = body === 'items:';
    return true;
  }

  private keep(part: Part, { text, indent }: Line): void {
    if (indent <= part.keyIndent) part.kind ??= KIND.exec(text.slice(part.keyIndent))?.[1];
    if (isWanted(part)) part.chunk.add(text.slice(this.indent));
  }

  private endItem(): void {
    const { item } = this;
    this.item = undefined;
    const value = item && this.parse(item);
    if (item && Array.isArray(value)) this.listing.item(value[0], item.chunk.line);
  }

  private parse(part: Part): unknown {
    const { line } = part.chunk;
    const text = part.chunk.text();
    if (!isWanted(part)) this.sink.onOther(line);
    else if (text === undefined) this.listing.refuse(line, OBJECT_TOO_LONG);
    else {
      try {
        return load(text, { maxDepth: MAX_YAML_DEPTH, maxAliases: MAX_YAML_ALIASES, json: true });
      } catch (error) {
        const isFragment = part === this.top && !part.kind && !this.keys.has('metadata');
        const offset = error instanceof YAMLException ? (error.mark?.line ?? 0) : 0;
        if (isFragment) this.sink.onOther(line);
        else this.listing.refuse(line + offset, causeOf(error));
      }
    }
    return undefined;
  }
}

const isWanted = ({ kind }: Part): boolean => !kind || kind.endsWith('List') || isReadKind(kind);

/** The parser's own message quotes the input, which may hold secrets. */
function causeOf(error: unknown): string {
  const reason = error instanceof YAMLException ? error.reason : '';
  if (reason.includes('maxDepth')) return `YAML nested deeper than the limit of ${MAX_YAML_DEPTH}`;
  if (reason.includes('maxAliases')) {
    return `YAML with more than the limit of ${MAX_YAML_ALIASES} aliases an object`;
  }
  return 'not valid YAML: damaged, cut short, or its indentation was lost';
}
