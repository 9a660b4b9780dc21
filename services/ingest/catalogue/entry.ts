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

/** One wording. An entry with neither `pattern` nor `reasons` would match everything. */
export interface Entry {
  /** Anchored, or led by a literal, and with every repeat bounded or unambiguous. */
  pattern?: RegExp;
  /** Only for Events whose text is arbitrary or too plain to stand alone. */
  reasons?: readonly string[];
  /** The names of a volume operation follow the match. */
  operationOn?: VolumeRole;
  /** Empty for a text that would otherwise be mistaken for a later entry. */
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
): Pick<Entry, 'pattern' | 'operationOn'> {
  const ahead = tail ? `(?=.{0,2000}?(?:${tail.source}))` : '';
  const pattern = new RegExp(`^(?:${operation.source}) for volume\\b:? ?${ahead}`);
  return { pattern, operationOn };
}
