// Who is involved in an incident: the pods, the nodes, the holder, and the failure that was reported.
import {
  attachFailure,
  attachPods,
  holdsVolume,
  isSinglePod,
  missingVolumeFailure,
  otherHolders,
  podsAreKnown,
  refusal,
} from '../../machines/attachment-state.js';
import type { AttachmentView, Failure, MountView } from '../../machines/knowledge.js';
import { isGone, needsVolume } from '../../machines/pod-state.js';
import type { Finding } from '../../schemas/finding.js';
import { type Incident, podLabel } from './incident.js';

/** A volume that many pods share would bury the finding. */
const MAX_PODS = 20;

export interface Parties {
  /** The pods that are affected; where none is left, those that were last there. */
  mounts: MountView[];
  pods: string[];
  nodes: string[];
  /** The attachments that keep the volume. */
  holders: AttachmentView[];
  heldBy: Finding['heldBy'];
  failure?: Failure;
}

const distinct = (names: (string | undefined)[]): string[] =>
  [...new Set(names)]
    .filter((name) => name !== undefined)
    .sort()
    .slice(0, MAX_PODS);

function reportedFailure({ rule, volume, here, mount }: Incident): Failure | undefined {
  const own = mount?.mount.known.trails;
  const pod = mount?.mount.pod.trails;
  switch (rule) {
    case 'provision-stalled':
      return volume.trails.provision?.failure;
    case 'resize-stalled':
      return volume.trails.resize?.failure;
    case 'delete-stalled':
      return volume.trails.delete?.failure;
    case 'volume-lost':
      return missingVolumeFailure(volume) ?? volume.trails.bind?.failure;
    case 'schedule-blocked':
      return pod?.schedule?.failure;
    case 'attached-elsewhere':
    case 'attach-stalled':
      return here && (refusal({ volume, here }) ?? attachFailure({ volume, here }));
    case 'detach-stalled':
    case 'detach-while-in-use':
      return here?.known.trails.detach?.failure;
    case 'double-attach':
      return volume.attachments.find((each) => each.known.trails.detach?.failure)?.known.trails
        .detach?.failure;
    case 'unmount-stalled':
      return (
        own?.unmount?.failure ??
        here?.known.trails.unstage?.failure ??
        here?.mounts.find((each) => each.known.trails.unmount?.failure)?.known.trails.unmount
          ?.failure
      );
    case 'teardown-stalled':
      return own?.unmount?.failure ?? pod?.teardown?.failure;
    default:
      return own?.mount?.failure ?? own?.wait?.failure;
  }
}

export const failsToDetach = ({ known }: AttachmentView): boolean =>
  known.trails.detach?.failure !== undefined || known.object?.deletingAt !== undefined;

function holdersOf({ rule, volume, here }: Incident): AttachmentView[] {
  if (rule === 'double-attach') return volume.attachments.filter(holdsVolume);
  if (!here) return [];
  if (rule === 'attached-elsewhere') return otherHolders({ volume, here });
  return rule === 'detach-stalled' || rule === 'unmount-stalled' ? [here] : [];
}

function heldBy(
  incident: Incident,
  holders: AttachmentView[],
  failure?: Failure,
): Finding['heldBy'] {
  const { rule, volume, mount, namespace } = incident;
  const labels = (mounts: MountView[]): string[] =>
    distinct(mounts.map(({ pod }) => podLabel(pod)));
  if (rule === 'schedule-blocked') {
    const users = volume.mounts.filter(
      (each) => each !== mount?.mount && each.pod.node && needsVolume(each),
    );
    return isSinglePod(volume) && users[0]
      ? { node: users[0].pod.node ?? null, instance: null, pods: labels(users) }
      : null;
  }
  if (rule === 'double-attach') {
    const node = holders.find(failsToDetach)?.nodeName;
    return node === undefined ? null : { node, instance: null, pods: [] };
  }
  if (holders.length === 0 && rule !== 'attached-elsewhere') return null;
  const said = rule === 'attached-elsewhere' ? failure?.holder : undefined;
  const saidId = said?.node ?? said?.instance;
  const holder = holders.toSorted(
    (a, b) => Number((a.nodeName ?? '') > (b.nodeName ?? '')) - 0.5,
  )[0];
  const present = holder?.mounts.filter(
    (each) => !isGone(each) && (needsVolume(each) || each.pod.object?.deletingAt),
  );
  const saidPods = (said?.pods ?? []).map((pod) =>
    pod.includes('/') || !namespace ? pod : `${namespace}/${pod}`,
  );
  const saidMounts = volume.mounts.filter(({ pod }) => saidPods.includes(podLabel(pod) ?? ''));
  const node =
    holder?.nodeName ??
    (saidId && incident.nodeOf(saidId)?.name) ??
    said?.node ??
    saidMounts[0]?.pod.node;
  // A message names the pod that had the volume then, which may be long gone.
  const knowsPods = holder && (podsAreKnown(volume) || holder.mounts.some(({ pod }) => pod.object));
  const pods = knowsPods ? labels(present ?? []) : distinct(saidPods);
  if (!node && !said?.instance && pods.length === 0) return null;
  return { node: node ?? null, instance: said?.instance ?? null, pods };
}

export function partiesOf(incident: Incident): Parties {
  const { volume, here, mount } = incident;
  const around = mount ? [mount.mount] : here ? attachPods(here) : volume.mounts;
  const present = around.filter(needsVolume);
  const mounts = present.length > 0 ? present : around;
  const holders = holdersOf(incident);
  const failure = reportedFailure(incident);
  const own = here?.nodeName ?? mount?.mount.pod.node;
  const nodes = own
    ? [own]
    : distinct([...holders.map((each) => each.nodeName), ...present.map(({ pod }) => pod.node)]);
  const pods = distinct(mounts.map(({ pod }) => podLabel(pod)));
  return { mounts, pods, nodes, holders, heldBy: heldBy(incident, holders, failure), failure };
}
