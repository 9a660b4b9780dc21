// The parts that several rules have in common.
import type { ObjectFact } from '../../schemas/fact.js';
import type { NextStep, Resolution, Severity } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { attachFailure, isHeldElsewhere, isLost, isWanted, refusal } from '../attachment-state.js';
import { exists } from '../evidence.js';
import type {
  AttachmentView,
  Failure,
  KnownAttachment,
  KnownMount,
  KnownPod,
  MountView,
} from '../knowledge.js';
import { podVolumes } from '../mount-state.js';
import { isFinished, isGone, isTerminating, needsVolume } from '../pod-state.js';
import { volumeStage } from '../volume-guards.js';
import type { Needs, Parties, Quoting, Subject } from './rule.js';
import { findPod, kubeletLog } from './steps.js';

export const CLAIM_NEEDS: Needs = {
  anyOf: [['PersistentVolumeClaim'], ['event'], ['controllerLog']],
  text: 'PersistentVolumeClaims or Events',
};

export const ATTACH_NEEDS: Needs = {
  anyOf: [['VolumeAttachment'], ['Node'], ['event'], ['controllerLog']],
  text: 'Events, VolumeAttachments or Nodes',
};

export const MOUNT_NEEDS: Needs = {
  anyOf: [['event'], ['kubeletLog']],
  text: 'Events or the kubelet log',
};

export const PLAIN_QUOTING: Quoting = { intro: 'The error is', isOrdinary: false, hints: () => [] };

export function podLabel({
  namespace,
  name,
  uid,
}: Pick<KnownPod, 'namespace' | 'name' | 'uid'>): string | undefined {
  if (name === undefined) return uid;
  return namespace === undefined ? name : `${namespace}/${name}`;
}

/** A volume that many pods share would bury the finding. */
const MAX_NAMES = 20;

export const distinct = (names: (string | undefined)[]): string[] =>
  [...new Set(names)]
    .filter((name) => name !== undefined)
    .sort()
    .slice(0, MAX_NAMES);

export const podLabels = (mounts: MountView[]): string[] =>
  distinct(mounts.map(({ pod }) => podLabel(pod)));

/** The id of the first finding under `rule` that one of these chart instances holds. */
export function openFinding(
  instances: { known: KnownAttachment | KnownMount }[],
  rule: VolumeRule,
): string | undefined {
  type Holding = { findings?: Partial<Record<VolumeRule, string>> };
  return instances.map(({ known }) => (known as Holding).findings?.[rule]).find(Boolean);
}

/** The same, for attachments and the mounts that go through them. */
export const openFindingOn = (
  attachments: AttachmentView[],
  rule: VolumeRule,
): string | undefined =>
  openFinding(
    attachments.flatMap((each) => [each, ...each.mounts]),
    rule,
  );

export const volumeObjects = ({ volume }: Subject): { objects: ObjectFact[] } => ({
  objects: [...volume.claims, ...volume.persistentVolumes],
});

export const attachError = ({ volume, here }: Subject): Failure | undefined =>
  here && (refusal({ volume, here }) ?? attachFailure({ volume, here }));

export function mountError({ mount }: Subject): Failure | undefined {
  const operations = mount?.mount.known.trails;
  return operations?.mount?.failure ?? operations?.wait?.failure;
}

export const LEAK_SEVERITY = 'warning while another pod waits for the volume, else info';

export function leakSeverity({ volume, mount }: Subject): Severity {
  const blocks = volume.mounts.some(
    (each) => needsVolume(each) && each.pod.sandboxedAt === undefined && each !== mount?.mount,
  );
  return blocks ? 'warning' : 'info';
}

export function claimResolution({ volume: { claims, claimAbsent } }: Subject): Resolution {
  const claimStays = claims.some((claim) => exists(claim) && claim.deletingAt === undefined);
  return claimAbsent || (claims.length > 0 && !claimStays) ? 'gone' : 'recovered';
}

export function attachResolution({ volume, here }: Subject): Resolution {
  if (!here) return 'gone';
  if (isLost(volume) || isHeldElsewhere({ volume, here })) return 'merged';
  const podsWent = here.mounts.length > 0 || here.known.object?.deletingAt;
  return podsWent && !isWanted({ volume, here }) ? 'gone' : 'recovered';
}

export const nodeResolution = ({ here }: Subject): Resolution =>
  here?.node?.deleted ? 'gone' : 'recovered';

export function podResolution({ mount: facts }: Subject): Resolution {
  if (!facts) return 'gone';
  const { mount } = facts;
  if (isGone(mount) || isTerminating(mount.pod) || isFinished(mount.pod)) return 'gone';
  const claimHasOwnRule = podVolumes(facts).some(
    ({ volume }) => isLost(volume) || volumeStage(volume) === 'provisioning',
  );
  return claimHasOwnRule ? 'merged' : 'recovered';
}

/** Only kubelet's log tells of a failed unmount, and it may know the pod by its UID alone. */
export function fetchUnmount({ mount }: Subject, { failure, nodes }: Parties): NextStep[] {
  const { uid, name } = mount?.mount.pod ?? {};
  return [
    ...(uid !== undefined && name === undefined ? [findPod(uid)] : []),
    ...(failure ? [] : [kubeletLog(nodes[0], 'a failed unmount shows nowhere else')]),
  ];
}
