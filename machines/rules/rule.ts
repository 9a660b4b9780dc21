// What a rule must say about itself. Every field is required: null says that it does not apply.

import type { ClusterAccess, MonitorConfig } from '../../schemas/config.js';
import type {
  AttributesClassFact,
  ClaimFact,
  NodeFact,
  ObjectFact,
  ObjectKind,
  PersistentVolumeFact,
  Step,
  StorageClassFact,
} from '../../schemas/fact.js';
import type { Culprit, Finding, NextStep, Resolution, Severity } from '../../schemas/finding.js';
import type { TimedRule, VolumeRule } from '../../schemas/rules.js';
import type {
  Attachment,
  Evidence,
  Failure,
  Mount,
  Pod,
  Snapshot,
  Volume,
} from '../actual-state.js';

/** The chart instance that is in a rule's state: the last of these that is given. */
export interface Subject {
  volume: Volume;
  /** The attachment that the verdict is about, or through which its mount gets the volume. */
  attachment?: Attachment;
  mount?: Mount;
  snapshot?: Snapshot;
}

/** A subject, with the names and messages that go into its finding. */
export interface Verdict extends Subject {
  rule: VolumeRule;
  /** The volume's names, the most familiar first. */
  names: string[];
  /** `namespace/name`. */
  claim?: string;
  namespace?: string;
  driver?: string;
  notes: Evidence[];
  /** The pod's other volumes that share the verdict. */
  otherVolumes: string[];
  causedBy?: string;
  labels: Record<string, string>;
  access?: ClusterAccess;
  /** What its claim is to be restored or cloned from, where that is known. */
  dataSource?: Subject;
  /** The VolumeAttributesClass that its claim asks for. */
  attributesClass?: AttributesClassFact;
  cluster: ClusterObjects;
  /** Errors from drivers' logs and the like: those that name the volume, and its driver's that name none. */
  loggedErrors(): { named: Evidence[]; nameless: Evidence[] };
  causes: MonitorConfig['causes'];
  runbookUrl?: string;
}

/** The objects that are no volume's own, as far as the input shows them. */
export interface ClusterObjects {
  /** The input has every object of the kind, so one that it lacks does not exist. */
  showsAll(kind: ObjectKind): boolean;
  storageClasses(): StorageClassFact[];
  nodes(): NodeFact[];
  /** Those that have a CSIDriver, or are registered on some node. */
  drivers(): string[];
  hasCsiNodes(): boolean;
  /** From the node's CSINode, if that is known. */
  driversOn(node: string | undefined): string[] | undefined;
  attachLimit(node: string, driver: string): number | undefined;
  /** Those with as many volumes attached, of any driver, as this driver's limit. */
  nodesAtLimit(driver: string): NodeFact[];
  /** The PVs that are Available, or Released and kept. None if they are too many to compare. */
  unboundVolumes(): PersistentVolumeFact[];
  /** The node with this name or cloud instance id. */
  nodeOf(nameOrInstance: string): NodeFact | undefined;
}

export interface Holders {
  /** The attachments that keep the volume. */
  holders: Attachment[];
  heldBy: Finding['heldBy'];
}

/** Who is involved in a verdict, and the failure that was reported. */
export interface Parties extends Holders {
  /** The pods that are affected; where none is left, those that were last there. */
  mounts: readonly Mount[];
  pods: string[];
  /** `Kind/name` of the first of them that has one. */
  workload?: string;
  nodes: string[];
  failure?: Failure;
}

/** A cause that no message names: only the order of events shows it. */
export interface Explanation {
  cause: string;
  steps: NextStep[];
  /** A healthy volume passes through this state too, as does one that is recovering. */
  isOrdinary?: boolean;
  /** It is only the likeliest, so any known error takes its place. */
  isGuess?: boolean;
  /** The failure that the cause speaks of, which is then the one to quote, and its node. */
  quotes?: { node?: string; failure?: Failure };
}

/** How the reported error is worked into the cause. */
export interface Quoting {
  /** Says whose error it is, after an explanation that may speak of another step or node. */
  intro: string;
  /** A healthy volume gets this error too. */
  isOrdinary: boolean;
  /** Other messages in which to look for a known error. */
  hints(verdict: Verdict): Evidence[];
}

