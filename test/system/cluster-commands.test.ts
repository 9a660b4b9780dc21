// Runs every command that a finding can suggest, as a person would: in a shell, with real kubectl.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { delimiter, dirname } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { load } from 'js-yaml';
import * as steps from '../../machines/rules/steps.js';
import { scratch, until, volstate } from '../pipeline/program.js';
import { type Cluster, playCluster, podSpec } from './cluster-roles.js';
import { type ControlPlane, startControlPlane } from './control-plane.js';
import { createSnapshot, installSnapshotApi, SNAPSHOT_API } from './snapshot-api.js';
import { tool } from './tools.js';

const CONTEXT = "ops's $HOME; east";
const CORE = '/api/v1/namespaces/default';
const CLASSES = '/apis/storage.k8s.io/v1/storageclasses';
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';

let plane: ControlPlane;
let cluster: Cluster;
let kubeconfig: string;

beforeAll(async () => {
  plane = await startControlPlane({
    moreControllers: [
      'deployment-controller',
      'replicaset-controller',
      'pod-garbage-collector-controller',
      'taint-eviction-controller',
      // It makes the index by which the one above finds a node's pods.
      'node-lifecycle-controller',
    ],
    // The played kubelets renew no leases.
    controllerFlags: { 'node-monitor-grace-period': '1h', 'node-startup-grace-period': '1h' },
  });
  cluster = await playCluster(plane);
  // With no current context, only a command that names the right one can work.
  const { clusters, users, contexts } = JSON.parse(
    readFileSync(plane.kubeconfigFor(plane.adminToken), 'utf8'),
  );
  kubeconfig = plane.file(
    'ops config',
    JSON.stringify({ clusters, users, contexts: [{ ...contexts[0], name: CONTEXT }] }),
  );
  await cluster.startWorkload('shown');
  await plane.call('POST', `${CORE}/secrets`, { metadata: { name: 'shown' } });
  await plane.call('POST', `${CORE}/configmaps`, { metadata: { name: 'shown' } });
  await deploy('shown', 0);
}, 900_000);

afterAll(async () => {
  await cluster?.stop();
  await plane?.stop();
});

async function shell(command: string) {
  const env = {
    PATH: [dirname(tool('kubectl')), process.env.PATH].join(delimiter),
    HOME: dirname(kubeconfig),
  };
  return (await promisify(execFile)('sh', ['-c', command], { env, maxBuffer: 2 ** 26 })).stdout;
}

const aimed = (step) => steps.aimedAt({ context: CONTEXT, kubeconfig }, step);
const run = (step) => shell(aimed(step).command);

async function suggestedFor(object: string, ...flags: string[]) {
  const access = ['--kubeconfig', kubeconfig, '--context', CONTEXT];
  const { stdout } = await volstate('check', '--kube', object, '--json', ...access, ...flags);
  return JSON.parse(stdout).findings.flatMap(({ nextSteps }) => nextSteps);
}

const pods = async (query: string) => (await plane.call('GET', `${CORE}/pods?${query}`)).items;
const podNamed = async (name: string) => (await pods(`fieldSelector=metadata.name%3D${name}`))[0];
const eventually = (probe) => until(() => String(probe), probe);

function deploy(name: string, replicas: number) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec(name, 'node-a') };
  return plane.call('POST', DEPLOYMENTS, {
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template },
  });
}

/** A pod, and a node of the same name, which has died while the pod ran there. */
async function onDeadNode(name: string) {
  await cluster.addNode(name);
  await cluster.startWorkload(name, name);
  await cluster.killNode(name);
  await plane.call('DELETE', `${CORE}/pods/${name}`);
}

/** Not before they are needed, so that `fetchObjects` meets a cluster without the CRDs. */
let optionalObjects: Promise<void> | undefined;
async function createOptionalObjects() {
  const metadata = { name: 'shown' };
  await installSnapshotApi(plane);
  await createSnapshot(plane, 'shown');
  await plane.call('POST', `${SNAPSHOT_API}/volumesnapshotcontents`, {
    apiVersion: 'snapshot.storage.k8s.io/v1',
    kind: 'VolumeSnapshotContent',
    metadata,
  });
  await plane.call('POST', CLASSES, { metadata, provisioner: 'disk.csi.example.com' });
  await plane.call('POST', '/apis/storage.k8s.io/v1/volumeattributesclasses', {
    metadata,
    driverName: 'disk.csi.example.com',
    parameters: { iops: '3000' },
  });
}

