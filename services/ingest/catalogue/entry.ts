import type { Problem, ReportFact, Step } from '../../../schemas/fact.js';

export interface Message {
  /** The kind of the object that it is about. */
  about: string;
  reason?: string | null;
  text: string;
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
    | 'claim'
    /** The pod volume of a generic ephemeral claim. */
    | 'ephemeral'
    | 'pod'
    | 'node'
    | 'holderPods'
    | 'unmounted',
    string
  >
>;

/** One wording. An entry with neither `pattern` nor `reasons` would match everything. */
export interface Entry {
  /** Anchored, or led by a literal, and with every repeat bounded or unambiguous. */
  pattern?: RegExp;
  /** Only for Events whose text is arbitrary or too plain to stand alone. */
  reasons?: readonly string[];
  /** Empty for a text that would otherwise be mistaken for a later entry. */
  proves: readonly Proof[];
  example: string;
}

/** Shorthand for an entry's `proves`. */
export function proves(step: Step, outcome: Proof['outcome'], problem?: Problem): Proof[] {
  return [problem ? { step, outcome, problem } : { step, outcome }];
}

/**
 * The grammar of volume operations: `<operation> for volume "<name>"`. Up to 1.6 the unique name
 * stands there and the spec name follows. `field` is the capture that gets the spec name.
 */
export function forVolume(operation: RegExp, field: 'persistentVolume' | 'specName'): RegExp {
  const oldForm = String.raw`(?:"(?<uniqueName>[^"]+)" \(spec\.Name: )?`;
  const node = String.raw`(?:\) from node "(?<node>[^"]+)")?`;
  return new RegExp(`^(?:${operation.source}) for volume ${oldForm}"(?<${field}>[^"]+)"${node}`);
}
