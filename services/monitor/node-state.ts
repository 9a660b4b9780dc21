// One node with its pods and volumes, as a preflight reads them. It goes by the objects and not by
// mounts, so that a cache which was restored for this node alone will do.
import { exists } from '../../machines/evidence.js';
import { needsVolume } from '../../machines/pod-state.js';
import { accessTo } from '../../schemas/config.js';
import type { PodFact, PodVolume } from '../../schemas/fact.js';
import { MIGRATED_TO } from '../../schemas/kinds/volume-source.js';
import type { NodeState, NodeVolume, VolumeKey } from '../diagnosis/preflight/node-state.js';
import type { Cache } from './cache/cache.js';
import { claimKey, driverIn, nameOf, uniqueKey } from './cache/names.js';
import type { VolumeRecord } from './cache/records.js';
import { clusterObjectsOf } from './cluster-objects.js';
import { claimOf, namesOf } from './subjects.js';

/** A volume's record, or the key of its name where the cache has none. */
type Known = VolumeRecord | string;

const keyOf = (volume: Known): VolumeKey => (typeof volume === 'string' ? volume : volume.id);

/** The volumes that are attached to the node or on their way there, each with its driver. */
function attachedVolumes({ tables, index }: Cache, node: string): Map<Known, string | undefined> {
  const { volumesAttached = [], volumesInUse = [] } = tables.nodes.get(node) ?? {};
  const attached = new Map<Known, string | undefined>();
  for (const { volume, object, mounts } of index.attachmentsOnNode.get(node)) {
    const isWanted = mounts.some((mount) => mount.pod.object && needsVolume(mount));
    if (!volume.perPod && (exists(object) || isWanted)) attached.set(volume, volume.driver);
  }
  for (const uniqueName of [...volumesAttached, ...volumesInUse]) {
    const key = uniqueKey(uniqueName);
    if (key !== undefined) attached.set(index.volumeByName.get(key) ?? key, driverIn(uniqueName));
  }
  return attached;
}

function describe(known: Known, registered: string[]): NodeVolume {
  const base = { key: keyOf(known), isEphemeral: false, pods: [] };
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

const keyInPod = ({ namespace }: PodFact, { claim, uniqueName }: PodVolume): string | undefined =>
  claim === undefined ? uniqueKey(uniqueName) : claimKey({ namespace, name: claim });

/** Undefined if the cache knows of no such node. */
export function nodeStateOf(cache: Cache, name: string): NodeState | undefined {
  const { tables, index, cluster, config } = cache;
  const node = tables.nodes.get(name);
  const pods = [...tables.pods.values()].flatMap(({ object }) =>
    exists(object) && object.node === name ? object : [],
  );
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
      const key = keyInPod(pod, podVolume);
      if (key === undefined) continue;
      const volume = volumeFor(index.volumeByName.get(key) ?? key);
      if (!volume.pods.includes(pod)) volume.pods.push(pod);
      volume.isEphemeral ||= podVolume.ephemeral === true;
    }
  }
  for (const known of attachedVolumes(cache, name).keys()) volumeFor(known);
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
        [...attachedVolumes(cache, other)].flatMap(([known, driver = '']) =>
          (MIGRATED_TO.get(driver) ?? driver) === csiDriver ? keyOf(known) : [],
        ),
      ),
  };
}
