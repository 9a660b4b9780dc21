import type { Problem, ReportFact, Step } from '../../../schemas/fact.js';

export interface Message {
  /** The kind of the object that it is about; empty when that is not known. */
  about: string;
  reason?: string | null;
  text: string;
  /** Names that stand beside the text, as a structured log's keys do. The text's own come first. */
  names?: Captures;
}

export interface Proof {
  step: Step;
  outcome: ReportFact['outcome'];
  /** Without one, a failure's problem is read from the driver's error. */
  problem?: Problem;
}

/** The named groups that a pattern may have. */
export type Captures = Partial<
  Record<
    | 'persistentVolume'
    | 'specName'
    | 'podVolume'
    | 'uniqueName'
    | 'diskId'
    | 'attachment'
    /** `name` or `namespace/name`. */
    | 'snapshot'
    | 'content'
    /** `name`, `namespace/name` or a UID. */
    | 'claim'
    /** The pod volume of a generic ephemeral claim. */
    | 'ephemeral'
    /** One or more of `name`, `namespace/name` and `name_namespace(uid)`. */
    | 'pod'
    | 'podUid'
    | 'node'
    | 'holderNode'
    | 'holderPods'
    | 'unmounted',
    string
  >
>;

/** What the name after `for volume` is, when it is not a unique name. */
export type VolumeRole = 'persistentVolume' | 'specName' | 'podVolume';

/** A text that is known wherever it stands, in an Event, a log or a paste. */
export interface Sentence {
  /** Anchored, or led by a literal, and with every repeat bounded or unambiguous. */
  pattern: RegExp;
  /**
   * Every text that the pattern matches holds one of these, and a log line that holds no entry's
   * keyword is not read. Each is one word, in its exact case; a rare word of five letters or more is best.
   */
  keywords: readonly [string, ...string[]];
  reasons?: never;
}

/** An Event whose text is arbitrary or too plain to stand alone. A log holds it only in a wrapper. */
interface EventReason {
  reasons: readonly string[];
  pattern?: RegExp;
  keywords?: never;
}

/** A text that proves nothing, and would otherwise be mistaken for a later entry. */
interface Exclusion {
  pattern: RegExp;
  proves: readonly [];
  reasons?: never;
  keywords?: never;
}

/** One wording. */
export type Entry = (Sentence | EventReason | Exclusion) & Meaning;

interface Meaning {
  /** The names of a volume operation follow the match. */
  operationOn?: VolumeRole;
  proves: readonly Proof[];
  /** Routine: it ties names together, and is no evidence of anything. */
  linksOnly?: true;
  /** It means this only when one of these names is given too. */
  needs?: readonly (keyof Captures)[];
  /** Only kubelet says it, so the host of its log is the node. */
  byKubelet?: true;
  example: string;
}

/** Shorthand for an entry's `proves`. */
export function proves(step: Step, outcome: Proof['outcome'], problem?: Problem): Proof[] {
  return [problem ? { step, outcome, problem } : { step, outcome }];
}

export function links(step: Step): Pick<Entry, 'proves' | 'linksOnly'> {
  return { proves: proves(step, 'noted'), linksOnly: true };
}

export function byKubelet(entries: Entry[]): Entry[] {
  return entries.map((entry) => ({ ...entry, byKubelet: true }));
}

/** The grammar of volume operations: `<operation> for volume <names><tail>`. */
export function forVolume(
  operation: RegExp,
  operationOn: VolumeRole,
  tail?: RegExp,
): Sentence & Pick<Entry, 'operationOn'> {
  const ahead = tail ? `(?=.{0,2000}?(?:${tail.source}))` : '';
  const pattern = new RegExp(`^(?:${operation.source}) for volume\\b:? ?${ahead}`);
  return { pattern, keywords: ['volume'], operationOn };
}

// The names that the entries' examples share.
export const UID = '1f0c2d3e-4a5b-4c6d-8e7f-901a2b3c4d5e';
export const UNIQUE = 'kubernetes.io/csi/ebs.csi.aws.com^vol-0a1b2c3d4e5f60718';
export const ATTACHMENT = `csi-${'5639abcd'.repeat(8)}`;
export const NAMES = `"pv-1" (UniqueName: "${UNIQUE}")`;
export const ON_NODE = `${NAMES} on node "node-a"`;
export const FOR_POD = `${NAMES} pod "web-0" (UID: "${UID}")`;
export const FROM_POD = `"data" (UniqueName: "${UNIQUE}") pod "${UID}" (UID: "${UID}")`;