async function eachKind(check) {
  optionalObjects ??= createOptionalObjects();
  await optionalObjects;
  const labels = {
    node: 'node-a',
    pv: 'shown',
    storageclass: 'shown',
    volumeattributesclass: 'shown',
    volumesnapshotcontent: 'shown',
    volumeattachment: (await cluster.attachmentOf('shown')).metadata.name,
  };
  for (const kind of steps.SHOWN_KINDS) {
    const label = labels[kind] ?? 'default/shown';
    await check(kind, label, label.split('/').at(-1));
  }
}

/** By the name of the export that makes the command. */
const CASES = {
  async fetchObjects() {
    const saved = plane.file('objects.yaml', await run(steps.fetchObjects('')));
    const { stdout } = await volstate('check', saved, '--json');
    expect(JSON.parse(stdout)).toMatchObject({
      notJudged: [{ rule: 'snapshot-stalled' }],
      read: { unreadable: 0 },
    });
  },

  async markDefaultClass() {
    const claims = `${CORE}/persistentvolumeclaims`;
    await plane.call('POST', CLASSES, {
      metadata: { name: 'usual' },
      provisioner: 'example.com/x',
    });
    await plane.call('POST', claims, {
      metadata: { name: 'classless' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '7Ti' } } },
    });
    await run(steps.markDefaultClass('usual'));
    await eventually(
      async () =>
        (await plane.call('GET', `${claims}/classless`)).spec.storageClassName === 'usual',
    );
    await plane.call('DELETE', `${CLASSES}/usual`);
  },

  async uncordon() {
    await cluster.addNode('cordoned');
    await shell(aimed({ command: 'kubectl cordon cordoned' }).command);
    await run(steps.uncordon('cordoned'));
    expect((await plane.call('GET', '/api/v1/nodes/cordoned')).spec.unschedulable).toBeUndefined();
  },

  describeObject: () =>
    eachKind(async (kind, label, name) => {
      expect(await run(steps.describeObject('', kind, label))).toMatch(
        new RegExp(`^Name: +${name}\n`),
      );
    }),

  getObject: () =>
    eachKind(async (kind, label, name) => {
      expect(load(await run(steps.getObject('', kind, label))).metadata.name).toBe(name);
    }),

  async listAttachments() {
    expect(await run(steps.listAttachments(''))).toMatch(/ shown +node-a +true /);
  },

  async findPod() {
    const { uid } = (await podNamed('shown')).metadata;
    expect(await run(steps.findPod(uid))).toMatch(new RegExp(`^${uid} +default +shown$`, 'm'));
  },

  async podsOnNode() {
    expect(await run(steps.podsOnNode('node-a'))).toMatch(/^default +shown /m);
    expect(await run(steps.podsOnNode('node-b'))).not.toContain('shown');
  },

  /** No node runs here. The real journalctl takes the flags, and reads a journal that is empty. */
  async kubeletLog() {
    const { command } = aimed(steps.kubeletLog('node-a', ''));
    const onEmptyJournal = `${command} --directory=${dirname(scratch('journal'))}`;
    expect(await shell(onEmptyJournal)).toBe('');
    await expect(shell(onEmptyJournal.replace('--since=', '--since=x'))).rejects.toThrow(
      'Failed to parse',
    );
  },

  /** The pod is labelled as kubeadm labels it, and the test answers for its kubelet. */
  async controllerLog() {
    const log = Array.from({ length: 50 }, (_, line) => `line ${line}\n`);
    const pair = {
      cert: readFileSync(plane.certificate),
      key: readFileSync(plane.certificate.replace(/crt$/, 'key')),
    };
    const kubelet = createServer(pair, ({ url }, response) => {
      const tailLines = new URL(url, 'https://kubelet').searchParams.get('tailLines');
      response.end(log.slice(-Number(tailLines)).join(''));
    }).listen(0, '127.0.0.1');
    await once(kubelet, 'listening');
    try {
      await cluster.addNode('control');
      const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
      const daemonEndpoints = { kubeletEndpoint: { Port: kubelet.address().port } };
      await plane.call('PATCH', '/api/v1/nodes/control/status', {
        status: { addresses, daemonEndpoints },
      });
      await plane.call('POST', '/api/v1/namespaces/kube-system/pods', {
        metadata: { name: 'manager', labels: { component: 'kube-controller-manager' } },
        spec: { nodeName: 'control', containers: [{ name: 'manager', image: 'manager' }] },
      });
      expect(await run(steps.controllerLog(''))).toBe(log.join(''));
    } finally {
      kubelet.close().closeAllConnections();
    }
  },

  async deletePod() {
    await cluster.startWorkload('holder');
    await run(steps.deletePod('default/holder'));
    expect(await podNamed('holder')).toBeUndefined();
    await eventually(async () => !(await cluster.attachmentOf('holder')));
  },

  async deleteFinishedPod() {
    const claims = `${CORE}/persistentvolumeclaims`;
    const claim = async () =>
      (await plane.call('GET', `${claims}?fieldSelector=metadata.name%3Djob`)).items[0];
    await cluster.startWorkload('job');
    await plane.call('PATCH', `${CORE}/pods/job/status`, { status: { phase: 'Succeeded' } });
    await plane.call('DELETE', `${claims}/job`);
    const step = steps.deleteFinishedPod('default/job');
    await eventually(async () =>
      (await suggestedFor('pvc/job', '--timeout', 'delete-stalled=1s')).some(
        ({ command }) => command === aimed(step).command,
      ),
    );
    await run(step);
    await eventually(async () => !(await claim()));
  },

  async retainVolume() {
    await cluster.createVolume('kept');
    const path = '/api/v1/persistentvolumes/kept';
    await plane.call('PATCH', path, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
    await run(steps.retainVolume('kept'));
    await plane.call('DELETE', `${CORE}/persistentvolumeclaims/kept`);
    await eventually(async () => (await plane.call('GET', path)).status.phase === 'Released');
    expect((await plane.call('GET', path)).spec.persistentVolumeReclaimPolicy).toBe('Retain');
  },

  async useRecreate() {
    const placed = async () =>
      (await pods('labelSelector=app%3Dweb'))
        .map(({ spec, status }) => `${spec.nodeName} ${status.phase}`)
        .sort()
        .join();
    await cluster.createVolume('web');
    await deploy('web', 1);
    await eventually(async () => (await placed()) === 'node-a Running');
    await plane.call('PATCH', `${DEPLOYMENTS}/web`, {
      spec: { template: { spec: { nodeName: 'node-b' } } },
    });
    await eventually(async () => (await plane.kubectl('get', 'events')).includes('Multi-Attach'));
    const step = steps.useRecreate('default/web');
    expect(await suggestedFor('pvc/web')).toContainEqual(aimed(step));
    expect(await placed()).toBe('node-a Running,node-b Pending');
    await run(step);
    await eventually(async () => (await placed()) === 'node-b Running');
    expect(step.risk).toMatch(/^Stops a workload/);
  },

  async taintOutOfService() {
    await onDeadNode('off');
    await cluster.createVolume('bystander');
    await plane.call('POST', `${CORE}/pods`, {
      metadata: { name: 'bystander' },
      spec: podSpec('bystander', 'off'),
    });
    const step = steps.taintOutOfService('off');
    expect(await suggestedFor('pod/off')).toContainEqual(aimed(step));
    await run(step);
    await eventually(async () => (await pods('fieldSelector=spec.nodeName%3Doff')).length === 0);
    await eventually(async () => !(await cluster.attachmentOf('off')));
    expect(step.risk).toMatch(/^Can lose data.*stops every pod/);
  },

  /** The six minutes to the forced detach are not waited for. */
  async forceDeletePod() {
    await onDeadNode('lost');
    const step = steps.forceDeletePod('default/lost');
    expect(await suggestedFor('pod/lost')).toContainEqual(aimed(step));
    await run(step);
    expect(await podNamed('lost')).toBeUndefined();
    expect((await cluster.attachmentOf('lost')).metadata.deletionTimestamp).toBeUndefined();
  },
};

test.each(Object.keys(CASES))('%s does what its step says', (name) => CASES[name]());

test('no other export makes a command', () => {
  const { aimedAt: _, quote: __, SHOWN_KINDS: ___, ...makers } = steps;
  const untried = Object.entries(makers).filter(([name, maker]) => {
    const step = typeof maker === 'function' ? maker('pod', 'pod', 'pod') : maker;
    return step.command !== null && !(name in CASES);
  });
  expect(untried.map(([name]) => name)).toEqual([]);
});
