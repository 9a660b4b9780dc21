// Names a chart instance and what it is about, for diagnosis to explain and for people to find.
import { exists } from '../../machines/evidence.js';
import { suspicion } from '../../machines/mount-state.js';
import { podLabel } from '../../machines/rules/common.js';
import { RULES } from '../../machines/rules/index.js';
import type { Subject, Verdict } from '../../machines/rules/rule.js';
import { accessTo } from '../../schemas/config.js';
import type { ClaimFact } from '../../schemas/fact.js';
import type { VolumeRule } from '../../schemas/rules.js';
import type { Cache } from './cache/cache.js';
import { keyedAs } from './cache/names.js';
import type { Instance, VolumeRecord } from './cache/records.js';

export function subjectOf(instance: Instance): Subject {
  const { volume } = instance;
  if (instance.chart === 'mount')
    return { volume, attachment: instance.attachment, mount: instance };
  return instance.chart === 'attachment' ? { volume, attachment: instance } : { volume };
}

export const instancesOf = (volume: VolumeRecord): Instance[] => [
  volume,
  ...volume.attachments,
  ...volume.mounts,
];

/** The same for as long as the instance lasts, and unique in its volume. It starts with the chart's name. */
export function keyOf(instance: Instance): string {
  if (instance.chart === 'mount') return `mount:${instance.pod.id}`;
  return instance.chart === 'attachment' ? `attachment:${instance.nodeKey}` : 'volume';
}

export function placeOf(instance: Instance): { node?: string; pod?: string } {
  const { attachment, mount } = subjectOf(instance);
  return { node: mount?.pod.node ?? attachment?.nodeName, pod: mount && podLabel(mount.pod) };
}

/** The volume's names, the most familiar first. */
export function namesOf(instance: Instance): string[] {
  const { names, uniqueName, persistentVolumes, perPod, mounts: all } = instance.volume;
  const mounts = instance.chart === 'mount' ? [instance] : all;
  const known = [
    persistentVolumes.find(exists)?.name,
    ...keyedAs('pv', names).sort(),
    mounts.length === 1 ? mounts[0]?.specName : undefined,
    ...keyedAs('disk', names).sort(),
    uniqueName,
    ...keyedAs('unique', names).sort(),
    ...(perPod ? mounts.flatMap(({ specName, podVolume }) => [specName, podVolume]) : []),
    ...keyedAs('va', names).sort(),
  ];
  return [...new Set(known)].filter((name) => name !== undefined);
}

/** Of the instances that share a finding, the one whose volume the facts point at most. */
export function mostRelevant(instances: Instance[]): Instance | undefined {
  if (instances.length < 2) return instances[0];
  const weight = (instance: Instance): number => {
    if (instance.chart !== 'mount') return 100;
    const { claims, perPod } = instance.volume;
    const failsTearDown = instance.operations.unmount?.failure ? 20 : 0;
    const isBlocked = claims.every(
      (claim) =>
        claim.deleted ||
        claim.phase !== 'Bound' ||
        claim.deletingAt ||
        claim.accessModes?.includes('ReadWriteOncePod'),
    );
    return failsTearDown + suspicion(instance) * 2 + Number(isBlocked && !perPod);
  };
  const name = (instance: Instance): string => namesOf(instance)[0] ?? '~';
  return instances.toSorted(
    (a, b) =>
      weight(b) - weight(a) ||
      Number(name(a) > name(b)) - Number(name(a) < name(b)) ||
      a.volume.id - b.volume.id ||
      a.id - b.id,
  )[0];
}

export function claimOf(
  instance: Instance,
  preferredPhase: ClaimFact['phase'] | null = null,
): string | undefined {
  const { claims, persistentVolumes, namespace, names } = instance.volume;
  const wanted = subjectOf(instance).mount?.claim;
  const claim =
    claims.find(({ name }) => name === wanted) ??
    claims.find(({ phase, deleted }) => !deleted && phase === preferredPhase) ??
    claims.find(exists) ??
    claims[0] ??
    persistentVolumes.find((pv) => pv.claim?.name)?.claim;
  if (claim) return [claim.namespace ?? namespace, claim.name].filter(Boolean).join('/');
  return keyedAs('claim', names)[0]?.replace(/^\//, '');
}

export function verdictOf(
  cache: Cache,
  rule: VolumeRule,
  instance: Instance,
  all: Instance[],
): Verdict {
  const { volume } = instance;
  const subject = subjectOf(instance);
  const { attachment, mount } = subject;
  const names = namesOf(instance);
  const claim = claimOf(instance, RULES[rule].claimPhase);
  const labels = {
    cluster: cache.cluster,
    rule,
    volume: names[0] ?? claim,
    namespace: mount?.pod.namespace ?? volume.namespace,
    node: mount ? mount.pod.node : attachment?.nodeName,
    pod: mount && podLabel(mount.pod),
  };
  return {
    rule,
    volume,
    attachment,
    mount,
    names,
    claim,
    driver: volume.driver ?? volume.storageClass?.provisioner,
    namespace: labels.namespace,
    notes: volume.notes ?? [],
    otherVolumes: all
      .filter((other) => other.volume !== volume)
      .flatMap((other) => namesOf(other).slice(0, 1))
      .sort(),
    causedBy: RULES[rule].causedBy?.(subject),
    labels: Object.fromEntries(
      Object.entries(labels).filter((label): label is [string, string] => !!label[1]),
    ),
    access: accessTo(cache.config, cache.cluster),
    nodeOf: (id) => cache.tables.nodes.get(id) ?? cache.index.nodeWithInstance(id),
  };
}
