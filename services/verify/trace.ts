// Trace validation: is a recording of real Kubernetes a run of the fault-free model?
import { type Cluster, emptyCluster } from '../../machines/model/cluster.js';
import { UNMERGED } from '../../machines/model/fixes.js';
import { lookAlikes } from '../../machines/model/mishaps.js';
import { type ApiObject, type ApiObjects, objectsOf } from '../../machines/model/objects.js';
import type { Situation } from '../../machines/model/step.js';
import { after, systemSteps } from '../../machines/model/system.js';
import { userSteps } from '../../machines/model/user.js';
import { SECOND_MS } from '../../schemas/duration.js';
import { type Change, isSameObject, type ObservedChange, reduce } from './reduce.js';

/** How far one kind's watch may run ahead of another's. */
const SKEW_MS = SECOND_MS;
const MAX_STATES = 200_000;

export type TraceResult =
  | { accepted: true; changes: number; story: string[] }
  /** `story` is the run that came furthest, and `record` the first that it does not explain. */
  | { accepted: false; record: number; reason: string; story: string[] };

interface Run {
  cluster: Cluster;
  /** The changes that it has yet to produce, in the recording's order. */
  left: readonly ObservedChange[];
  story: string[];
}

/** The scheduler takes back a complaint only by placing the pod. */
const onlyDropsComplaint = (before: ApiObject | undefined, next: ApiObject | undefined): boolean =>
  before?.kind === 'Pod' && isSameObject({ ...before, unschedulable: undefined }, next);

function changesBetween(before: ApiObjects, next: ApiObjects): Change[] {
  return Object.entries({ ...before, ...next })
    .filter(
      ([key]) =>
        !isSameObject(before[key], next[key]) && !onlyDropsComplaint(before[key], next[key]),
    )
    .map(([key, { kind }]) => ({ kind, key, object: next[key] }));
}

/** What is left after `changes`, if each is the next of its kind and overtakes nothing by much. */
function consume(all: Run['left'], changes: Change[]): Run['left'] | undefined {
  let left = all;
  for (const { kind, key, object } of changes) {
    const next = left.find((change) => change.kind === kind);
    if (next?.key !== key || !isSameObject(next.object, object)) return undefined;
    left = left.filter((change) => change !== next);
    if (left.some(({ at, kind: own }) => own !== kind && at < next.at - SKEW_MS)) return undefined;
  }
  return left;
}

function* continuations(run: Run, situation: Situation): Iterable<Run> {
  const objects = objectsOf(situation);
  for (const step of [
    ...systemSteps(situation),
    ...userSteps(situation),
    ...lookAlikes(situation),
  ]) {
    const cluster = after(situation, step.apply);
    const left = consume(run.left, changesBetween(objects, objectsOf({ ...situation, cluster })));
    if (left) yield { cluster, left, story: [...run.story, step.story] };
  }
}

function rejection({ record, key, object }: ObservedChange, story: string[]): TraceResult {
  const change = object ? `becomes ${JSON.stringify(object)}` : 'is removed';
  return {
    accepted: false,
    record,
    reason: `record ${record}: in no healthy run does it come next that ${key} ${change}`,
    story,
  };
}

/** Searches for a run that makes exactly the changes that the watch records show. */
export function validateTrace(records: readonly unknown[]): TraceResult {
  const { profile, changes } = reduce(records);
  const runs: Run[] = [{ cluster: emptyCluster(), left: changes, story: [] }];
  const seen = new Set<string>();
  let furthest: { stuckAt: ObservedChange; story: string[] } | undefined;
  for (const run of runs) {
    const { cluster, story, left } = run;
    const [stuckAt] = left;
    if (!stuckAt) break;
    if (stuckAt.record > (furthest?.stuckAt.record ?? 0)) furthest = { stuckAt, story };
    for (const next of continuations(run, {
      cluster,
      profile,
      fault: undefined,
      lacks: UNMERGED,
      logs: false,
    })) {
      if (next.left.length === 0)
        return { accepted: true, changes: changes.length, story: next.story };
      const key = JSON.stringify([next.cluster, next.left.map(({ record }) => record)]);
      if (!seen.has(key)) runs.push(next);
      seen.add(key);
    }
    if (runs.length > MAX_STATES) throw new Error(`incomplete: more than ${MAX_STATES} states`);
  }
  if (!furthest) throw new Error('the recording shows no change that the model could make');
  return rejection(furthest.stuckAt, furthest.story);
}
