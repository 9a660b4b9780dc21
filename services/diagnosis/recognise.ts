// Matches a message against the known errors.
import { Memo } from '../program/memo.js';
import { KNOWN_ERRORS, type KnownError } from './known-errors.js';

export interface Recognised {
  error: KnownError;
  name?: string;
}

/** An open finding is described afresh at each change, mostly from the same message. */
const matches = new Memo<Recognised | undefined>();

function match(message: string): Recognised | undefined {
  for (const error of KNOWN_ERRORS) {
    const found = error.pattern.exec(message);
    if (found) return { error, name: found[1] };
  }
  return undefined;
}

export const recognise = (message: string): Recognised | undefined =>
  matches.answer(message, match);
