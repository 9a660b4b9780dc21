// Looks a message up in the table of known errors.
import { advice } from '../../machines/rules/steps.js';
import type { Step } from '../../schemas/fact.js';
import type { NextStep } from '../../schemas/finding.js';
import { compilePattern, type OwnCause } from '../../schemas/own-causes.js';
import { memoize } from '../program/memoize.js';
import { WordFinder } from '../program/word-finder.js';
import type { Entry, ErrorContext, Explanation, System, Wording } from './causes/entry.js';
import { FALLBACKS, SYSTEMS } from './causes/index.js';
import { keywordsOf } from './keywords.js';

const MAX_MESSAGE_CHARS = 16_384;

/** A volume's failure, with as much as is known of it. */
export interface Failed {
  message: string;
  step?: Step;
  driver?: string;
  /** Its PV, class and the like, which may bear a system's signs. */
  names?: readonly (string | undefined)[];
}

type Groups = Partial<Record<string, string>>;

export interface Match {
  system: System;
  entry: Entry;
  groups: Groups;
}

/** A built-in entry that has a cause, or one of the user's own. */
export interface Recognised {
  system: Pick<System, 'name'>;
  entry: Explanation & Pick<Wording, 'isSymptom'> & { source?: string; runbook?: string };
  groups: Groups;
}

