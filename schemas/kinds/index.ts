// The kinds that volstate reads. The collector, ingest and the facts follow from this list.
import { z } from 'zod';
import { csiDriver } from './csi-driver.js';
import { csiNode } from './csi-node.js';
import type { Kind, Listing, StatefulKind } from './descriptor.js';
import { event } from './event.js';
import { namespace } from './namespace.js';
import { node } from './node.js';
import { persistentVolume } from './persistent-volume.js';
import { persistentVolumeClaim } from './persistent-volume-claim.js';
import { pod } from './pod.js';
import { storageClass } from './storage-class.js';
import { volumeAttachment } from './volume-attachment.js';
import { volumeAttributesClass } from './volume-attributes-class.js';
import { volumeSnapshot } from './volume-snapshot.js';
import { volumeSnapshotContent } from './volume-snapshot-content.js';

export type { Listing } from './descriptor.js';

const DESCRIPTORS = {
  Pod: pod,
  PersistentVolumeClaim: persistentVolumeClaim,
  PersistentVolume: persistentVolume,
  Node: node,
  VolumeAttachment: volumeAttachment,
  StorageClass: storageClass,
  CSIDriver: csiDriver,
  Event: event,
  CSINode: csiNode,
  Namespace: namespace,
  VolumeAttributesClass: volumeAttributesClass,
  VolumeSnapshot: volumeSnapshot,
  VolumeSnapshotContent: volumeSnapshotContent,
};

type Descriptor = (typeof DESCRIPTORS)[keyof typeof DESCRIPTORS];
type ObjectSchema = Descriptor['schema'];
type FactSchema = Extract<Descriptor, { factSchema: unknown }>['factSchema'];

export type KubernetesObject = z.infer<ObjectSchema>;
export type StatefulObject = Exclude<KubernetesObject, { kind: 'Event' }>;
export type ObjectKind = KubernetesObject['kind'];
export type ObjectFact = z.infer<FactSchema>;

type OfKind<Union, Name> = Extract<Union, { kind: Name }>;

/** Its type refuses a descriptor that is incomplete, or that stands under another kind's name. */
export const KINDS: {
  readonly [Name in ObjectKind]: Name extends 'Event'
    ? Kind<OfKind<KubernetesObject, Name>>
    : StatefulKind<OfKind<KubernetesObject, Name>, OfKind<ObjectFact, Name>>;
} = DESCRIPTORS;

type NonEmpty<Item> = [Item, ...Item[]];

const names = Object.keys(KINDS) as NonEmpty<ObjectKind>;
const descriptors = Object.values(DESCRIPTORS);

export const objectKindSchema = z.enum(names);

const NAMES: ReadonlySet<unknown> = new Set(names);

export const isObjectKind = (kind: unknown): kind is ObjectKind => NAMES.has(kind);

export const isOptional = (kind: ObjectKind): boolean => KINDS[kind].resource.isOptional === true;

export const kubernetesObjectSchema = z.discriminatedUnion(
  'kind',
  descriptors.map(({ schema }) => schema) as NonEmpty<ObjectSchema>,
  { error: `expected a ${names.slice(0, -1).join(', ')} or ${names.at(-1)}` },
);

export const objectFactSchemas = descriptors.flatMap((each) =>
  'factSchema' in each ? [each.factSchema] : [],
) as NonEmpty<FactSchema>;

/** The descriptor of an object or of its fact, to be used on that object or fact alone. */
export function descriptorOf({
  kind,
}: StatefulObject | ObjectFact): StatefulKind<StatefulObject, ObjectFact> {
  return KINDS[kind];
}

/** An object's state in one line. */
export function objectText(object: ObjectFact, listing?: Listing): string {
  const prefix = 'namespace' in object && object.namespace ? `${object.namespace}/` : '';
  const phrases = object.deleted ? ['deleted'] : descriptorOf(object).text(object, listing);
  return `${object.kind} ${prefix}${object.name}: ${phrases.filter(Boolean).join(', ')}`;
}
