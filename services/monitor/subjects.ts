// Gathers what is known about a verdict, by name, for diagnosis to explain.
import { exists } from '../../machines/evidence.js';
import type { AttachmentView, MountFacts, VolumeFacts } from '../../machines/knowledge.js';
import { suspicion } from '../../machines/mount-state.js';
import { podLabel } from '../../machines/rules/common.js';
import { RULES } from '../../machines/rules/index.js';
import type { Verdict } from '../../machines/rules/rule.js';
import { accessTo } from '../../schemas/config.js';
import type { ClaimFact } from '../../schemas/fact.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { keyedAs } from './names.js';
import type { Instance, MountRecord, VolumeRecord } from './records.js';
import type { ClusterState } from './state.js';
import { driverOf } from './views.js';

/** A chart instance, with the facts that it was stepped on. */
export interface Subject {
  record: VolumeRecord;
  instance: Instance;
  volume: VolumeFacts;
  here?: AttachmentView;
  mount?: MountFacts;
}

/** The volume's names, the most familiar first. */
export function namesOf({ record, mount }: Pick<Subject, 'record' | 'mount'>): string[] {
  const { names, uniqueName, persistentVolumes } = record;
  const mounts = mount ? [mount.mount.known as MountRecord] : record.mounts;
  const inPod = mounts.flatMap(({ specName, podVolume }) => [specName, podVolume]);
  const all = [
    persistentVolumes.find(exists)?.name,
    ...keyedAs('pv', names).sort(),
    ...(mount || record.mounts.length === 1 ? inPod.slice(0, 1) : []),
    ...keyedAs('disk', names).sort(),
    uniqueName,
    ...keyedAs('unique', names).sort(),
    ...(names.length === 0 ? inPod : []),
    ...keyedAs('va', names).sort(),
  ];
  return [...new Set(all)].filter((name) => name !== undefined);
}

/** Of the instances that share a finding, the one whose volume the facts point at most. */
export function mostRelevant(subjects: Subject[]): Subject | undefined {
  if (subjects.length < 2) return subjects[0];
  const weight = ({ here, mount, volume }: Subject): number => {
    if (here || !mount) return 100;
    const { trails } = mount.mount.known;
    const failsTearDown = trails.unmount?.failure ? 20 : 0;
    const isBlocked = volume.claims.every(
      (claim) =>
        claim.deleted ||
        claim.phase !== 'Bound' ||
        claim.deletingAt ||
        claim.accessModes?.includes('ReadWriteOncePod'),
    );
    return failsTearDown + suspicion(mount, mount) * 2 + Number(isBlocked && !volume.perPod);
  };
  const name = (subject: Subject): string => namesOf(subject)[0] ?? '~';
  return subjects.toSorted(
    (a, b) => weight(b) - weight(a) || Number(name(a) > name(b)) - Number(name(a) < name(b)),
  )[0];
}

export function claimOf(
  { record, mount }: Pick<Subject, 'record' | 'mount'>,
  preferredPhase: ClaimFact['phase'] | null = null,
): string | undefined {
  const wanted = (mount?.mount.known as MountRecord | undefined)?.claim;
  const claim =
    record.claims.find(({ name }) => name === wanted) ??
    record.claims.find(({ phase, deleted }) => !deleted && phase === preferredPhase) ??
    record.claims.find(exists) ??
    record.claims[0] ??
    record.persistentVolumes.find((pv) => pv.claim?.name)?.claim;
  if (claim) return [claim.namespace ?? record.namespace, claim.name].filter(Boolean).join('/');
  return keyedAs('claim', record.names)[0]?.replace(/^\//, '');
}

export function verdictOf(
  state: ClusterState,
  rule: VolumeRule,
  subject: Subject,
  all: Subject[],
): Verdict {
  const { record, volume, here, mount } = subject;
  const names = namesOf(subject);
  const claim = claimOf(subject, RULES[rule].claimPhase);
  const driver = driverOf(record) ?? volume.storageClass?.provisioner;
  const labels = {
    cluster: state.cluster,
    rule,
    volume: names[0] ?? claim,
    namespace: mount?.mount.pod.namespace ?? record.namespace,
    node: here?.nodeName ?? mount?.mount.pod.node,
    pod: mount && podLabel(mount.mount.pod),
  };
  return {
    rule,
    volume,
    here: here ?? mount?.mount.attachment,
    mount,
    names,
    claim,
    driver,
    namespace: labels.namespace,
    notes: record.notes ?? [],
    otherVolumes: all
      .filter((other) => other.record !== record)
      .flatMap((other) => namesOf(other).slice(0, 1))
      .sort(),
    causedBy: RULES[rule].causedBy?.(subject),
    labels: Object.fromEntries(
      Object.entries(labels).filter((label): label is [string, string] => !!label[1]),
    ),
    access: accessTo(state.config, state.cluster),
    nodeOf: (id) => state.nodeCalled(id),
  };
}
