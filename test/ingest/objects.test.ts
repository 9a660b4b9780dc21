import { describe, expect, test } from '@jest/globals';
import { quantityBytes } from '../../schemas/kubernetes.js';
import { at, event, factsOf, iso } from './support.js';

const envelope = { v: 1, cluster: 'default', at: at(100), source: 'test' };
const pod = (status, more = {}) => ({ kind: 'Pod', metadata: { name: 'p' }, status, ...more });
const holds = (type, more = {}) => ({ type, status: 'True', lastTransitionTime: iso(7), ...more });

describe('pods', () => {
  test('are cut down to the fields that are used', () => {
    const metadata = {
      name: 'web-5d9-x',
      namespace: 'shop',
      uid: 'u1',
      resourceVersion: '42',
      creationTimestamp: iso(1),
      deletionTimestamp: iso(105),
      deletionGracePeriodSeconds: 10,
      finalizers: [],
      labels: { 'pod-template-hash': '5d9' },
      ownerReferences: [{ kind: 'ReplicaSet', name: 'web-5d9', controller: true }],
    };
    const spec = {
      nodeName: 'n-1',
      terminationGracePeriodSeconds: 30,
      volumes: [
        { name: 'data', persistentVolumeClaim: { claimName: 'data-0' } },
        { name: 'scratch', ephemeral: {} },
        { name: 'disk', gcePersistentDisk: { pdName: 'pd' } },
      ],
      initContainers: [{ volumeDevices: [{ name: 'scratch' }] }],
      containers: [{ env: [{ name: 'KEY', value: 'hunter2' }], volumeMounts: [{ name: 'data' }] }],
    };
    const status = { phase: 'Pending', conditions: [holds('PodScheduled')] };
    expect(factsOf({ kind: 'Pod', metadata, spec, status })).toStrictEqual([
      {
        ...envelope,
        kind: 'Pod',
        via: 'watch',
        name: 'web-5d9-x',
        namespace: 'shop',
        uid: 'u1',
        version: 42,
        createdAt: at(1),
        deletingAt: at(105),
        gracePeriodSeconds: 10,
        node: 'n-1',
        workload: 'Deployment/web',
        revision: '5d9',
        phase: 'Pending',
        scheduledAt: at(7),
        volumes: [
          { name: 'data', claim: 'data-0' },
          { name: 'scratch', claim: 'web-5d9-x-scratch', ephemeral: true },
          { name: 'disk', uniqueName: 'kubernetes.io/gce-pd/pd', unused: true },
        ],
      },
    ]);
  });

  const states = (...all) => ({ containerStatuses: all.map((state) => ({ state })) });
  const ended = { terminated: { startedAt: iso(3), finishedAt: iso(9) } };
  test.each([
    [null, {}],
    [states({ waiting: { reason: 'ContainerCreating' } }), {}],
    [states({ waiting: { reason: 'PodInitializing' } }), {}],
    [states({ waiting: { reason: 'ImagePullBackOff' } }), { sandboxed: true }],
    [{ conditions: [holds('PodReadyToStartContainers')] }, { sandboxed: true }],
    [{ conditions: [holds('PodReadyToStartContainers', { status: 'False' })] }, {}],
    [{ phase: 'Running' }, { running: true, sandboxed: true }],
    [{ phase: 'Running', ...states({ waiting: { reason: 'ContainerCreating' } }) }, {}],
    [
      { initContainerStatuses: [{ state: { running: { startedAt: iso(5) } } }], ...states(ended) },
      { running: true, sandboxed: true, startedAt: at(5) },
    ],
    [states(ended), { terminated: true, startedAt: at(3), finishedAt: at(9) }],
    [
      states({ terminated: { startedAt: '1970-01-01T00:00:00Z', finishedAt: null } }),
      { terminated: true },
    ],
  ])('progress of %j', (status, expected) => {
    const [{ running, sandboxed, terminated, startedAt, finishedAt }] = factsOf(pod(status));
    expect({ running, sandboxed, terminated, startedAt, finishedAt }).toEqual(expected);
  });

  test('an unschedulable pod reports why, until it is deleted', () => {
    const message = '0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.';
    const waiting = pod({ conditions: [holds('PodScheduled', { status: 'False', message })] });
    expect(factsOf(waiting)).toMatchObject([
      { kind: 'Pod' },
      { via: 'status', step: 'schedule', problem: 'unboundClaim', firstAt: at(7), lastAt: at(100) },
    ]);
    expect(factsOf(waiting, 'DELETED')).toMatchObject([{ deleted: true }]);
  });
});

