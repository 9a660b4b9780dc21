import type { Served } from '../pipeline/program.js';

export const HOUR_AGO = Date.now() - 3_600_000;

const watched = (at: number, object: object) =>
  JSON.stringify({ observedAt: new Date(at).toISOString(), type: 'MODIFIED', object });

/** A record that changes no verdict, with `bytes` of padding. */
export const storageClass = (at: number, bytes = 0) =>
  watched(at, {
    kind: 'StorageClass',
    apiVersion: 'storage.k8s.io/v1',
    metadata: { name: 'fast', uid: 'fast', annotations: { padding: 'x'.repeat(bytes) } },
    provisioner: 'disk.csi.example.com',
    volumeBindingMode: 'Immediate',
  });

export const claim = (name: string, phase: 'Pending' | 'Bound', at: number, createdAt = at) =>
  watched(at, {
    kind: 'PersistentVolumeClaim',
    apiVersion: 'v1',
    metadata: {
      name,
      namespace: 'shop',
      uid: name,
      resourceVersion: phase === 'Bound' ? '2' : '1',
      creationTimestamp: new Date(createdAt).toISOString(),
    },
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName: 'fast',
      volumeName: phase === 'Bound' ? `pv-${name}` : undefined,
    },
    status: { phase },
  });

export const logOf = ({ output }: Served) =>
  output.stderr
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

export const metricsOf = async ({ url }: Served) => (await fetch(new URL('/metrics', url))).text();

/** The sum of a metric's series that have all of these `name="value"` labels. */
export const sumIn = (page: string, name: string, labels: string[]) =>
  page
    .split('\n')
    .filter((line) => line.startsWith(`${name}{`) && labels.every((each) => line.includes(each)))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);

export const metric = async (served: Served, name: string, ...labels: string[]) =>
  sumIn(await metricsOf(served), name, labels);

export const gapsOf = (served: Served) => logOf(served).filter(({ msg }) => msg.startsWith('gap'));

export const stalls = async (served: Served) =>
  (await served.findings()).map(({ rule, claim, status }) => `${rule} ${claim} ${status}`);

/** A frozen process keeps its connections and its locks, and does nothing. */
export function freeze(served: Served, isFrozen: boolean) {
  void served.stop(isFrozen ? 'SIGSTOP' : 'SIGCONT');
}

export const isReady = async ({ url }: Served) => (await fetch(new URL('/readyz', url))).ok;
