// Puts an incident into words. The verdict is the charts'; nothing here changes it.
import { needsVolume } from '../../machines/pod-state.js';
import type { Finding, Severity } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { type Advice, advise, isOrphaned } from './advice.js';
import { evidenceOf } from './evidence.js';
import type { Incident } from './incident.js';
import { type Parties, partiesOf } from './parties.js';

export type Description = Omit<
  Finding,
  | 'id'
  | 'rule'
  | 'cluster'
  | 'status'
  | 'resolution'
  | 'certainty'
  | 'since'
  | 'raisedAt'
  | 'resolvedAt'
  | 'labels'
  | 'lastedSeconds'
> &
  Pick<Advice, 'isOrdinary'>;

interface Words {
  volume: string;
  /** The volume itself, where naming its claim in its place would mislead. */
  disk: string;
  claim: string;
  pod: string;
  node: string;
  onNode: string;
  holder: string;
  nodes: string;
}

const SUMMARIES: Record<VolumeRule, (words: Words) => string> = {
  'provision-stalled': (w) => `${w.claim} stays Pending`,
  'schedule-blocked': (w) => `${w.pod} cannot be scheduled because of ${w.claim}`,
  'attached-elsewhere': (w) =>
    `${w.pod}${w.onNode} waits for ${w.volume}, which ${w.holder} still holds`,
  'attach-stalled': (w) => `${w.volume} does not attach to ${w.node}`,
  'mount-stalled': (w) => `${w.pod}${w.onNode} cannot mount ${w.volume}`,
  'unmount-stalled': (w) => `${w.volume} does not unmount from ${w.node}`,
  'detach-stalled': (w) => `${w.volume} does not detach from ${w.node}`,
  'teardown-stalled': (w) => `${w.pod}${w.onNode} is not cleaned up, and keeps ${w.volume}`,
  'resize-stalled': (w) => `${w.claim} does not grow to its requested size`,
  'delete-stalled': (w) => `${w.volume} should be deleted but is not`,
  'double-attach': (w) => `${w.volume} is for one node but is attached to ${w.nodes}`,
  'detach-while-in-use': (w) =>
    `${w.volume} was detached from ${w.node} while possibly still mounted`,
  'mount-without-attach': (w) =>
    `${w.node} cannot find ${w.volume}, though it is recorded as attached`,
  'volume-lost': (w) => `${w.disk} is gone but is still referred to`,
  'phantom-mount-failure': (w) =>
    `${w.pod} is running and nothing is blocked, though it keeps reporting that ${w.volume} fails to mount`,
};

function summaryOf(
  { rule, names: [name], claim }: Incident,
  { pods, nodes, heldBy }: Parties,
): string {
  const volume = name ? `volume ${name}` : claim ? `claim ${claim}` : 'a volume';
  const others = pods.length > 1 ? ` (and ${pods.length - 1} more)` : '';
  const holderPod = heldBy?.pods[0] && `pod ${heldBy.pods[0]}`;
  const summary = SUMMARIES[rule]({
    volume,
    disk: !name && claim ? `the volume of ${volume}` : volume,
    claim: claim ? `claim ${claim}` : name || rule !== 'provision-stalled' ? volume : 'a claim',
    pod: pods[0] ? `pod ${pods[0]}${others}` : 'a pod',
    node: nodes[0] ? `node ${nodes[0]}` : 'its node',
    onNode: nodes[0] ? ` on ${nodes[0]}` : '',
    holder: heldBy?.node ?? heldBy?.instance ?? holderPod ?? 'another node',
    nodes: nodes.join(' and '),
  });
  return summary.charAt(0).toUpperCase() + summary.slice(1);
}

/** Critical: data is at risk. Warning: a workload is blocked. Info: a leak, or nothing at all. */
function severityOf(incident: Incident): Severity {
  const { rule, volume, here, mount } = incident;
  switch (rule) {
    case 'double-attach':
    case 'volume-lost':
      return 'critical';
    case 'detach-while-in-use':
      return here?.node?.outOfService || here?.known.forced?.problem === 'outOfService'
        ? 'info'
        : 'critical';
    case 'detach-stalled':
    case 'unmount-stalled': {
      const blocks = volume.mounts.some(
        (each) => needsVolume(each) && each.pod.sandboxedAt === undefined && each !== mount?.mount,
      );
      return blocks ? 'warning' : 'info';
    }
    case 'teardown-stalled':
      return isOrphaned(incident) ? 'info' : 'warning';
    case 'delete-stalled':
    case 'phantom-mount-failure':
      return 'info';
    default:
      return 'warning';
  }
}

export function describe(incident: Incident): Description {
  const parties = partiesOf(incident);
  const { cause, nextSteps, isOrdinary } = advise(incident, parties);
  const [name = null, ...aliases] = incident.names;
  return {
    severity: severityOf(incident),
    summary: summaryOf(incident, parties),
    cause,
    causedBy: incident.causedBy ?? null,
    volume: { name, aliases },
    otherVolumes: incident.otherVolumes,
    driver: incident.driver ?? null,
    claim: incident.claim ?? null,
    workload: parties.mounts.find(({ pod }) => pod.object?.workload)?.pod.object?.workload ?? null,
    pods: parties.pods,
    nodes: parties.nodes,
    heldBy: parties.heldBy,
    nextSteps,
    evidence: evidenceOf(incident, parties),
    isOrdinary,
  };
}
