// Stamps the model's objects and messages, and says what a watcher would see of them.
import {
  fixedOrdinal,
  type Json,
  manifestOf,
  ownerKindOf,
  type Setting,
  type Stored,
  secondsText,
  snapshotRef,
  uidOf,
  wordsOf,
} from './manifests.js';
import { MESSAGES } from './messages.js';
import { type ApiObject, type ApiObjects, keyOf } from './objects.js';
import { apiNameOf, type Message } from './step.js';

/** A watch record without its `observedAt`, or a line of a node's kubelet log. */
export type Sent =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED'; object: Json }
  | { type: 'LOG'; node: string; text: string; message: Message };

export interface StoredEvent {
  message: Message;
  /** That of the pod which it is about. */
  generation?: number;
  ordinal: number;
  version: number;
  count: number;
  firstAt: number;
  lastAt: number;
}

function milestones(object: ApiObject): (keyof Stored['stamps'] | false)[] {
  const isPod = object.kind === 'Pod';
  const isClaim = object.kind === 'PersistentVolumeClaim';
  const isSnapshot = object.kind === 'VolumeSnapshot' || object.kind === 'VolumeSnapshotContent';
  return [
    'deleting' in object && object.deleting && 'deleting',
    isPod && object.node !== null && 'scheduled',
    ((isPod && object.phase === 'running') || (object.kind === 'Node' && object.ready)) &&
      'started',
    ((isPod && object.phase === 'stopped') || (object.kind === 'Node' && !object.ready)) &&
      'stopped',
    isSnapshot && (object.phase === 'cut' || object.phase === 'ready') && 'started',
    isClaim && object.modify === 'inProgress' && 'started',
    ((isSnapshot && !!object.error) || (isClaim && !!object.modifyError)) && 'failed',
  ];
}

/** Twelve hex digits of a UID, the same for the same key and first version. */
const ordinalOf = (key: string, version: number): number =>
  [...key].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 2 ** 36, 1) * 2 ** 12 +
  version;

export class ApiServer {
  /** Each name counts its own versions, so that the order of unrelated changes leaves no trace. */
  versions: Readonly<Record<string, number>> = {};
  objects: Readonly<Record<string, Stored>> = {};
  events: Readonly<Record<string, StoredEvent>> = {};

  constructor(readonly setting: Setting) {}

  copy(): ApiServer {
    return Object.assign(new ApiServer(this.setting), this);
  }

  private nameOf(object: ApiObject): string {
    return object.kind === 'Pod' ? apiNameOf(this.setting.profile, object.index) : keyOf(object);
  }

  private nextVersion(key: string): number {
    const version = (this.versions[key] ?? 0) + 1;
    this.versions = { ...this.versions, [key]: version };
    return version;
  }

  /** Makes the objects these, and returns the changes. */
  write(objects: ApiObjects, now: number): Sent[] {
    const sent: Sent[] = [];
    const next: Record<string, Stored> = {};
    for (const [key, object] of Object.entries(objects)) {
      const known = this.objects[key];
      const text = JSON.stringify(object);
      if (known?.text === text) {
        next[key] = known;
        continue;
      }
      const version = this.nextVersion(this.nameOf(object));
      const stamps = { created: now, ...known?.stamps, changed: now };
      const reachedBefore = known ? milestones(known.object) : [];
      for (const milestone of milestones(object)) {
        if (milestone && !reachedBefore.includes(milestone))
          Object.assign(stamps, { [milestone]: now });
      }
      const uid =
        known?.uid ?? uidOf(this.setting.serial, fixedOrdinal(object) ?? ordinalOf(key, version));
      next[key] = { object, text, uid, version, stamps };
      sent.push({
        type: known ? 'MODIFIED' : 'ADDED',
        object: manifestOf(next[key], this.setting),
      });
    }
    for (const [key, known] of Object.entries(this.objects)) {
      if (key in objects) continue;
      const stamps =
        known.object.kind === 'Pod' ? { deleting: now, ...known.stamps } : known.stamps;
      sent.push({
        type: 'DELETED',
        object: manifestOf(
          { ...known, stamps, version: this.nextVersion(this.nameOf(known.object)) },
          this.setting,
        ),
      });
    }
    this.objects = next;
    return sent;
  }

  /** A repeat updates the same Event. */
  say(message: Message, now: number, times = 1): Sent {
    const wording = MESSAGES[message.name];
    if (wording.about === 'log') {
      const words = wordsOf(this.setting, message.pod, message.node);
      return { type: 'LOG', node: words.node, text: wording.text(words), message };
    }
    const pod = this.objects[`Pod${message.pod}`]?.object;
    const generation = pod?.kind === 'Pod' ? pod.generation : undefined;
    const key = `${message.name}${message.pod ?? ''} ${generation ?? ''}`;
    const known = this.events[key];
    const version = (known?.version ?? 0) + 1;
    const event = {
      message,
      generation,
      ordinal: ordinalOf(key, 0),
      firstAt: now,
      ...known,
      version,
      count: (known?.count ?? 0) + times,
      lastAt: now,
    };
    this.events = { ...this.events, [key]: event };
    return { type: known ? 'MODIFIED' : 'ADDED', object: this.eventManifest(event) };
  }

  /** Every object and Event, as a list would give them. */
  list(): Json[] {
    return [
      ...Object.values(this.objects).map((stored) => manifestOf(stored, this.setting)),
      ...Object.values(this.events).map((event) => this.eventManifest(event)),
    ];
  }

  private eventManifest({
    message,
    generation,
    ordinal,
    version,
    count,
    firstAt,
    lastAt,
  }: StoredEvent): Json {
    const { serial } = this.setting;
    const { about: kind, type, reason, component, text } = MESSAGES[message.name];
    const pod = this.objects[`Pod${message.pod}`]?.object;
    const words = wordsOf(
      this.setting,
      message.pod,
      message.node ?? (pod?.kind === 'Pod' ? (pod.node ?? 0) : 0),
      generation,
    );
    const { namespace } = words;
    const subjects: Record<string, Json> = {
      Pod: { namespace, name: words.pod, uid: words.podUid },
      PersistentVolumeClaim: { namespace, name: 'data', uid: uidOf(serial, 1) },
      PersistentVolume: { name: words.pv },
      VolumeSnapshot: snapshotRef(serial),
      VolumeSnapshotContent: { name: words.content },
      ReplicaSet: { kind: ownerKindOf(this.setting), namespace, name: 'web' },
    };
    return {
      kind: 'Event',
      apiVersion: 'v1',
      metadata: {
        name: `event.${ordinal}`,
        namespace: kind === 'VolumeSnapshotContent' ? 'default' : namespace,
        uid: uidOf(serial, ordinal),
        resourceVersion: String(version),
      },
      involvedObject: { kind, ...subjects[kind] },
      type,
      reason,
      message: text(words),
      source: {
        component,
        host: component === 'kubelet' && message.node !== undefined ? words.node : undefined,
      },
      count,
      firstTimestamp: secondsText(firstAt),
      lastTimestamp: secondsText(lastAt),
    };
  }
}
