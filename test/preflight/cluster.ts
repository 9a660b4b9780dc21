// Small clusters, written as the objects that kubectl would print.
import { configSchema } from '../../schemas/config.js';
import { objectKindSchema } from '../../schemas/fact.js';
import { kubernetesObjectSchema } from '../../schemas/kinds/index.js';
import { factsOfList } from '../../services/collector/list-once.js';
import { healthOf, preflightOf } from '../../services/diagnosis/preflight/preflight.js';
import { blindSpotsOf, Fleet, nodeStateOf } from '../../services/monitor/index.js';
import { newest } from '../monitor/support.js';

export const DRIVER = 'disk.csi.example.com';
export const ZONE = 'topology.kubernetes.io/zone';
export const LONG_AGO = '2026-01-01T00:00:00Z';
const NOW = Date.parse('2026-01-02T00:00:00Z');

const metadataOf = (name, more = {}) => ({ name, uid: name, creationTimestamp: LONG_AGO, ...more });

/** A Node and its CSINode. */
export function node(name, options = {}) {
  const { zone = 'east', ready = true, drivers = [DRIVER], slots, spec, labels } = options;
  return [
    {
      kind: 'Node',
      metadata: metadataOf(name, {
        labels: { [ZONE]: zone, 'kubernetes.io/hostname': name, ...labels },
      }),
      spec,
      status: { conditions: [{ type: 'Ready', status: ready ? 'True' : 'Unknown' }] },
    },
    {
      kind: 'CSINode',
      metadata: metadataOf(name),
      spec: { drivers: drivers.map((name) => ({ name, allocatable: { count: slots } })) },
    },
  ];
}

export const affinity = (key, ...values) => ({
  nodeAffinity: {
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }] },
  },
});

/** A claim in `shop`, and its PV. */
export function volume(name, { isTerminating, labels, ...spec } = {}) {
  const accessModes = spec.accessModes ?? ['ReadWriteOnce'];
  const claimRef = { namespace: 'shop', name, uid: `claim-${name}` };
  return [
    {
      kind: 'PersistentVolumeClaim',
      metadata: metadataOf(name, {
        ...claimRef,
        deletionTimestamp: isTerminating ? LONG_AGO : undefined,
      }),
      spec: { accessModes, volumeName: `pv-${name}` },
      status: { phase: 'Bound' },
    },
    {
      kind: 'PersistentVolume',
      metadata: metadataOf(`pv-${name}`, { labels }),
      spec: {
        accessModes,
        claimRef,
        persistentVolumeReclaimPolicy: 'Delete',
        csi: { driver: DRIVER, volumeHandle: name },
        ...spec,
      },
      status: { phase: 'Bound' },
    },
  ];
}

export function pod(name, nodeName, claims, options = {}) {
  const { owner = 'StatefulSet', phase = 'Running', ...spec } = options;
  const ownerReferences = [{ kind: owner, name, controller: true }];
  return {
    kind: 'Pod',
    metadata: metadataOf(name, { namespace: 'shop', ownerReferences }),
    spec: {
      nodeName,
      volumes: claims.map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
      ...spec,
    },
    status: { phase },
  };
}

/** One pod with one volume, both of this name. */
export const workload = (name, nodeName, spec = {}) => [
  volume(name, spec),
  pod(name, nodeName, [name]),
];

/** The facts of a list of the cluster that lacks the kinds in `unlisted`. */
export function listOf(objects, unlisted = []) {
  const parsed = objects.flat(9).map((each) => kubernetesObjectSchema.parse(each));
  const listings = objectKindSchema.options
    .filter((kind) => !unlisted.includes(kind))
    .map((kind) => ({ kind, objects: parsed.filter((each) => each.kind === kind) }));
  return factsOfList(listings, 'default', NOW);
}

/** The preflight of node `a`. `findings` picks, from those that the list raises, the ones that count. */
export function drain(objects, { unlisted, findings } = {}) {
  const fleet = new Fleet(configSchema.parse({}));
  const raised = newest(listOf(objects, unlisted).flatMap((fact) => fleet.apply(fact)));
  const [cache] = fleet.caches();
  // These pods run without VolumeAttachments, which is no concern of these tests.
  const open = findings?.(raised) ?? [];
  return preflightOf(
    nodeStateOf(cache, 'a'),
    healthOf('default', open, blindSpotsOf(cache).blindSpots),
  );
}

/** Each claim's outcome, followed by the reasons of its risks. */
export const outcomes = ({ volumes }) =>
  Object.fromEntries(
    volumes.map(({ claim, name, outcome, risks }) => [
      claim?.split('/')[1] ?? name,
      [outcome, ...risks.map(({ reason }) => reason)].join(' '),
    ]),
  );
