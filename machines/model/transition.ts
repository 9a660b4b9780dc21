// One move of the model and what the monitor did during it, which is what the properties judge.
import type { Resolution, Severity } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { type Move, type Scenario, timeoutOf, type World } from './scenario.js';
import type { Due } from './truth.js';

/** A finding, as far as the properties look at it. */
export interface Verdict {
  rule: VolumeRule;
  /** The pod and the node that it is about, as the model names them. */
  subjects: string[];
  /** Its labels, which are the same for a recurrence. */
  identity: string;
  severity: Severity;
  /** The node that it says has the volume. */
  holder: string | undefined;
  /** The node that its labels send people to, and the one that its incident is blamed on. */
  culprit: string | undefined;
  incidentCulprit: string | undefined;
  incident: string;
}

/** What the monitor did during one move. */
export interface Reaction {
  raised: (Verdict & { afterMs: number })[];
  resolved: (Verdict & { resolution: Resolution; afterMs: number })[];
  open: Verdict[];
}

/** What the properties remember of a run. */
export interface Memory {
  /** The findings raised so far, until a user's action gives them cause to come again. */
  raised: string[];
  /** A detach under a mount has been reported. Its finding may end while the damage stays. */
  toldOfDetach: boolean;
}

export const NO_MEMORY: Memory = { raised: [], toldOfDetach: false };

export interface Transition {
  scenario: Scenario;
  world: World;
  move: Move;
  reaction: Reaction;
  memory: Memory;
}

/** In a loop, the pods and nodes of one finding come and go. */
export const identityIn = ({ cluster }: World, { rule, identity }: Verdict): string =>
  cluster.loop === 'none' ? identity : rule;

export const isEventsOnly = ({ delivery }: Scenario): boolean => delivery === 'events-only';

export const isAbout = ({ rule, subjects }: Verdict, wait: Due): boolean =>
  rule === wait.rule && (wait.subject === '' || subjects.includes(wait.subject));

export const titleOf = ({ rule, subjects }: Verdict): string => [rule, ...subjects].join(' ');

/** A rule with no timeout waits for the watches to agree, and longer for a driver's word of a loss. */
export function shortestWaitMs({ scenario, world }: Transition, wait: Due): number {
  const isDriversWord =
    wait.rule === 'mount-without-attach' ||
    (wait.rule === 'volume-lost' && world.cluster.diskFlaw === 'notFound');
  return timeoutOf(scenario, wait) ?? (isDriversWord ? 3 : 1) * scenario.settleMs;
}

/** No Event tells that a claim, a PV or a snapshot is gone, or that a PV is back. */
export function endsUnseen(scenario: Scenario, { cluster }: World, { rule }: Verdict): boolean {
  if (!isEventsOnly(scenario)) return false;
  if (rule === 'snapshot-stalled') return cluster.snapshotDeleting;
  if (rule === 'volume-lost') return scenario.fault === 'pv-removed';
  // Nor that a file system has no pod left to grow it.
  if (cluster.resize === 'node' && !cluster.pods.some(({ phase }) => phase === 'running'))
    return rule === 'resize-stalled';
  return cluster.claimDeleting && /^(provision|resize|modify|delete)-/.test(rule);
}
