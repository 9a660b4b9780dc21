// A collector's first list of a cluster at rest, made of the simulator's objects.
import { PROFILES } from '../../../dist/machines/model/cluster.js';
import {
  configurationOf,
  manifestOf,
  uidOf,
  wordsOf,
} from '../../../dist/machines/model/manifests.js';
import { cached } from './cache.js';
import { heartbeat, START_AT } from './copies.js';

const VOLUMES_PER_NODE = 25;
const MOUNTED_PER_STUCK = 50;
const LIST_MS = 10_000;
const [profile] = PROFILES;
const createdAt = START_AT - 3_600_000;
const stamps = { created: createdAt, changed: createdAt, scheduled: createdAt, started: createdAt };

const settingOf = (serial) => ({ profile, graceMs: 30_000, serial });
const nodeOf = (serial) => `node-${Math.floor(serial / VOLUMES_PER_NODE)}`;
const isStuck = (serial) => serial % (MOUNTED_PER_STUCK + 1) === MOUNTED_PER_STUCK;

function manifest(serial, ordinal, object) {
  const uid = uidOf(serial, ordinal);
  return manifestOf({ object, uid, version: serial + 1, stamps }, settingOf(serial));
}

function placed(serial, ordinal, object) {
  const whole = manifest(serial, ordinal, { index: 0, ...object });
  whole.spec.nodeName = nodeOf(serial);
  return whole;
}

const MAKERS = {
  PersistentVolumeClaim: (serial, kind) =>
    manifest(serial, 1, { kind, phase: 'bound', resize: 'none' }),
  PersistentVolume: (serial, kind) => manifest(serial, 4, { kind, phase: 'bound' }),
  Pod: (serial, kind) =>
    placed(serial, 2, { kind, node: 0, phase: isStuck(serial) ? 'scheduled' : 'running' }),
  VolumeAttachment: (serial, kind) =>
    placed(serial, 5, {
      kind,
      attached: !isStuck(serial),
      error: isStuck(serial) ? 'attachFailed' : undefined,
    }),
};

function* nodesOf(serials) {
  for (let first = 0; first < serials.length; first += VOLUMES_PER_NODE) {
    const node = manifest(first, 6, { kind: 'Node', index: 0, ready: true });
    const own = serials.slice(first, first + VOLUMES_PER_NODE);
    const nameOf = (serial) => wordsOf(settingOf(serial)).uniqueName;
    node.metadata.name = nodeOf(first);
    node.status.volumesInUse = own.map(nameOf);
    node.status.volumesAttached = own
      .filter((serial) => !isStuck(serial))
      .map((serial) => ({ name: nameOf(serial), devicePath: '' }));
    yield node;
  }
}

function* listOf(serials) {
  const kinds = ['StorageClass', 'CSIDriver', 'Node', 'Event', ...Object.keys(MAKERS)];
  const line = (at, record) =>
    JSON.stringify({ observedAt: new Date(at).toISOString(), ...record });
  const added = (object) => line(START_AT + LIST_MS / 2, { type: 'ADDED', object });
  for (const kind of kinds) yield line(START_AT, { type: 'LIST_START', kind });
  for (const object of configurationOf(profile, createdAt)) yield added(object);
  for (const node of nodesOf(serials)) yield added(node);
  for (const [kind, make] of Object.entries(MAKERS))
    for (const serial of serials) yield added(make(serial, kind));
  for (const kind of kinds) yield line(START_AT + LIST_MS, { type: 'LIST_END', kind });
  for (let beat = 2; beat <= 6; beat++) yield heartbeat(START_AT + beat * LIST_MS);
}

/**
 * Each volume has a namespace, claim, PV, attachment and running pod. For every 50 of them there
 * is one more whose attach fails.
 */
export const mountedVolumes = (mounted) =>
  cached(`mounted-${mounted}.jsonl`, () => {
    const length = mounted + Math.floor(mounted / MOUNTED_PER_STUCK);
    const serials = Array.from({ length }, (_, serial) => serial);
    const faults = serials.filter(isStuck).map((serial) => {
      const { pv, namespace } = wordsOf(settingOf(serial));
      const claim = `${namespace}/data`;
      return { rule: 'attach-stalled', volume: pv, claim, subject: nodeOf(serial) };
    });
    return { lines: listOf(serials), faults };
  });
