// The parts of a cluster that the test plays: the user, the kubelets and the CSI attacher.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../pipeline/program.js';
import type { ControlPlane } from './control-plane.js';

const DRIVER = 'disk.csi.example.com';
const NODES = ['node-a', 'node-b'];
const STORAGE = '/apis/storage.k8s.io/v1';
const ATTACHMENTS = `${STORAGE}/volumeattachments`;
const PODS = '/api/v1/namespaces/default/pods';

export const PASSWORD = 'correct-horse-battery';

/** A claim, its PV and its disk all share one name. */
const uniqueName = (name: string) => `kubernetes.io/csi/${DRIVER}^${name}`;

const volumesOf = ({ spec }) =>
  (spec.volumes ?? []).flatMap(({ persistentVolumeClaim: claim }) =>
    claim ? [uniqueName(claim.claimName)] : [],
  );

export function podSpec(claimName: string, nodeName: string) {
  const app = {
    name: 'app',
    image: 'app',
    args: [`--password=${PASSWORD}`],
    env: [{ name: 'PASSWORD', value: PASSWORD }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
  };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName } }];
  return { nodeName, containers: [app], volumes, terminationGracePeriodSeconds: 1 };
}

export async function playCluster({ call }: ControlPlane) {
  const items = async (path: string) => (await call('GET', path)).items;
  const hangingDetaches = new Set<string>();

  async function attacher() {
    for (const { metadata, spec, status } of await items(ATTACHMENTS)) {
      const path = `${ATTACHMENTS}/${metadata.name}`;
      if (!metadata.deletionTimestamp && !status.attached) {
        await call('PATCH', path, { metadata: { finalizers: ['external-attacher/disk'] } });
        await call('PATCH', `${path}/status`, { status: { attached: true } });
      } else if (
        metadata.deletionTimestamp &&
        !hangingDetaches.has(spec.source.persistentVolumeName)
      ) {
        await call('PATCH', path, { metadata: { finalizers: null } });
      }
    }
  }

  async function kubelet(node) {
    if (node.status.conditions[0].status !== 'True') return;
    const pods = await items(`${PODS}?fieldSelector=spec.nodeName%3D${node.metadata.name}`);
    const volumesInUse = [...new Set(pods.flatMap(volumesOf))];
    if (String(volumesInUse) !== String(node.status.volumesInUse ?? [])) {
      await call('PATCH', `/api/v1/nodes/${node.metadata.name}/status`, {
        status: { volumesInUse },
      });
    }
    for (const pod of pods) {
      const { metadata, status } = pod;
      const path = `${PODS}/${metadata.name}`;
      const isAttached = node.status.volumesAttached?.some(({ name }) =>
        volumesOf(pod).includes(name),
      );
      if (metadata.deletionTimestamp) await call('DELETE', path, { gracePeriodSeconds: 0 });
      else if (isAttached && status.phase === 'Pending') {
        const state = { running: { startedAt: new Date().toISOString() } };
        const app = { name: 'app', image: 'app', imageID: '', ready: true, restartCount: 0, state };
        await call('PATCH', `${path}/status`, {
          status: {
            phase: 'Running',
            conditions: [{ type: 'Ready', status: 'True' }],
            containerStatuses: [app],
          },
        });
      }
    }
  }

  await call('POST', `${STORAGE}/csidrivers`, { metadata: { name: DRIVER }, spec: {} });
  async function addNode(name: string) {
    const annotations = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    await call('POST', '/api/v1/nodes', { metadata: { name, annotations }, status });
  }
  for (const name of NODES) await addNode(name);

  let isPlaying = true;
  let lastError: unknown;
  const playing = (async () => {
    for (; isPlaying; await sleep(200)) {
      try {
        await attacher();
        for (const node of await items('/api/v1/nodes')) await kubelet(node);
      } catch (error) {
        // Like the real ones, they try again: the API server may be down.
        lastError = error;
      }
    }
  })();

  const waitFor = (what: string, probe: () => Promise<unknown>) =>
    until(() => `${what} (last error: ${lastError})`, probe);
  const attachmentOf = async (name: string) =>
    (await items(ATTACHMENTS)).find(({ spec }) => spec.source.persistentVolumeName === name);

  async function createVolume(name: string) {
    const shared = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
    const size = { storage: '1Gi' };
    await call('POST', '/api/v1/persistentvolumes', {
      metadata: { name },
      spec: { ...shared, capacity: size, csi: { driver: DRIVER, volumeHandle: name } },
    });
    const claims = '/api/v1/namespaces/default/persistentvolumeclaims';
    await call('POST', claims, {
      metadata: { name },
      spec: { ...shared, volumeName: name, resources: { requests: size } },
    });
    await waitFor(
      `${name} to bind`,
      async () => (await call('GET', `${claims}/${name}`)).status.phase === 'Bound',
    );
  }

  async function runPod(name: string, nodeName = 'node-a') {
    await call('POST', PODS, {
      metadata: { name, annotations: { note: PASSWORD } },
      spec: podSpec(name, nodeName),
    });
    await waitFor(
      `${name} to run`,
      async () => (await call('GET', `${PODS}/${name}`)).status.phase === 'Running',
    );
  }

  const detached = (name: string) =>
    waitFor(`${name} to detach`, async () => !(await attachmentOf(name)));

  return {
    addNode,
    attachmentOf,
    createVolume,
    runPod,
    /** Its kubelet does nothing from now on. */
    async killNode(name: string) {
      const conditions = [{ type: 'Ready', status: 'Unknown' }];
      await call('PATCH', `/api/v1/nodes/${name}/status`, { status: { conditions } });
    },
    async startWorkload(name: string, nodeName?: string) {
      await createVolume(name);
      await runPod(name, nodeName);
    },
    async deletePod(name: string) {
      await call('DELETE', `${PODS}/${name}`);
      await detached(name);
    },
    /** Deletes the pod, and returns once the controller has asked for a detach that will hang. */
    async hangDetach(name: string) {
      hangingDetaches.add(name);
      await call('DELETE', `${PODS}/${name}`);
      const { metadata } = await waitFor(`${name} to start detaching`, async () => {
        const attachment = await attachmentOf(name);
        return attachment?.metadata.deletionTimestamp && attachment;
      });
      return Date.parse(metadata.deletionTimestamp);
    },
    async finishDetaches() {
      const names = [...hangingDetaches];
      hangingDetaches.clear();
      for (const name of names) await detached(name);
    },
    async stop() {
      isPlaying = false;
      await playing;
    },
  };
}
export type Cluster = Awaited<ReturnType<typeof playCluster>>;
