// Trace validation: is a recording of real Kubernetes a run of the model, with its times and Events?
import { type Cluster, PROFILES, type Profile } from '../../../machines/model/cluster.js';
import { FAULT_NAMES, FAULTS, type FaultName } from '../../../machines/model/faults.js';
import { type FixName, UNMERGED } from '../../../machines/model/fixes.js';
import type { Mishap } from '../../../machines/model/step.js';
import { Graph } from './graph.js';
import { reduce, type Trace } from './reduce.js';
import { overdueIn, type Run, Search } from './search.js';

export { OutsideBounds } from './bounds.js';

export interface TraceOptions {
  /** The faults of which one may strike; any if missing. */
  faults?: readonly FaultName[];
  /** How many mishaps a run may have that no Event tells of, and that no fault accounts for. */
  assumedMishaps?: number;
  mayLag?: boolean;
  /** The fixes that the recorded Kubernetes does not have; today's if missing. */
  lacks?: readonly FixName[];
  /** What must be true of every state of the run. */
  holds?(cluster: Cluster): boolean;
}

export type TraceResult =
  | {
      accepted: true;
      fault: FaultName | undefined;
      isLifted: boolean;
      mishaps: readonly Mishap[];
      /** The controller's caches were once further behind than the slack allows. */
      lags: boolean;
      /** How many object changes and Events the run explains. */
      explained: number;
      story: string[];
    }
  /** `story` is the run that came furthest, and `record` the first that it does not explain. */
  | { accepted: false; record: number; reason: string; story: string[] };

/** Those that are listed for a profile like this one come first. A loop is another fault with more pods. */
function faultsFor({ access, attach }: Profile): FaultName[] {
  const alike = PROFILES.filter((each) => each.access === access && each.attach === attach);
  const isListed = (fault: FaultName): boolean =>
    alike.some(({ name }) => FAULTS[fault].profiles.includes(name));
  return FAULT_NAMES.filter((fault) => !FAULTS[fault].loop).sort(
    (a, b) => Number(isListed(b)) - Number(isListed(a)),
  );
}

function storyOf(run: Run): string[] {
  const story: string[] = [];
  for (let { last } = run; last; { last } = last.run)
    story.push(`${last.step.component}: ${last.step.story}`);
  return story.reverse();
}

function rejection(run: Run, { timesMs }: Trace): TraceResult {
  const { progress, zone } = run;
  const { next } = progress;
  const rejected = (record: number, why: string): TraceResult => ({
    accepted: false,
    record,
    reason: `record ${record}: ${why}`,
    story: storyOf(run),
  });
  if (next && zone.latestMs >= next.fromMs)
    return rejected(
      next.record,
      `in no run does it come next, and at that time, that ${next.text}`,
    );
  // The run cannot wait for its next record. Any record at all shows that the time has passed.
  const { component, story } = overdueIn(run)?.step ?? {};
  const record = timesMs.findIndex((atMs) => atMs > zone.latestMs) + 1;
  return rejected(record, `a step is overdue (${component}: ${story})`);
}

/**
 * Searches for a run that makes exactly the recording's changes and says its Events, each in time.
 * Throws `OutsideBounds` for a recording that the model cannot hold.
 */
export function validateTrace(
  records: readonly unknown[],
  options: TraceOptions = {},
): TraceResult {
  const trace = reduce(records);
  const { faults = faultsFor(trace.profile), assumedMishaps = 1, mayLag = true } = options;
  const graph = new Graph(trace, options.lacks ?? UNMERGED, options.holds ?? (() => true));
  const search = new Search(trace, graph, { faults, assumedMishaps, mayLag });
  const run = search.find();
  if (!run) return rejection(search.furthest as Run, trace);
  const { fault, isLifted, mishaps, lag } = run.trouble;
  const [lags, explained] = [lag !== 'none', run.progress.count];
  return { accepted: true, fault, isLifted, mishaps, lags, explained, story: storyOf(run) };
}