/** One line, without the escapes that each wrapper adds, or the emphasis of whoever pasted it. */
export const plain = (message: string): string =>
  message
    .slice(0, MAX_MESSAGE_CHARS)
    .replace(/\\{1,15}(?:[nrt]|(["']))/g, (_, quote = ' ') => quote)
    .replace(/\*\*(?=[\w"])([^*]{1,500})\*\*/g, '$1')
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();

interface Index {
  finder: WordFinder;
  /** Each entry's place in the table decides which match wins. */
  byKeyword: Map<string, { system: System; entry: Entry; place: number }[]>;
}

let index: Index | undefined;

function indexOfTable(): Index {
  const byKeyword: Index['byKeyword'] = new Map();
  const all = SYSTEMS.flatMap((system) => system.errors.map((entry) => ({ system, entry })));
  for (const [place, each] of all.entries()) {
    const placed = { ...each, place };
    for (const word of keywordsOf(each.entry.pattern))
      byKeyword.set(word, [...(byKeyword.get(word) ?? []), placed]);
  }
  return { finder: new WordFinder([...byKeyword.keys()]), byKeyword };
}

/** The entries of which the text holds a keyword, in the table's order. */
function candidatesFor(text: string): { system: System; entry: Entry }[] {
  index ??= indexOfTable();
  const { finder, byKeyword } = index;
  const words = new Set<string>();
  finder.search(text.toLowerCase(), (_, word) => words.add(word));
  const found = new Set([...words].flatMap((word) => byKeyword.get(word) ?? []));
  return [...found].sort((a, b) => a.place - b.place);
}

const runs = ({ drivers }: { drivers?: readonly string[] }, driver = ''): boolean =>
  drivers?.some((name) => driver.endsWith(name)) ?? false;

const isMarked = ({ drivers, signs }: System, marks: string): boolean =>
  drivers?.some((name) => marks.includes(name)) || !!signs?.test(marks);

const bearsSigns = memoize((message): boolean =>
  SYSTEMS.some((system) => isMarked(system, message)),
);

/** Where Kubernetes' own messages name the driver. */
const NAMES_DRIVER =
  /(?:external provisioner ["']|external-attacher of |driver name |does not contain driver |kubernetes\.io\/csi\/)([\w.-]{1,253}[./][\w./-]{0,252}\w)/;

/** A driver's name outranks any sign in the message: a fork of EBS's has ids like EBS's. And those outrank what a person named the volume. */
function marksOf({ message, driver, names = [] }: Failed): { driver?: string; marks: string } {
  const all = [message, ...names].join(' ');
  const named = driver ?? NAMES_DRIVER.exec(all)?.[1];
  return {
    driver: named,
    marks: named ?? (names.length > 0 && bearsSigns(message) ? message : all),
  };
}

/** The systems that run the driver, or else those whose signs the failure bears. */
export function systemsOf(failed: Failed): System[] {
  const { driver, marks } = marksOf(failed);
  const running = SYSTEMS.filter((system) => runs(system, driver));
  return running.length > 0 ? running : SYSTEMS.filter((system) => isMarked(system, marks));
}

/** The entries that have the message's wording. A failure repeats, and each repeat is looked up. */
const wordingsOf = memoize((message): { text: string; wordings: Match[] } => {
  const text = plain(message);
  const wordings = candidatesFor(text).flatMap(({ system, entry }) => {
    const match = entry.pattern.exec(text);
    return match ? { system, entry, groups: match.groups ?? {} } : [];
  });
  return { text, wordings };
});

/** Every built-in entry that applies to the failure, in the table's order. */
export function matchesOf(failed: Failed): Match[] {
  const { step } = failed;
  const { text, wordings } = wordingsOf(failed.message.slice(0, MAX_MESSAGE_CHARS));
  const matches = wordings.filter(({ entry }) => !step || entry.during.includes(step));
  if (!matches.some(({ system }) => system.drivers)) return matches;
  const { driver, marks } = marksOf({ ...failed, message: text });
  const hasKnownDriver = driver !== undefined && SYSTEMS.some((system) => runs(system, driver));
  return matches.filter(({ system, entry }) => {
    if (!system.drivers) return true;
    return hasKnownDriver ? runs(system, driver) : !entry.isLoose || isMarked(system, marks);
  });
}

export const isFallback = ({ system }: Pick<Recognised, 'system'>): boolean =>
  FALLBACKS.some((each) => each === system);

const OWN_SYSTEM = { name: 'Your config' };
const ownPatterns = new WeakMap<OwnCause, ReturnType<typeof compilePattern>>();

function matchOwn(own: OwnCause, { message, step, driver }: Failed): Recognised | undefined {
  const { pattern, drivers, during, cause, runbook } = own;
  if (step && during && !during.includes(step)) return undefined;
  if (drivers && driver !== undefined && !runs(own, driver)) return undefined;
  const compiled = ownPatterns.get(own) ?? compilePattern(pattern);
  ownPatterns.set(own, compiled);
  const matcher = compiled.matcher(plain(message));
  if (!matcher.find()) return undefined;
  const names = Object.keys(compiled.namedGroups());
  const groups = Object.fromEntries(names.map((name) => [name, matcher.group(name) ?? '']));
  const steps = own.steps.map((each) =>
    typeof each === 'string' ? each : advice(each.text, each.risk),
  );
  return { system: OWN_SYSTEM, entry: { cause, steps, runbook }, groups };
}

const explains = (match: Match): match is Match & Recognised => match.entry.cause !== undefined;

/** The first entry with a cause. One for a mere symptom is taken only if no other fits. */
export function recognise(failed: Failed, own: readonly OwnCause[] = []): Recognised | undefined {
  for (const each of own) {
    const match = matchOwn(each, failed);
    if (match) return match;
  }
  const matches = matchesOf(failed).filter(explains);
  return matches.find(({ entry }) => !entry.isSymptom) ?? matches[0];
}

/** It names a cause, and no mere symptom. */
export const isTelling = (known: Recognised | undefined): boolean =>
  !!known && !known.entry.isSymptom;

/** The entry's words, with the values from the message in them. */
export function inWords(
  { entry, groups }: Omit<Recognised, 'system'>,
  context: ErrorContext = {},
): { cause: string; steps: NextStep[] } {
  const filled = (text: string): string =>
    text.replace(/\{(\w+)\}/g, (placeholder, name: string) => groups[name] ?? placeholder);
  const steps = [...(entry.check ? [entry.check] : []), ...entry.steps].map((action) => {
    if (typeof action === 'function') return action({ ...context, name: groups.name });
    const step = typeof action === 'string' ? advice(action) : action;
    return { ...step, text: filled(step.text) };
  });
  return { cause: filled(entry.cause), steps };
}
