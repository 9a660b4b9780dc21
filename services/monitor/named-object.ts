// The volumes and findings of an object that a user has named.
import { podLabel } from '../../machines/rules/common.js';
import type { Finding } from '../../schemas/finding.js';
import type { Cache } from './cache/cache.js';
import { keyedAs, persistentVolumeKey } from './cache/names.js';
import type { PodRecord, VolumeRecord } from './cache/records.js';

export interface VolumeStates {
  name: string | null;
  /** `namespace/name`. */
  claim: string | null;
  states: readonly string[];
  attachments: { node: string; states: readonly string[] }[];
  mounts: { pod: string; states: readonly string[] }[];
}

function describeVolume({ meta }: Cache, volume: VolumeRecord): VolumeStates {
  const [mount] = volume.mounts;
  // Without either kind, an attachment's chart rests in `detached` whatever the truth.
  const showsAttachments = meta.seen.includes('Node') || meta.seen.includes('VolumeAttachment');
  return {
    name:
      keyedAs('pv', volume.names)[0] ??
      (mount?.claim === undefined ? mount?.podVolume : undefined) ??
      volume.uniqueName ??
      null,
    claim: keyedAs('claim', volume.names)[0] ?? null,
    states: volume.state.leaves,
    attachments: (showsAttachments ? volume.attachments : []).map((each) => ({
      node: each.nodeKey,
      states: each.state.leaves,
    })),
    mounts: volume.mounts.flatMap(({ pod, state }) =>
      pod.object ? [{ pod: podLabel(pod) ?? '', states: state.leaves }] : [],
    ),
  };
}

export interface ObjectName {
  kind: 'pod' | 'pvc' | 'pv' | 'node' | 'deployment' | 'statefulset' | 'namespace';
  name: string;
  /** Any namespace if missing. The kinds that have none pay it no heed. */
  namespace?: string;
}

const WORKLOAD_KINDS = { deployment: 'Deployment', statefulset: 'StatefulSet' };

const isIn = ({ namespace }: ObjectName, other: string | undefined): boolean =>
  namespace === undefined || namespace === other;

const volumesOfPods = (pods: PodRecord[]): VolumeRecord[] =>
  pods.flatMap(({ mounts }) => mounts.map(({ volume }) => volume));

/** Undefined if there is no such object. A workload is known by its pods, and any namespace may exist. */
function recordsOf({ tables, index }: Cache, object: ObjectName): VolumeRecord[] | undefined {
  const { kind, name } = object;
  const pods = [...tables.pods.values()].filter((pod) => pod.object);
  const ifAny = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);
  switch (kind) {
    case 'namespace':
      return index.volumesInNamespace.get(name);
    case 'pv': {
      const volume = index.volumeByName.get(persistentVolumeKey(name));
      return volume && [volume];
    }
    case 'pvc':
      return ifAny(
        [...tables.volumes.values()].filter(({ claims }) =>
          claims.some((claim) => claim.name === name && isIn(object, claim.namespace)),
        ),
      );
    case 'node': {
      const own = pods.filter(({ node }) => node === name);
      const attached = index.attachmentsOnNode.get(name).map(({ volume }) => volume);
      const isKnown = tables.nodes.get(name) || own.length + attached.length > 0;
      return isKnown ? [...volumesOfPods(own), ...attached] : undefined;
    }
    default: {
      const isIt = (pod: PodRecord): boolean =>
        kind === 'pod'
          ? pod.name === name
          : pod.object?.workload === `${WORKLOAD_KINDS[kind]}/${name}`;
      const own = ifAny(pods.filter((pod) => isIt(pod) && isIn(object, pod.namespace)));
      return own && volumesOfPods(own);
    }
  }
}

/** The volumes of the objects with this name; undefined if there is none. */
export function volumesOf(cache: Cache, object: ObjectName): VolumeStates[] | undefined {
  const records = recordsOf(cache, object);
  return records && [...new Set(records)].map((volume) => describeVolume(cache, volume));
}

/** Whether the finding names the object itself, and not only one of its claims. */
export function namesObject(finding: Finding, object: ObjectName): boolean {
  const { kind, name } = object;
  const { pods, nodes, heldBy, volume, workload, labels } = finding;
  switch (kind) {
    case 'namespace':
      return labels.namespace === name;
    case 'pv':
      return [volume.name, ...volume.aliases, ...finding.otherVolumes].includes(name);
    case 'pvc':
      return false;
    case 'node':
      return nodes.includes(name) || heldBy?.node === name;
    case 'pod':
      return pods.some((pod) => pod.endsWith(`/${name}`) && isIn(object, pod.split('/')[0]));
    default:
      return workload === `${WORKLOAD_KINDS[kind]}/${name}` && isIn(object, labels.namespace);
  }
}