describe('claims', () => {
  const claim = (status, spec = {}) =>
    factsOf({ kind: 'PersistentVolumeClaim', metadata: { name: 'c' }, spec, status });

  test('no class differs from an unknown one', () => {
    expect(claim({})[0].storageClass).toBe('');
    expect(claim({}, null)[0]).not.toHaveProperty('storageClass');
  });

  test.each([
    [{ conditions: [holds('Resizing')] }, [{ resizing: 'controller', resizingAt: at(7) }]],
    [{ conditions: [holds('Resizing'), holds('FileSystemResizePending')] }, [{ resizing: 'node' }]],
    [
      { allocatedResourceStatuses: { storage: 'NodeResizeInfeasible' } },
      [{ resizing: 'node' }, { step: 'resize', outcome: 'failed' }],
    ],
    [
      { conditions: [holds('ControllerResizeError', { message: 'too big' })] },
      [{}, { text: 'too big', firstAt: at(7), volume: { claim: { name: 'c' } } }],
    ],
  ])('resize %j', (status, expected) => {
    expect(claim(status)).toMatchObject(expected);
  });

  test.each([
    ['1Gi', 2 ** 30],
    ['1.1G', 1.1e9],
    ['1e9', 1e9],
    ['1E', 1e18],
    ['1288490188800m', 1_288_490_189],
    [512, 512],
    ['lots', undefined],
    [null, undefined],
  ])('the quantity %s is %s bytes', (quantity, bytes) => {
    expect(quantityBytes(quantity)).toBe(bytes);
  });
});

describe('persistent volumes', () => {
  const volume = (spec, status) =>
    factsOf({ kind: 'PersistentVolume', metadata: { name: 'pv-1' }, spec, status });

  test.each([
    [{ csi: { driver: 'd.io', volumeHandle: 'a/b' } }, 'kubernetes.io/csi/d.io^a/b', undefined],
    [{ awsElasticBlockStore: { volumeID: 'aws://z/v' } }, 'kubernetes.io/aws-ebs/aws://z/v', true],
    [{ rbd: { image: 'img' } }, 'kubernetes.io/rbd/rbd:img', true],
    [
      { iscsi: { targetPortal: 'h:3260', iqn: 'q', lun: 0 } },
      'kubernetes.io/iscsi/h:3260:q:0',
      true,
    ],
    [{ fc: {} }, undefined, true],
    [{ nfs: { path: '/' } }, undefined, false],
  ])('%j is named %s', (spec, uniqueName, attachable) => {
    const [fact] = volume(spec);
    expect([fact.uniqueName, fact.attachable]).toEqual([uniqueName, attachable]);
  });

  test('phase Failed is a failed delete', () => {
    expect(volume({}, { phase: 'Failed', message: 'denied' })[1]).toMatchObject({
      step: 'delete',
      outcome: 'failed',
      text: 'denied',
      volume: { persistentVolume: 'pv-1' },
    });
  });
});

