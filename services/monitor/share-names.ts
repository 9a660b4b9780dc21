// Has a volume keep one copy in memory of each long name that its objects repeat.
import type { VolumeRecord } from './records.js';

/** The same text, as a slice of the key that ends in it, which V8 does not copy. */
function withinKey({ names }: VolumeRecord, prefix: string, name: string): string {
  const length = prefix.length + name.length;
  const key = names.find((each) => each.length === length && each.endsWith(name));
  return key?.slice(prefix.length) ?? name;
}

export function shareNames(volume: VolumeRecord): void {
  const [pv] = volume.persistentVolumes;
  if (!pv) return;
  const { name, claim: claimRef } = pv;
  pv.name = withinKey(volume, 'pv:', name);
  if (pv.uniqueName === volume.uniqueName) pv.uniqueName = volume.uniqueName;
  for (const claim of volume.claims) {
    if (claim.volumeName === name) claim.volumeName = pv.name;
    if (claim.uid === undefined || claimRef?.uid !== claim.uid) continue;
    claim.uid = withinKey(volume, 'uid:', claim.uid);
    pv.claim = { namespace: claimRef.namespace, name: claimRef.name, uid: claim.uid };
    if (claim.name === claimRef.name) claim.name = claimRef.name;
  }
  for (const { object } of volume.attachments) {
    if (!object) continue;
    object.name = withinKey(volume, 'va:', object.name);
    if (object.volumeName === name) object.volumeName = pv.name;
  }
}
