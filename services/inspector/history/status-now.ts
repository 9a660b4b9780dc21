// A cluster's status is as of its last commit. This adds what only a reader can know.
import type { Finding, NotJudged } from '../../../schemas/finding.js';
import {
  type BlindSpot,
  type ClusterStatus,
  FAR_BEHIND_MS,
  type Status,
} from '../../../schemas/inspector.js';
import { VOLUME_RULES } from '../../../schemas/rules.js';
import {
  describeFailing,
  describeLateClock,
  describeUnreadable,
  MONITOR_SOURCE,
  NO_CLOCK,
  NO_CLUSTER,
  OLDER_STATUS,
} from '../../diagnosis/blind-spots.js';

const rules = [...VOLUME_RULES];

const isFailure = ({ labels }: Finding): boolean => labels.source === MONITOR_SOURCE;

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

function clusterAt(
  status: ClusterStatus,
  nowAt: number,
  failure: Finding | undefined,
): ClusterStatus {
  const { notJudged = [], blindSpots = [{ reason: 'unknown', rules: [], ...OLDER_STATUS }] } =
    status;
  // A monitor that has halted stops its cluster's clock, and no source is to blame for that.
  const spot: BlindSpot | undefined = failure
    ? { reason: 'monitor-failing', rules, ...describeFailing(failure) }
    : lateness(status, nowAt);
  if (!spot) return { ...status, notJudged, blindSpots };
  const needs = failure ? 'a monitor that takes every fact' : 'the clock to catch up';
  const entryOf = (rule: NotJudged['rule']): NotJudged =>
    notJudged.find((each) => each.rule === rule) ?? { rule, needs };
  return { ...status, notJudged: rules.map(entryOf), blindSpots: [...blindSpots, spot] };
}

interface Troubles {
  /** How many this process has skipped. */
  unreadableRecords?: number;
  /** The open `source-silent` findings. */
  silences?: Finding[];
}

export function statusAt(
  nowAt: number,
  clusters: ClusterStatus[],
  { unreadableRecords = 0, silences = [] }: Troubles = {},
): Status {
  const failures = new Map(silences.filter(isFailure).map((each) => [each.cluster, each]));
  const noCluster: BlindSpot =
    unreadableRecords > 0
      ? { reason: 'unreadable', rules, ...describeUnreadable(unreadableRecords) }
      : { reason: 'no-cluster', rules, ...NO_CLUSTER };
  return {
    now: new Date(nowAt).toISOString(),
    clusters: clusters.map((status) => clusterAt(status, nowAt, failures.get(status.cluster))),
    blindSpots: clusters.length === 0 ? [noCluster] : [],
  };
}