/** Where the fault behind a verdict lies, as far as the rule knows. Incidents follow from it. */
export interface Origin {
  /**
   * `controller`: in a call to the driver's controller. `sidecar`: the same, through a sidecar that
   * many drivers lack. `node`: in kubelet's call to the node plugin. `workload`: in what the pods
   * ask for. `objects`: in the volume's own objects.
   */
  layer: 'controller' | 'sidecar' | 'node' | 'workload' | 'objects';
  /** The node that has to act. */
  place?: Attachment | Mount;
  failure?: Failure;
  /** Sets the fault apart from the volume's way from claim to mount and back. */
  topic?: 'resize' | 'modify' | 'snapshot' | 'health';
  /** What is to blame once several volumes point at it. */
  shared?: Culprit;
  /** The volume to blame, if not the verdict's own. */
  volume?: Volume;
}

type Input = Exclude<ObjectKind, 'Event'> | 'event' | 'kubeletLog' | 'controllerLog';

/** What the input must hold for a rule to be checked. */
export interface Needs {
  /** Each entry is a set of inputs that is enough. */
  anyOf: Input[][];
  text: string;
  /** What a live cluster needs, where that is more. */
  live?: Needs;
  /** A volume or a pod that a finite input leaves undecided, though it has those inputs. */
  undecided?: { text: string; matches?(volume: Volume): boolean; matchesPod?(pod: Pod): boolean };
}

/** The phrases of a summary, such as "pod web/api-0" or "a pod". */
export interface Phrases {
  volume: string;
  /** The volume itself, where naming its claim in its place would mislead. */
  disk: string;
  /** The claim, or else the volume. Missing if neither has a name. */
  claim?: string;
  pod: string;
  node: string;
  onNode: string;
  holder: string;
  nodes: string;
  snapshot: string;
}

/** The names that a runbook's steps are filled in with. */
export type Names = Partial<
  Record<'pod' | 'claim' | 'pv' | 'node' | 'attachment' | 'holder' | 'driver' | 'snapshot', string>
>;

/** Findings, `volstate explain` and docs/rules.md all draw on this. */
export interface Runbook {
  meaning: string;
  severity: string;
  /** What looks like it and is not raised. */
  healthy: string;
  /** The cause that is given when nothing more is known. */
  usualCause: string;
  /** The manual gives no verdict, and gets the steps for the general case. */
  steps(names: Names, verdict?: Verdict): NextStep[];
}

export interface VolumeRuleDefinition<Name extends VolumeRule> {
  /** The default. A rule with none waits for the settling time. */
  timeoutMs: Name extends TimedRule ? number : null;
  needs: Needs;
  /**
   * Which chart instances share one finding: none, an attachment and its mounts, or a pod's mounts.
   * With `podUnlessNamed`, a hang is the whole pod's, but volumes that fail by name get one each.
   */
  scope: 'instance' | 'attachment' | 'pod' | 'podUnlessNamed';
  /** Where a volume has several claims, the finding names one in this phase. */
  claimPhase: ClaimFact['phase'] | null;
  /** The inspector shows the volume as stuck. */
  isStuck: boolean;
  /** Critical: data is at risk. Warning: a workload is blocked. Info: a leak, or nothing at all. */
  severity(subject: Subject): Severity;
  /** The finding keeps the severity that it was raised with. */
  isSeverityFixed: boolean;
  /** The id of the open finding that this one follows from. */
  causedBy: ((subject: Subject & Pick<Verdict, 'dataSource'>) => string | undefined) | null;
  origin(verdict: Verdict, parties: Parties): Origin;
  /** Why the finding ends, given that its chart state was left. */
  resolution(subject: Subject): Resolution;
  /** The step whose known errors may explain it, where no failure says which. */
  step: Step | null;
  /** The error that was reported for the step. */
  failure(subject: Subject): Failure | undefined;
  quoting: Quoting;
  holders: ((verdict: Verdict, failure: Failure | undefined) => Holders) | null;
  /** Evidence besides the failure and the states of the pods and attachments. */
  evidence:
    | ((subject: Subject, parties: Parties) => { messages?: Evidence[]; objects?: ObjectFact[] })
    | null;
  summary(phrases: Phrases, subject: Subject): string;
  explain: ((verdict: Verdict, parties: Parties) => Explanation | undefined) | null;
  /** What to fetch next, when the input cannot settle the question. */
  fetch: ((subject: Subject, parties: Parties) => NextStep[]) | null;
  runbook: Runbook;
}
