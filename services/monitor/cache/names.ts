// The keys under which a volume's many names are indexed.
import type { ClaimRef } from '../../../schemas/fact.js';

/** A template would make a rope, which takes 32 bytes more for as long as it is kept. */
const keyOf = (prefix: string, name: string): string => [prefix, name].join(':');

export const persistentVolumeKey = (name: string): string => keyOf('pv', name);
export const attachmentKey = (name: string): string => keyOf('va', name);
export const uidKey = (uid: string): string => keyOf('uid', uid);
export const claimKey = ({ namespace = '', name }: ClaimRef): string =>
  keyOf('claim', `${namespace}/${name}`);

/** The name that a key was made from. */
export const nameOf = (key: string): string => key.slice(key.indexOf(':') + 1);
const isKeyOf = (prefix: string, key: string): boolean =>
  key[prefix.length] === ':' && key.startsWith(prefix);
export const hasKey = (prefix: string, keys: string[]): boolean =>
  keys.some((key) => isKeyOf(prefix, key));
export const keyedAs = (prefix: string, keys: string[]): string[] =>
  keys.filter((key) => isKeyOf(prefix, key)).map(nameOf);

/** A shorter CSI handle, such as `1`, may also be another driver's. */
const MIN_GLOBAL_HANDLE_LENGTH = 16;

const IN_TREE_DISK = /^kubernetes\.io\/(?:aws-ebs|gce-pd|cinder|azure-disk|vsphere-volume)\/(.+)$/s;
const CSI = /^kubernetes\.io\/csi\/([^^]+)\^(.+)$/s;
const PER_POD = /^[^^]*\/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})-([^/]+)$/;

/** One disk has one key, whether it is named in-tree, by its CSI driver or by the cloud. */
export function diskKey(id: string): string {
  const bare = /^(?:aws:\/\/[^/]*\/|projects\/UNSPECIFIED\/\w+\/[^/]+\/disks\/)(.+)$/.exec(id)?.[1];
  return keyOf('disk', bare ?? (/^\/subscriptions\//i.test(id) ? id.toLowerCase() : id));
}

export type UniqueName = { key: string; driver?: string } | { podUid: string; specName: string };

/** Reads a name as `volumesInUse` and the logs give it. */
export function readUniqueName(uniqueName: string): UniqueName {
  const [, driver, handle] = CSI.exec(uniqueName) ?? [];
  if (driver && handle) {
    const isGlobal = handle.length >= MIN_GLOBAL_HANDLE_LENGTH || driver === 'ebs.csi.aws.com';
    return { key: isGlobal ? diskKey(handle) : keyOf('unique', uniqueName), driver };
  }
  const plugin = /^kubernetes\.io\/[^/]+/.exec(uniqueName)?.[0];
  const diskId = IN_TREE_DISK.exec(uniqueName)?.[1];
  if (diskId) return { key: diskKey(diskId), driver: plugin };
  const [, podUid, specName] = PER_POD.exec(uniqueName) ?? [];
  return podUid && specName
    ? { podUid, specName }
    : { key: keyOf('unique', uniqueName), driver: plugin };
}

export function uniqueKey(uniqueName: string | undefined): string | undefined {
  const read = uniqueName === undefined ? undefined : readUniqueName(uniqueName);
  return read && 'key' in read ? read.key : undefined;
}

export function driverIn(uniqueName: string | undefined): string | undefined {
  const read = uniqueName === undefined ? undefined : readUniqueName(uniqueName);
  return read && 'key' in read ? read.driver : undefined;
}

/** Provisioners name their PVs so; a pod volume is rarely given such a name. */
export const looksLikePersistentVolume = (name: string): boolean =>
  /^pvc?-[0-9a-f]{8}|-pv-[0-9a-f]{8}/.test(name);
