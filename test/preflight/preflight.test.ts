import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { preflightSchema } from '../../schemas/preflight.js';
import { affinity, DRIVER, drain, node, outcomes, pod, volume, workload, ZONE } from './cluster.js';

const TWO_NODES = [node('a'), node('b')];
const gaps = ({ notChecked }) => notChecked.map(({ what }) => what).join('\n');

test('a volume with somewhere to go moves, and nothing is left unchecked', () => {
  const result = drain([
    TWO_NODES,
    workload('db', 'a', affinity(ZONE, 'east')),
    workload('web', 'b'),
  ]);
  expect(preflightSchema.parse(result)).toMatchObject({
    verdict: 'no-known-risk',
    notChecked: [],
    scope: expect.stringContaining('persistent volumes only'),
    volumes: [{ claim: 'shop/db', outcome: 'moves', destinations: ['b'], pods: ['shop/db'] }],
  });
});

test('a node with no volumes may be drained, even the only one', () => {
  expect(drain([node('a')])).toMatchObject({ verdict: 'no-known-risk', volumes: [] });
});

describe('a Terminating claim', () => {
  const deleted = (spec, options) => [
    TWO_NODES,
    volume('db', { isTerminating: true, ...spec }),
    pod('db', 'a', ['db'], options),
  ];

  test('loses its disk, and the first step retains the PV', () => {
    const result = drain(deleted());
    expect(outcomes(result)).toEqual({ db: 'destroyed claim-terminating' });
    expect(result.volumes[0].risks[0].nextSteps[0].command).toMatch(/patch pv\/pv-db .*Retain/);
  });

  test.each([
    ['is kept by a finished pod', {}, { phase: 'Succeeded' }, 'destroyed claim-terminating'],
    ['is kept by a DaemonSet', {}, { owner: 'DaemonSet' }, 'stays'],
    ['is kept by a static pod', {}, { owner: 'Node' }, 'stays'],
    ['is retained', { persistentVolumeReclaimPolicy: 'Retain' }, {}, 'blocked claim-terminating'],
    [
      'is retained and done with',
      { persistentVolumeReclaimPolicy: 'Retain' },
      { phase: 'Succeeded' },
      'released',
    ],
  ])('that %s', (_, spec, options, outcome) => {
    expect(outcomes(drain(deleted(spec, options)))).toEqual({ db: outcome });
  });

  test('that a pod on another node keeps too is not destroyed yet', () => {
    const shared = [deleted({ accessModes: ['ReadWriteMany'] }), pod('other', 'b', ['db'])];
    const result = drain(shared);
    expect(outcomes(result)).toEqual({ db: 'blocked claim-terminating' });
    expect(result.volumes[0].risks[0].message).toMatch(
      /keep it \(shop\/other\)\. The disk is then destroyed/,
    );
  });

  test('whose PV cannot be read is taken to lose its disk', () => {
    const { volumes } = drain(deleted(), { unlisted: ['PersistentVolume'] });
    expect(volumes[0].risks[0].message).toMatch(/destroyed, unless its PV says Retain/);
  });
});

test.each([
  [['Pod'], 'destroyed claim-owned-by-pod'],
  [['Pod', 'ConfigMap'], 'moves'],
  [['StatefulSet'], 'moves'],
])('a claim whose owners are %j', (kinds, outcome) => {
  const [claim, pv] = volume('db');
  claim.metadata.ownerReferences = kinds.map((kind) => ({ kind, name: 'db' }));
  expect(outcomes(drain([TWO_NODES, claim, pv, pod('db', 'a', ['db'])]))).toEqual({ db: outcome });
});