test("an attachment's error is a report, except once it is deleted", () => {
  const message = 'volume v is already attached to node n-1';
  const attachment = {
    kind: 'VolumeAttachment',
    metadata: { name: 'csi-1' },
    spec: { nodeName: 'n-2', source: { persistentVolumeName: 'pv-1' } },
    status: { attachError: { time: iso(90), message } },
  };
  expect(factsOf(attachment)).toMatchObject([
    { kind: 'VolumeAttachment', attached: false, node: 'n-2', volumeName: 'pv-1' },
    {
      step: 'attach',
      problem: 'inUseElsewhere',
      holder: { node: 'n-1' },
      node: 'n-2',
      volume: { attachment: 'csi-1', persistentVolume: 'pv-1' },
      firstAt: at(90),
      lastAt: at(90),
    },
  ]);
  expect(factsOf(attachment, 'DELETED')).toHaveLength(1);
});

test.each([
  ['{"d.io":"i-1"}', ['aws:///z/i-1', 'i-1']],
  ['not JSON', ['aws:///z/i-1']],
])('a node with the id annotation %s', (annotation, instanceIds) => {
  const node = {
    kind: 'Node',
    metadata: { name: 'n-1', annotations: { 'csi.volume.kubernetes.io/nodeid': annotation } },
    spec: { providerID: 'aws:///z/i-1', taints: [{ key: 'node.kubernetes.io/out-of-service' }] },
    status: {
      conditions: [holds('Ready', { status: 'Unknown' })],
      volumesAttached: [{ name: 'v' }],
    },
  };
  expect(factsOf(node)).toMatchObject([
    { ready: false, outOfService: true, instanceIds, volumesInUse: [], volumesAttached: ['v'] },
  ]);
});

test('drivers attach and classes bind at once unless they say otherwise', () => {
  const metadata = { name: 'x' };
  expect(factsOf({ kind: 'CSIDriver', metadata })[0].attachRequired).toBe(true);
  const spec = { attachRequired: false };
  expect(factsOf({ kind: 'CSIDriver', metadata, spec })[0].attachRequired).toBe(false);
  expect(factsOf({ kind: 'StorageClass', metadata })[0].waitsForConsumer).toBe(false);
});

describe('events', () => {
  const text = 'MountVolume.SetUp failed for volume "pv-1" : no';
  const failure = (more) => event('Pod', 'FailedMount', text, more);

  test('both APIs give the same report', () => {
    const core = failure({
      source: { component: 'kubelet', host: 'n-1' },
      firstTimestamp: iso(10),
      lastTimestamp: iso(50),
      count: 4,
    });
    const series = {
      kind: 'Event',
      regarding: core.involvedObject,
      note: text,
      reportingController: 'kubelet',
      reportingInstance: 'n-1',
      eventTime: iso(10),
      series: { count: 4, lastObservedTime: iso(50) },
      deprecatedSource: {},
      deprecatedLastTimestamp: null,
    };
    expect(factsOf(core)).toMatchObject([
      { node: 'n-1', firstAt: at(10), lastAt: at(50), count: 4 },
    ]);
    expect(factsOf(series)).toEqual(factsOf(core));
  });

  test("only kubelet's host is the node", () => {
    const source = { component: 'attachdetach-controller', host: 'master' };
    expect(factsOf(failure({ source }))[0]).not.toHaveProperty('node');
  });

  test('an emitter whose clock is ahead is held to the time of observation', () => {
    const ahead = failure({ firstTimestamp: iso(200), lastTimestamp: iso(300) });
    expect(factsOf(ahead)).toMatchObject([{ firstAt: at(100), lastAt: at(100) }]);
  });

  test('a long text is cut after it is classified', () => {
    const [fact] = factsOf(failure({ message: `${text} ${'x'.repeat(3000)} is still being used` }));
    expect([fact.text.length, fact.problem]).toEqual([2000, 'inUseElsewhere']);
  });

  test('expired and unrelated Events yield nothing', () => {
    expect(factsOf(failure({}), 'DELETED')).toEqual([]);
    expect(factsOf(event('Node', 'Starting', 'Starting kubelet.'))).toEqual([]);
    expect(factsOf(event('Pod', 'Unhealthy', 'Readiness probe failed'))).toEqual([]);
  });
});
