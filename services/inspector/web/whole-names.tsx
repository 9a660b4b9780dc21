import type { VNode } from 'preact';

/** A line would break at a name's hyphens, and `node-` over `b-30` is hard to read. */
export const withWholeNames = (text: string): (string | VNode)[] =>
  text
    .split(/( )/)
    .map((word) => (word.includes('-') ? <span class="whole-name">{word}</span> : word));