describe('the other node', () => {
  test.each([
    ['the older zone label', 'failure-domain.beta.kubernetes.io/zone', 'east'],
    ['the empty zone of a region that has none', ZONE, ''],
  ])('is matched by %s', (_, key, zone) => {
    const db = [node('a', { zone }), workload('db', 'a', affinity(key, zone))];
    expect(outcomes(drain([db, node('b', { zone })]))).toEqual({ db: 'moves' });
    expect(outcomes(drain([db, node('b', { zone: 'west' })]))).toEqual({
      db: 'blocked no-node-in-topology',
    });
  });

  test('can take a local PV that names it too', () => {
    const shared = { csi: undefined, local: {}, ...affinity('kubernetes.io/hostname', 'a', 'b') };
    expect(outcomes(drain([TWO_NODES, workload('db', 'a', shared)]))).toEqual({ db: 'moves' });
  });

  const taint = { taints: [{ key: 'dedicated', value: 'db', effect: 'NoSchedule' }] };

  test.each([
    ['is in another zone', { zone: 'west' }, 'blocked no-node-in-topology'],
    ['is not Ready', { ready: false }, 'blocked no-node-in-topology'],
    ['is cordoned', { spec: { unschedulable: true } }, 'blocked no-node-in-topology'],
    ['is tainted', { spec: taint }, 'blocked no-node-in-topology'],
    [
      'would rather have no pods',
      { spec: { taints: [{ key: 'x', effect: 'PreferNoSchedule' }] } },
      'moves',
    ],
    ['lacks the driver', { drivers: ['other.example.com'] }, 'blocked no-node-with-driver'],
    ['has no slots', { slots: 0 }, 'blocked no-attach-slot'],
  ])('%s', (_, options, outcome) => {
    const result = drain([
      node('a'),
      node('b', options),
      workload('db', 'a', affinity(ZONE, 'east')),
    ]);
    expect(outcomes(result)).toEqual({ db: outcome });
    expect(result.verdict).toBe(outcome === 'moves' ? 'no-known-risk' : 'at-risk');
  });

  test.each([
    [{ key: 'dedicated', value: 'db' }, 'moves'],
    [{ key: 'dedicated', operator: 'Exists', effect: 'NoSchedule' }, 'moves'],
    [{ operator: 'Exists' }, 'moves'],
    [{ key: 'dedicated', value: 'web' }, 'blocked no-schedulable-node'],
    [{ key: 'dedicated', operator: 'Exists', effect: 'NoExecute' }, 'blocked no-schedulable-node'],
  ])('is tainted, and the pod tolerates %j', (toleration, outcome) => {
    const db = pod('db', 'a', ['db'], { tolerations: [toleration] });
    const result = drain([node('a'), node('b', { spec: taint }), volume('db'), db]);
    expect(outcomes(result)).toEqual({ db: outcome });
  });

  test('must meet every need at once', () => {
    const others = [
      node('b', { zone: 'west' }),
      node('c', { drivers: [] }),
      node('d', { ready: false }),
    ];
    const result = drain([node('a'), others, workload('db', 'a', affinity(ZONE, 'east'))]);
    expect(outcomes(result)).toEqual({ db: 'blocked no-node-with-driver' });
  });

  test("must take all of a pod's volumes", () => {
    const result = drain([
      [node('a'), node('b', { zone: 'west' }), node('c', { zone: 'north' })],
      volume('data', affinity(ZONE, 'east', 'west')),
      volume('logs', affinity(ZONE, 'east', 'north')),
      pod('db', 'a', ['data', 'logs']),
    ]);
    expect(result.volumes[0].risks[0].message).toMatch(/all the volumes of pod shop\/db together/);
  });

  test('must be in the zone that the labels of an older PV name', () => {
    const db = workload('db', 'a', { labels: { [ZONE]: 'east__north' } });
    expect(drain([node('a'), node('b', { zone: 'west' }), db]).verdict).toBe('at-risk');
    expect(drain([node('a'), node('b', { zone: 'north' }), db]).verdict).toBe('no-known-risk');
  });

  test('needs the CSI driver of a migrated in-tree disk', () => {
    const ebs = { csi: undefined, awsElasticBlockStore: { volumeID: 'vol-1' } };
    const result = drain([
      node('a', { drivers: ['ebs.csi.aws.com'] }),
      node('b'),
      workload('db', 'a', ebs),
    ]);
    expect(outcomes(result)).toEqual({ db: 'blocked no-node-with-driver' });
  });
});

