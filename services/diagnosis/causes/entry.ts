// The shape of an entry: one wording of an error, with its class, its cause, or both.
import { advice } from '../../../machines/rules/steps.js';
import type { Problem, Step } from '../../../schemas/fact.js';
import type { Culprit, NextStep } from '../../../schemas/finding.js';

/** The classes that an error's text can show. Of those that one message matches, the first wins. */
export const ERROR_CLASSES = [
  'inUseElsewhere',
  'deviceMissing',
  'volumeMissing',
  'corruptedMount',
  'transient',
] as const satisfies Problem[];

interface Wording {
  /**
   * Looked for anywhere in a failure's message, so every repeat is bounded or unambiguous.
   * It may capture who holds the volume, as the group `node`, `instance` or `pod`.
   */
  pattern: RegExp;
  /** A public report that shows the wording, where one is known. */
  source?: `https://${string}`;
  /** A test checks that it gets this entry's class and cause. */
  example: string;
}

/** What the charts act on: a class can decide which rule fires. */
export interface Classification {
  problem: (typeof ERROR_CLASSES)[number];
  /** The steps whose failure has this class. The cause holds for any step. */
  during: readonly [Step, ...Step[]];
}

export interface ErrorContext {
  node?: string;
  namespace?: string;
  /** The pattern's first group. */
  name?: string;
}

/** What the reader of a finding is told. */
export interface Explanation {
  /** `$1` stands for the pattern's first group. */
  cause: string;
  /**
   * What is to blame, where that is more than the one volume: findings that blame the same form one
   * incident. An object's name is the pattern's first group. `unanswered` blames whoever was called.
   */
  blames?: Exclude<Culprit['kind'], 'Source' | 'Volume' | 'Pod' | 'Workload'> | 'unanswered';
  steps(context: ErrorContext): NextStep[];
}

type Without<Part> = { [Field in keyof Part]?: never };

type Entry = Wording &
  (
    | (Classification & Explanation)
    | (Classification & Without<Explanation>)
    | (Without<Classification> & Explanation)
  );

export type KnownError = Entry & { system: string };

export const errorsOf = (system: string, entries: Entry[]): KnownError[] =>
  entries.map((entry) => ({ ...entry, system }));

export const FIND_HOLDER = advice(
  'Find out why the host that has the disk has not unmounted and detached it.',
);
