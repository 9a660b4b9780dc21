// Matches a message against the known errors.
import { KNOWN_ERRORS, type KnownError } from './known-errors.js';

export interface Recognised {
  error: KnownError;
  name?: string;
}

/** An open finding is described afresh at each change, mostly from the same message. */
const MAX_REMEMBERED = 2048;
const remembered = new Map<string, Recognised | undefined>();

function match(message: string): Recognised | undefined {
  for (const error of KNOWN_ERRORS) {
    const found = error.pattern.exec(message);
    if (found) return { error, name: found[1] };
  }
  return undefined;
}

export function recognise(message: string): Recognised | undefined {
  if (!remembered.has(message)) {
    if (remembered.size === MAX_REMEMBERED) remembered.clear();
    remembered.set(message, match(message));
  }
  return remembered.get(message);
}