describe('attach slots', () => {
  const workloads = (nodeName, count, spec) =>
    Array.from({ length: count }, (_, index) => workload(`${nodeName}${index}`, nodeName, spec));

  test('are counted for all the volumes that move, less those in use', () => {
    const withSlots = (slots) =>
      drain([node('a'), node('b', { slots }), workloads('a', 2), workloads('b', 1)]);
    expect(withSlots(3).verdict).toBe('no-known-risk');
    expect(outcomes(withSlots(2))).toEqual({
      a0: 'blocked no-attach-slot',
      a1: 'blocked no-attach-slot',
    });
    expect(withSlots(2).volumes[0].risks[0].message).toMatch(/moves 2 volumes .*: 1 on b\./);
  });

  test('are taken by a volume that the node lists, though no pod uses it', () => {
    const [b, csiNode] = node('b', { slots: 1 });
    b.status.volumesAttached = [{ name: `kubernetes.io/csi/${DRIVER}^leaked` }];
    expect(drain([node('a'), b, csiNode, workload('db', 'a')]).verdict).toBe('at-risk');
  });

  test('on two nodes do not add up for one pod', () => {
    const others = [node('b', { slots: 1 }), node('c', { slots: 1 })];
    const db = [volume('data'), volume('logs'), pod('db', 'a', ['data', 'logs'])];
    expect(drain([node('a'), others, db]).verdict).toBe('at-risk');
    expect(drain([node('a'), others, workloads('a', 2)]).verdict).toBe('no-known-risk');
  });

  test('are not needed for a shared volume that is there already, nor for a finished pod', () => {
    const result = drain([
      [node('a'), node('b', { slots: 1 })],
      volume('files', { accessModes: ['ReadWriteMany'] }),
      [pod('one', 'a', ['files']), pod('two', 'b', ['files'])],
      [volume('job'), pod('job', 'a', ['job'], { phase: 'Succeeded' })],
    ]);
    expect(outcomes(result)).toEqual({ files: 'moves', job: 'released' });
  });

  test('run short exactly when no placement of zonal and unbound volumes exists', () => {
    const count = fc.integer({ min: 0, max: 4 });
    fc.assert(
      fc.property(count, count, count, count, (zonal, anywhere, inZone, outOfZone) => {
        const { verdict } = drain([
          [node('a'), node('b', { slots: inZone }), node('c', { slots: outOfZone, zone: 'west' })],
          Array.from({ length: anywhere }, (_, index) => workload(`any${index}`, 'a')),
          workloads('a', zonal, affinity(ZONE, 'east')),
        ]);
        const fits = zonal <= inZone && zonal + anywhere <= inZone + outOfZone;
        expect(verdict).toBe(fits ? 'no-known-risk' : 'at-risk');
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

const byName = {
  nodeAffinity: {
    required: {
      nodeSelectorTerms: [
        { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] },
      ],
    },
  },
};

test.each([
  [
    'a local PV',
    { csi: undefined, local: {}, ...affinity('kubernetes.io/hostname', 'a') },
    /stay Pending/,
  ],
  ["a driver's own node label", affinity('topology.topolvm.io/node', 'a'), /stay Pending/],
  [
    'a local PV with a label of its own',
    { csi: undefined, local: {}, ...affinity('disk-id', 'one') },
    /stay Pending/,
  ],
  ["the node's name", byName, /stay Pending/],
  ['a host path with no affinity', { csi: undefined, hostPath: {} }, /without this data/],
])('%s is local, and holds back the other volumes of its pod', (_, spec, message) => {
  const db = [volume('data', spec), volume('logs'), pod('db', 'a', ['data', 'logs'])];
  const result = drain([TWO_NODES, db]);
  expect(outcomes(result)).toEqual({ data: 'blocked local', logs: 'blocked' });
  expect(result.volumes[0].risks[0].message).toMatch(message);
});

test('an ephemeral volume is made anew wherever its pod goes', () => {
  const result = drain([
    [node('a'), node('b', { zone: 'west' })],
    volume('web-scratch', affinity('kubernetes.io/hostname', 'a')),
    pod('web', 'a', [], { volumes: [{ name: 'scratch', ephemeral: {} }] }),
  ]);
  expect(outcomes(result)).toEqual({ 'web-scratch': 'deleted' });
});

test.each([
  ['ReadWriteOnce', 'DaemonSet', 'blocked shared-with-staying-pod'],
  ['ReadWriteOnce', 'Deployment', 'moves'],
  ['ReadWriteMany', 'DaemonSet', 'moves'],
])('a %s volume that is shared with a %s', (mode, owner, outcome) => {
  const sharers = [
    workload('db', 'a', { accessModes: [mode] }),
    pod('other', 'a', ['db'], { owner }),
  ];
  expect(outcomes(drain([TWO_NODES, sharers]))).toEqual({ db: outcome });
});

test('a node that is not Ready, or lacks the plugin, cannot hand its volumes over', () => {
  const from = (options) => drain([node('a', options), node('b'), workload('db', 'a')]);
  expect(outcomes(from({ ready: false }))).toEqual({ db: 'blocked' });
  expect(from({ ready: false }).risks).toMatchObject([{ reason: 'node-not-ready' }]);
  expect(outcomes(from({ drivers: [] }))).toEqual({ db: 'blocked plugin-not-registered' });
});

describe('open findings', () => {
  const cluster = [
    TWO_NODES,
    node('c', { zone: 'west' }),
    workload('db', 'a', affinity(ZONE, 'east')),
    workload('web', 'b', { isTerminating: true }),
  ];
  const blamedOn = (kind, name) => (raised) =>
    raised
      .filter(({ rule }) => rule === 'claim-deleted-in-use')
      .map((finding) => ({ ...finding, culprit: { kind, name } }));

  test.each([
    ['Driver', DRIVER, 'blocked driver-incident'],
    ['NodePlugin', `${DRIVER} on b`, 'blocked driver-incident'],
    ['NodePlugin', `${DRIVER} on c`, 'moves'],
    ['Driver', 'other.example.com', 'moves'],
    ['Volume', 'pv-web', 'moves'],
  ])('elsewhere that are blamed on %s %s', (kind, name, outcome) => {
    expect(outcomes(drain(cluster, { findings: blamedOn(kind, name) }))).toEqual({ db: outcome });
  });

  test('of a volume on the node count against it', () => {
    const findings = (raised) => raised.filter(({ rule }) => rule === 'claim-deleted-in-use');
    const result = drain([TWO_NODES, workload('db', 'a', { isTerminating: true })], { findings });
    expect(outcomes(result)).toEqual({ db: 'destroyed claim-terminating open-finding' });
  });
});

describe('what cannot be seen is neither an alarm nor an all-clear:', () => {
  const zonal = [
    node('a'),
    node('b', { zone: 'west', drivers: [] }),
    workload('db', 'a', affinity(ZONE, 'east')),
  ];

  test.each([
    ['Node', zonal, /needs the other Nodes/],
    ['PersistentVolumeClaim', [TWO_NODES, workload('db', 'a')], /claim is Terminating/],
    ['CSINode', [TWO_NODES, workload('db', 'a')], /needs CSINodes/],
  ])('no %s', (kind, objects, gap) => {
    const result = drain(objects, { unlisted: [kind] });
    expect(result).toMatchObject({
      verdict: 'no-known-risk',
      summary: expect.stringMatching(/, but /),
    });
    expect(gaps(result)).toMatch(gap);
  });

  test.each([
    ['a label that is not kept', 'example.com/rack', /does not have those labels/],
    ['a label that its own node lacks', 'topology.example.com/zone', /even this node/],
  ])('an affinity for %s', (_, key, gap) => {
    const result = drain([TWO_NODES, workload('db', 'a', affinity(key, 'one'))]);
    expect([result.verdict, outcomes(result)]).toEqual(['no-known-risk', { db: 'unknown' }]);
    expect(gaps(result)).toMatch(gap);
  });

  test.each([[['Pod']], [['PersistentVolume']]])('without %j it cannot tell at all', (unlisted) => {
    expect(drain(zonal.slice(0, 1).concat(node('b'), zonal[2]), { unlisted }).verdict).toBe(
      'unknown',
    );
  });
});
