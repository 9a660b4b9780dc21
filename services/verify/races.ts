// Finds each race with its fix off, and sees what is left with every fix on.
import { FIXES, type Fix } from '../../machines/model/fixes.js';
import {
  type Conditions,
  PROTOCOL_PROPERTIES,
  type ProtocolProperty,
} from '../../machines/model/protocol.js';
import { type Race, withFix, withoutFix } from '../../machines/model/races.js';
import type { Mishap } from '../../machines/model/step.js';
import type { MonitorConfig } from '../../schemas/config.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { storyOf } from './counterexample.js';
import { type Job, type OnProgress, runJobs } from './jobs.js';
import type { ProtocolCheck, WatchedRun } from './protocol-check.js';

const MAX_STATES = 5_000_000;
const ALL_PROPERTIES = Object.keys(PROTOCOL_PROPERTIES) as ProtocolProperty[];

/** A partition is left out: it breaks the protocol by design, and is a race of its own. */
const MISHAPS: Mishap[] = [
  'timeout',
  'six-minutes',
  'controller-restart',
  'kubelet-restart',
  'node-failure',
];

const fixed = (nodes: Conditions['nodes'], ...mishaps: Mishap[]): Conditions => ({
  lacks: [],
  mishaps,
  nodes,
  deletesClaim: false,
});

const EACH_MISHAP = MISHAPS.map((mishap) => fixed(2, mishap));
const EACH_PAIR = MISHAPS.flatMap((first) => MISHAPS.map((second) => fixed(1, first, second)));

export interface RaceResult {
  name: string;
  reference: string;
  summary: string;
  breaks: ProtocolProperty;
  fix: (Fix & { name: string }) | null;
  foundWithoutFix: boolean;
  /** Null where Kubernetes has no fix. */
  holdsWithFix: boolean | null;
  /** The same for a fix that is not merged. Null where there is no such fix. */
  holdsWithProposal: boolean | null;
  reportedAs: VolumeRule[];
  /** The length of the shortest run, and that run as far as the cluster's rest. */
  steps: number | null;
  story: string[];
  states: number;
}

/** One search with every fix on. */
export interface FixedResult extends Omit<Conditions, 'lacks'> {
  states: number;
  /** Null when nothing was broken, but the search was cut short. */
  holds: boolean | null;
  breaks?: ProtocolProperty;
  story?: string[];
}

export interface RaceVerification {
  /** Each race is found without its fix, and nothing is broken with every fix on. */
  passed: boolean;
  races: RaceResult[];
  properties: { name: ProtocolProperty; statement: string }[];
  withEveryFix: FixedResult[];
}

export interface RaceOptions {
  races: readonly Race[];
  /** How far to search with every fix on, beyond what the races need. */
  depth: 'races' | 'each-mishap' | 'each-pair';
  config: MonitorConfig;
  onProgress: OnProgress;
}

const holdsIn = ({ run, isComplete }: ProtocolCheck): boolean | null =>
  run ? false : isComplete || null;

function resultOf(race: Race, without: ProtocolCheck, holds: boolean): RaceResult {
  const { name, reference, summary, breaks } = race;
  const fix = race.fix && { name: race.fix, ...FIXES[race.fix] };
  const { run, states } = without;
  return {
    name,
    reference,
    summary,
    breaks,
    fix,
    foundWithoutFix: run !== undefined,
    holdsWithFix: fix?.isMerged ? holds : null,
    holdsWithProposal: fix?.isMerged === false ? holds : null,
    reportedAs: run?.reportedAs ?? [],
    steps: run?.length ?? null,
    story: storyOf(run?.steps ?? []),
    states,
  };
}

/** `runs` are those of the races, in their order. */
export async function verifyRaces({
  races,
  depth,
  config,
  onProgress,
}: RaceOptions): Promise<{ verification: RaceVerification; runs: (WatchedRun | undefined)[] }> {
  const wanted = [
    ...(depth === 'each-pair' ? EACH_PAIR : []),
    ...races.filter(({ fix }) => fix).map(withFix),
    ...(depth === 'races' ? [] : EACH_MISHAP),
  ];
  // The longest go first, so that no core is left with one at the end.
  const searches = [...new Map(wanted.map((each) => [JSON.stringify(each), each]))].sort(
    ([, a], [, b]) => b.mishaps.length - a.mishaps.length,
  );
  const job =
    (conditions: Conditions, properties: ProtocolProperty[]): Job<ProtocolCheck> =>
    (checker) =>
      checker.checkProtocol(conditions, properties, MAX_STATES, config);
  const checks = await runJobs(
    [
      ...searches.map(([, conditions]) => job(conditions, ALL_PROPERTIES)),
      ...races.map((race) => job(withoutFix(race), [race.breaks])),
    ],
    onProgress,
  );
  const withEveryFix = searches.map(([, { lacks: _lacks, ...conditions }], index): FixedResult => {
    const check = checks[index] as ProtocolCheck;
    const broken = check.run && { breaks: check.run.property, story: storyOf(check.run.steps) };
    return { ...conditions, states: check.states, holds: holdsIn(check), ...broken };
  });
  const withoutFixes = checks.slice(searches.length);
  const results = races.map((race, index) => {
    const search = searches.findIndex(([key]) => key === JSON.stringify(withFix(race)));
    return resultOf(
      race,
      withoutFixes[index] as ProtocolCheck,
      withEveryFix[search]?.holds === true,
    );
  });
  return {
    verification: {
      passed:
        results.every((each) => each.foundWithoutFix) && withEveryFix.every(({ holds }) => holds),
      races: results,
      properties: ALL_PROPERTIES.map((name) => ({
        name,
        statement: PROTOCOL_PROPERTIES[name].statement,
      })),
      withEveryFix,
    },
    runs: withoutFixes.map(({ run }) => run),
  };
}
