// Links claim names to volumes. A name is reused; a UID is not.
import { exists } from '../../machines/evidence.js';
import { isPastMounts, removedAt } from '../../machines/pod-state.js';
import type { ClaimRef } from '../../schemas/fact.js';
import { claimKey, keyedAs, uidKey } from './names.js';
import type { VolumeRecord } from './records.js';
import type { ClusterState } from './state.js';
import { dropMount, dropName, findVolume, moveMount, volumeNamed } from './volumes.js';

/** The volume that has the claim's name on behalf of another claim. */
export function rivalFor(state: ClusterState, claim: ClaimRef): VolumeRecord | undefined {
  const holder = findVolume(state, claimKey(claim));
  if (!holder || claim.uid === undefined || holder.names.includes(uidKey(claim.uid)))
    return undefined;
  return keyedAs('uid', holder.names).length > 0 ? holder : undefined;
}

/** A claim first named without its namespace is this one, once the namespace is known. */
function adoptBareName(state: ClusterState, claim: ClaimRef): void {
  const bareKey = claimKey({ name: claim.name });
  const bare = claim.namespace ? findVolume(state, bareKey) : undefined;
  if (!bare || (bare.namespace ?? claim.namespace) !== claim.namespace) return;
  dropName(state, volumeNamed(state, [claimKey(claim)], bare), bareKey);
}

/** The namespace of a claim that is named without one, if only one has a claim of that name. */
export function soleNamespaceOf(state: ClusterState, { name }: ClaimRef): string | undefined {
  if (name === undefined) return undefined;
  const [namespace, ...others] = [...state.namespacesInUse.keys()].filter((each) =>
    state.volumeByName.has(claimKey({ namespace: each, name })),
  );
  return others.length === 0 ? namespace : undefined;
}

/** The keys of a claim that something else refers to. It takes no name from another claim. */
export function claimKeys(
  state: ClusterState,
  claim: ClaimRef | undefined,
): (string | undefined)[] {
  if (!claim) return [];
  const byUid = claim.uid === undefined ? undefined : uidKey(claim.uid);
  if (claim.name === undefined || rivalFor(state, claim)) return [byUid];
  adoptBareName(state, claim);
  return [byUid, claimKey(claim)];
}

/** Gives the name to a new claim, with the pods that were waiting for it. */
export function takeOverName(
  state: ClusterState,
  rival: VolumeRecord,
  claim: ClaimRef,
  at: number,
): void {
  dropName(state, rival, claimKey(claim));
  rival.claims = rival.claims.map((old) =>
    old.name === claim.name && exists(old) ? { ...old, deleted: true, at } : old,
  );
  const volume = volumeNamed(state, claimKeys(state, claim));
  for (const mount of rival.mounts) {
    const pod = state.tables.pods.get(mount.podId);
    if (!pod || mount.claim !== claim.name || isPastMounts(pod) || removedAt(pod) !== undefined)
      continue;
    dropMount(state, rival, mount);
    moveMount(state, mount, volume, pod);
  }
  state.touch(rival, { at, isHistory: false });
}
