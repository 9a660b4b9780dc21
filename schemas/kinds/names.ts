// The names under which kubectl takes and prints each kind.
import { KINDS } from './index.js';

/** The controllers of pods, with their short names. */
const WORKLOADS: Record<string, string[]> = {
  Deployment: ['deploy'],
  ReplicaSet: ['rs'],
  ReplicationController: ['rc'],
  StatefulSet: ['sts'],
  DaemonSet: ['ds'],
  Job: [],
};

/** Each kind under every name that it is typed or printed with, in lower case. */
const KIND_BY_NAME = new Map(
  [
    ...Object.entries(KINDS).map(([kind, { resource }]) => ({
      kind,
      names: [resource.plural, ...resource.shortNames.flatMap((name) => [name, `${name}s`])],
    })),
    ...Object.entries(WORKLOADS).map(([kind, names]) => ({ kind, names: [`${kind}s`, ...names] })),
    // The API gives it no short name, but people do.
    { kind: 'VolumeAttachment', names: ['va'] },
  ].flatMap(({ kind, names }) => [kind, ...names].map((name) => [name.toLowerCase(), kind])),
);

/** The Kind for a resource as kubectl takes or prints it. An unknown one stays as it is. */
export function kindOf(resource: string): string {
  const [name = ''] = resource.split('.');
  return KIND_BY_NAME.get(name.toLowerCase()) ?? name;
}

export const isWorkload = (kind: string): boolean => Object.hasOwn(WORKLOADS, kind);
