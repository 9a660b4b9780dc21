// Makes every record with all of its fields, in one order.
//
// Guards read these records many times for each fact, and V8 reads objects of one shape several
// times faster than objects of many. JSON leaves undefined fields out, so none of them is stored.
import type { Trail, TrailName, Trails } from '../../machines/knowledge.js';
import { keptObject } from './kept-objects.js';
import type { AttachmentRecord, MountRecord, PodRecord, VolumeRecord } from './records.js';
import { shareNames } from './share-names.js';
import { sharedText } from './shared-text.js';

/** Has the compiler insist on the optional fields too. */
export type Whole<Row> = { [Field in keyof Required<Row>]: Row[Field] };

/** The fields that must be given; the rest may be, as when a stored row is read. */
type Given<Row, Field extends keyof Row> = Pick<Row, Field> & Partial<Row>;

export const newTrail = (from: Trail = {}): Whole<Trail> => ({
  started: from.started,
  failure: from.failure,
  succeededAt: from.succeededAt,
  idleAt: from.idleAt,
});

const VOLUME_TRAILS = {
  provision: undefined,
  bind: undefined,
  resize: undefined,
  delete: undefined,
};
const ATTACHMENT_TRAILS = { attach: undefined, unstage: undefined, detach: undefined };
const MOUNT_TRAILS = { mount: undefined, wait: undefined, unmount: undefined };
const POD_TRAILS = {
  schedule: undefined,
  sandbox: undefined,
  run: undefined,
  stop: undefined,
  remove: undefined,
  teardown: undefined,
};

/** `empty` is shared, and never written to. */
function trailsLike(empty: Trails, from: Trails | undefined): Trails {
  let trails = empty;
  for (const key in from) {
    const name = key as TrailName;
    const trail = from[name];
    if (!trail) continue;
    if (trails === empty) trails = { ...empty };
    trails[name] = newTrail(trail);
  }
  return trails;
}

export function newVolume(from: Given<VolumeRecord, 'id'>): Whole<VolumeRecord> {
  const volume = {
    id: from.id,
    names: from.names ?? [],
    namespace: sharedText(from.namespace),
    uniqueName: from.uniqueName,
    claims: from.claims?.map(keptObject) ?? [],
    persistentVolumes: from.persistentVolumes?.map(keptObject) ?? [],
    attachments: from.attachments?.map(newAttachment) ?? [],
    mounts: from.mounts?.map(newMount) ?? [],
    trails: trailsLike(VOLUME_TRAILS, from.trails),
    notes: from.notes,
    lastDetachAt: from.lastDetachAt,
    seenAt: from.seenAt ?? 0,
    changedAt: from.changedAt,
    isHistory: from.isHistory,
    holdUntil: from.holdUntil,
    lateSince: from.lateSince,
    wakeAt: from.wakeAt,
    value: sharedText(from.value),
    timers: from.timers,
    findings: from.findings,
    raised: from.raised,
    timing: from.timing,
  };
  shareNames(volume);
  return volume;
}

export function newAttachment(
  from: Given<AttachmentRecord, 'node' | 'seenAt'>,
): Whole<AttachmentRecord> {
  return {
    node: sharedText(from.node),
    object: from.object && keptObject(from.object),
    trails: trailsLike(ATTACHMENT_TRAILS, from.trails),
    seenAt: from.seenAt,
    attachedAt: from.attachedAt,
    detachBeganAt: from.detachBeganAt,
    inUseSince: from.inUseSince,
    listedSince: from.listedSince,
    unlistedAt: from.unlistedAt,
    relisted: from.relisted,
    firstUnlistedAt: from.firstUnlistedAt,
    forced: from.forced,
    value: sharedText(from.value),
    timers: from.timers,
    findings: from.findings,
    raised: from.raised,
    timing: from.timing,
  };
}

export function newMount(from: Given<MountRecord, 'podId'>): Whole<MountRecord> {
  return {
    podId: from.podId,
    trails: trailsLike(MOUNT_TRAILS, from.trails),
    podVolume: from.podVolume,
    claim: from.claim,
    specName: from.specName,
    unused: from.unused,
    presumedNode: from.presumedNode,
    value: sharedText(from.value),
    timers: from.timers,
    findings: from.findings,
    raised: from.raised,
    timing: from.timing,
  };
}

export function newPod(from: Given<PodRecord, 'id' | 'seenAt'>): Whole<PodRecord> {
  return {
    id: from.id,
    names: from.names ?? [],
    volumeIds: from.volumeIds ?? [],
    uid: from.uid,
    namespace: sharedText(from.namespace),
    name: from.name,
    node: sharedText(from.node),
    object: from.object && keptObject(from.object),
    trails: trailsLike(POD_TRAILS, from.trails),
    seenAt: from.seenAt,
    sandboxedAt: from.sandboxedAt,
    ranUntil: from.ranUntil,
    eventSource: sharedText(from.eventSource),
  };
}
