// One node with its pods and volumes, as a preflight reads them. It goes by the objects and not by
// mounts, so that a cache which was restored for this node alone will do.
import { exists } from '../../machines/evidence.js';
import { accessTo } from '../../schemas/config.js';
import type { PodFact, PodVolume } from '../../schemas/fact.js';
import { MIGRATED_TO } from '../../schemas/kinds/volume-source.js';
import {
  hasFinished,
  type NodeState,
  type NodeVolume,
  type VolumeKey,
} from '../diagnosis/preflight/node-state.js';
import type { Cache } from './cache/cache.js';
import { claimKey, driverIn, nameOf, uniqueKey } from './cache/names.js';
import type { VolumeRecord } from './cache/records.js';
import { SetIndex } from './cache/table.js';
import { clusterObjectsOf } from './cluster-objects.js';
import { claimOf, namesOf } from './subjects.js';

/** A volume's record, or the key of its name where the cache has none. */
type Known = VolumeRecord | string;

const keyOf = (volume: Known): VolumeKey => (typeof volume === 'string' ? volume : volume.id);

function volumeIn(
  { index }: Cache,
  { namespace }: PodFact,
  { claim, uniqueName }: PodVolume,
): Known | undefined {
  const key = claim === undefined ? uniqueKey(uniqueName) : claimKey({ namespace, name: claim });
  return key === undefined ? undefined : (index.volumeByName.get(key) ?? key);
}

/** The volumes that take up the node's slots, each with its driver. As for the scheduler, a pod is enough. */
function attachedVolumes(
  cache: Cache,
  node: string,
  pods: PodFact[],
): Map<Known, string | undefined> {
  const { tables, index } = cache;
  const { volumesAttached = [], volumesInUse = [] } = tables.nodes.get(node) ?? {};
  const attached = new Map<Known, string | undefined>();
  for (const pod of pods.filter((each) => !hasFinished(each))) {
    for (const known of pod.volumes.map((podVolume) => volumeIn(cache, pod, podVolume)))
      if (typeof known === 'object') attached.set(known, known.driver);
  }
  for (const { volume, object } of index.attachmentsOnNode.get(node))
    if (exists(object)) attached.set(volume, volume.driver);
  for (const uniqueName of [...volumesAttached, ...volumesInUse]) {
    const key = uniqueKey(uniqueName);
    if (key !== undefined) attached.set(index.volumeByName.get(key) ?? key, driverIn(uniqueName));
  }
  return attached;
}

function describe(known: Known, registered: string[]): NodeVolume {
  const base = { key: keyOf(known), isEphemeral: false, pods: [], podsElsewhere: [] };
  if (typeof known === 'string') {
    const isClaim = known.startsWith('claim:');
    return {
      ...base,
      ...(isClaim ? { names: [], claimLabel: nameOf(known) } : { names: [nameOf(known)] }),
    };
  }
  const { driver, attachRequired } = known;
  const claim = known.claims.find(exists);
  const volumes = known.persistentVolumes.filter(exists);
  const migrated = MIGRATED_TO.get(driver ?? '');
  const isCsi = driver !== undefined && !/\/|^flexvolume-/.test(driver);
  return {
    ...base,
    names: namesOf(known),
    claimLabel: claimOf(known),
    claim,
    persistentVolume: volumes.find(({ name }) => name === claim?.volumeName) ?? volumes[0],
    driver,
    csiDriver: isCsi ? driver : registered.find((name) => name === migrated),
    attachRequired,
  };
}

/** Undefined if the cache knows of no such node. */
export function nodeStateOf(cache: Cache, name: string): NodeState | undefined {
  const { tables, cluster, config } = cache;
  const node = tables.nodes.get(name);
  const scheduled = [...tables.pods.values()].flatMap(({ object }) =>
    exists(object) && object.node !== undefined ? object : [],
  );
  const podsByNode = new SetIndex<PodFact>();
  for (const pod of scheduled) podsByNode.add(pod.node, pod);
  const pods = podsByNode.get(name);
  const objects = clusterObjectsOf(cache);
  const registered = objects.driversOn(name) ?? [];
  const volumes = new Map<Known, NodeVolume>();
  const volumeFor = (known: Known): NodeVolume => {
    const volume = volumes.get(known) ?? describe(known, registered);
    volumes.set(known, volume);
    return volume;
  };
  for (const pod of pods) {
    for (const podVolume of pod.volumes) {
      const known = volumeIn(cache, pod, podVolume);
      if (known === undefined) continue;
      const volume = volumeFor(known);
      if (!volume.pods.includes(pod)) volume.pods.push(pod);
      volume.isEphemeral ||= podVolume.ephemeral === true;
    }
  }
  for (const volume of volumes.values()) {
    const { claim } = volume;
    if (claim?.deletingAt === undefined) continue;
    volume.podsElsewhere = scheduled.filter(
      (pod) =>
        pod.node !== name &&
        pod.namespace === claim.namespace &&
        pod.volumes.some((each) => each.claim === claim.name),
    );
  }
  for (const known of attachedVolumes(cache, name, pods).keys()) volumeFor(known);
  if (!exists(node) && pods.length + volumes.size === 0) return undefined;
  return {
    cluster,
    name,
    node: exists(node) ? node : undefined,
    pods,
    volumes: [...volumes.values()],
    objects,
    access: accessTo(config, cluster),
    listedNamespaces: [...tables.namespaces.values()].flatMap((each) =>
      each.snapshots?.Pod === undefined ? [] : each.name,
    ),
    attachedTo: (other, csiDriver) =>
      new Set(
        [...attachedVolumes(cache, other, podsByNode.get(other))].flatMap(([known, driver = '']) =>
          (MIGRATED_TO.get(driver) ?? driver) === csiDriver ? keyOf(known) : [],
        ),
      ),
  };
}
