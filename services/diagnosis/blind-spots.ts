// Why something is not judged, in words, and what to do about it.
import { runbookOf } from '../../machines/rules/index.js';
import { advice } from '../../machines/rules/steps.js';
import type { ObjectKind } from '../../schemas/fact.js';
import type { Finding } from '../../schemas/finding.js';
import type { BlindSpot } from '../../schemas/inspector.js';

/** What keeps a source's objects from being known. */
export interface SourceFault {
  /** The last three are of optional kinds: `ungranted` is forbidden, and `unsent` never listed. */
  reason:
    | 'silent'
    | 'listing'
    | 'forbidden'
    | 'incomplete-list'
    | 'ungranted'
    | 'unsent'
    | 'not-served';
  source: string;
  kinds: ObjectKind[];
  /** What went wrong with a list. */
  problem?: string;
}

type Words = Pick<BlindSpot, 'message' | 'advice'>;

/** No fewer than the kinds that can be missed, so that each is named. */
const MAX_NAMES = 9;
const LIST = new Intl.ListFormat('en-GB');

function listOf(all: string[]): string {
  const names = [...new Set(all)].sort();
  const rest = names.splice(MAX_NAMES);
  return LIST.format(rest.length > 0 ? [...names, `${rest.length} more`] : names);
}

const pluralOf = (kind: ObjectKind): string => (kind.endsWith('s') ? `${kind}es` : `${kind}s`);

const MAX_PROBLEMS = 3;

export const kindsIn = (faults: SourceFault[]): string =>
  listOf(faults.flatMap(({ kinds }) => kinds.map(pluralOf)));

/** `faults` all have this reason. */
export function describeFaults(
  reason: SourceFault['reason'],
  faults: SourceFault[],
  isLive: boolean,
): Words {
  const sources = listOf(faults.map(({ source }) => source));
  const kinds = kindsIn(faults);
  const problems = [...new Set(faults.map(({ problem }) => problem))].slice(0, MAX_PROBLEMS);
  switch (reason) {
    case 'silent':
      return {
        message: `No heartbeat comes from ${sources}, so the timeouts that rely on it are held.`,
        advice:
          "Read the collector's log. It may be down, unable to reach the API server or Kafka, or forbidden to list every kind.",
      };
    case 'listing':
      return {
        message: `A list from ${sources} is under way, and nothing is checked until it ends and a heartbeat follows.`,
        advice:
          "A large cluster takes some minutes. If it lasts, read the collector's log: it may be unable to use the API server.",
      };
    case 'forbidden':
      return {
        message: `${kinds} are forbidden to ${sources}.`,
        advice: isLive
          ? 'Grant the collector list and watch on them in a ClusterRole. It tries again at least once a minute.'
          : 'Grant the collector list and watch on them in a ClusterRole, and collect again.',
      };
    case 'incomplete-list':
      return {
        message: `${sources} may have left out ${kinds}, or their changes: ${problems.join('; ')}.`,
        advice: isLive
          ? 'Start or restart the collector, which lists everything. The log of serve names unreadable and lost records.'
          : 'Collect again, until after the first heartbeat.',
      };
    case 'ungranted':
      return {
        message: `${kinds} are forbidden to ${sources}.`,
        advice: `If the cluster has any, grant list and watch on them in a ClusterRole, as the Helm chart does${isLive ? '. The collector tries again at least once a minute' : ', and read the cluster again'}.`,
      };
    case 'unsent':
      return {
        message: `No list of ${kinds} has come from ${sources}. An older collector sends none.`,
        advice: isLive
          ? 'If the cluster has any, upgrade the collector and its ClusterRole. Restart one that was upgraded before serve.'
          : 'If the cluster has any, upgrade the collector and its ClusterRole, and collect again.',
      };
    case 'not-served':
      return {
        message: `The cluster does not serve ${kinds}.`,
        advice: `Nothing needs doing unless it should have them: then install their CRDs${isLive ? ', which the collector finds within a minute' : ''}.`,
      };
  }
}

