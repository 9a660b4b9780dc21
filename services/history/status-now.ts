// A cluster's status is as of its last commit. This adds what only a reader can know.
import type { NotJudged } from '../../schemas/finding.js';
import {
  type BlindSpot,
  type ClusterStatus,
  FAR_BEHIND_MS,
  type Status,
} from '../../schemas/inspector.js';
import { VOLUME_RULES } from '../../schemas/rules.js';
import {
  describeLateClock,
  describeUnreadable,
  NO_CLOCK,
  NO_CLUSTER,
  OLDER_STATUS,
} from '../diagnosis/blind-spots.js';

const rules = [...VOLUME_RULES];

function lateness({ isLive, clock, sources }: ClusterStatus, nowAt: number): BlindSpot | undefined {
  if (!isLive) return undefined;
  const active = sources.filter(({ state }) => state !== 'silent');
  if (clock === null) {
    const isExplained = sources.some(({ state }) => state !== 'heard');
    return isExplained ? undefined : { reason: 'behind', rules, ...NO_CLOCK };
  }
  const isLate = (until: string | null): boolean =>
    until === null || nowAt - Date.parse(until) > FAR_BEHIND_MS;
  if (!isLate(clock)) return undefined;
  const late = active.filter(({ heardUntil }) => isLate(heardUntil)).map(({ name }) => name);
  const culprits = late.length < active.length ? late : [];
  return { reason: 'behind', rules, ...describeLateClock(clock, culprits) };
}

function clusterAt(status: ClusterStatus, nowAt: number): ClusterStatus {
  const { notJudged = [], blindSpots = [{ reason: 'unknown', rules: [], ...OLDER_STATUS }] } =
    status;
  const late = lateness(status, nowAt);
  if (!late) return { ...status, notJudged, blindSpots };
  const entryOf = (rule: NotJudged['rule']): NotJudged =>
    notJudged.find((each) => each.rule === rule) ?? { rule, needs: 'the clock to catch up' };
  return { ...status, notJudged: rules.map(entryOf), blindSpots: [...blindSpots, late] };
}

/** `unreadableRecords` is how many this process has skipped. */
export function statusAt(nowAt: number, clusters: ClusterStatus[], unreadableRecords = 0): Status {
  const unheard: BlindSpot =
    unreadableRecords > 0
      ? { reason: 'unreadable', rules, ...describeUnreadable(unreadableRecords) }
      : { reason: 'no-cluster', rules, ...NO_CLUSTER };
  return {
    now: new Date(nowAt).toISOString(),
    clusters: clusters.map((status) => clusterAt(status, nowAt)),
    blindSpots: clusters.length === 0 ? [unheard] : [],
  };
}