/** `others` are needs that no whole kind stands for. */
export const describeMissingInput = (
  kinds: ObjectKind[],
  others: string[],
  isLive: boolean,
): Words => ({
  message: `The input lacks ${listOf([...kinds.map(pluralOf), ...others])}.`,
  advice: isLive
    ? 'Run volstate collect for this cluster, under the same cluster name. It sends all that the rules need.'
    : 'Add those to the input, or run volstate check --kube on the cluster.',
});

/** `sources` are the late ones, where others are on time. */
export const describeLateClock = (clock: string, sources: string[]): Words => ({
  message: `Nothing after ${clock} has been checked${sources.length > 0 ? `: the clock waits for ${listOf(sources)}` : ''}.`,
  advice:
    sources.length > 0
      ? "Check whether that source is sending a backlog, and whether its host's clock is right."
      : "Check that serve is reading and has no backlog (/readyz, volstate_lag_records), and that its clock and the sources' are right.",
});

export const NO_CLOCK: Words = {
  message: 'Records have come, but none has been checked yet.',
  advice:
    'They wait until every input partition has been read. If this lasts, check /readyz and volstate_lag_records.',
};

export const NO_CLUSTER: Words = {
  message: 'No cluster has reported: the input is empty, unreadable or not about volumes.',
  advice:
    'Check that a collector or a shipper writes to the input that serve reads, and look for skipped records in the log of serve.',
};

export const ONLY_UNREADABLE: Words = {
  message: 'None of its records could be read.',
  advice:
    'The log of serve says why. On Kafka, the dead-letter topic has each record with the reason.',
};

export const describeUnreadable = (records: number): Words => ({
  ...ONLY_UNREADABLE,
  message: `No cluster has reported, and ${records} of the input's records could not be read.`,
});

/** `finding` is the one that says that the monitor keeps throwing. */
export const describeFailing = ({ summary, nextSteps }: Finding): Words => ({
  message: `${summary}.`,
  advice: nextSteps.map(({ text }) => text).join(' '),
});

export const OLDER_STATUS: Words = {
  message: 'An older volstate stored this status, and did not say what it could check.',
  advice: 'Upgrade every instance of serve that shares this store.',
};

/** The source that a finding names when it is the monitor itself that fails. */
export const MONITOR_SOURCE = 'monitor';

interface Silence {
  id: string;
  cluster: string;
  source: string;
  since: string;
  raisedAt: string;
}

export function describeSilence({ id, cluster, source, since, raisedAt }: Silence): Finding {
  return {
    id,
    rule: 'source-silent',
    severity: 'warning',
    cluster,
    summary: `${source} has stopped sending heartbeats, so the timeouts that rely on it are held`,
    cause: runbookOf('source-silent').usualCause,
    causedBy: null,
    incident: id,
    culprit: { kind: 'Source', name: source },
    status: 'open',
    resolution: null,
    certainty: 'confirmed',
    since,
    raisedAt,
    resolvedAt: null,
    lastedSeconds: null,
    labels: { cluster, rule: 'source-silent', source, severity: 'warning' },
    volume: { name: null, aliases: [] },
    otherVolumes: [],
    driver: null,
    claim: null,
    workload: null,
    pods: [],
    nodes: [],
    heldBy: null,
    nextSteps: runbookOf('source-silent').steps({}),
    evidence: [{ source, line: null, at: since, text: 'Last reported' }],
  };
}

/** A cluster whose facts the monitor cannot take is no better known than one that sends none. */
export function describeFailure(id: string, cluster: string, since: string): Finding {
  const steps = [
    'Search the log of volstate serve for "the monitor failed", and report the error that it gives.',
    "Restart the cluster's collector, or volstate serve --kube, so that everything is listed again.",
  ];
  return {
    ...describeSilence({ id, cluster, source: MONITOR_SOURCE, since, raisedAt: since }),
    summary: "volstate keeps failing on this cluster's facts, so findings may be missing or stale",
    cause: 'A bug in volstate makes its monitor throw. The facts that it fails on are set aside.',
    nextSteps: steps.map((text) => advice(text)),
    evidence: [],
  };
}
