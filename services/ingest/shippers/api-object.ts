// API objects that arrive outside a watch: pulled, listed, or returned by a request.

import {
  isObjectKind,
  KINDS,
  type KubernetesObject,
  kubernetesObjectSchema,
} from '../../../schemas/kinds/index.js';
import { listSchema, typeMetaSchema } from '../../../schemas/shippers.js';
import { newestPastAt, objectFacts } from '../objects.js';
import { malformed } from '../reading.js';
import { type Context, emptyReading, type Part, type ShipperShape } from './context.js';

const API_VERSION = /^(?:([^/]+)\/)?v\w+$/;
const GROUPS = new Set<string>(
  Object.values(KINDS).flatMap(({ resource }) => [resource.group, ...(resource.otherGroups ?? [])]),
);

/** An API object that volstate has no use for. Longhorn and Calico have a kind `Node` of their own. */
export function isForeign(value: unknown): boolean {
  if (!typeMetaSchema.validate(value)) return false;
  const { kind, apiVersion } = value;
  if (!kind || !apiVersion) return false;
  const parts = API_VERSION.exec(apiVersion);
  return !(isObjectKind(kind) && parts && GROUPS.has(parts[1] ?? ''));
}

/** An object, or each item of a list, as true for its own moment only. */
export function readSnapshots(
  value: unknown,
  context: Context,
  isDeleted: (object: KubernetesObject) => boolean = () => false,
): Part[] {
  const parts = itemsOf(value).map((item): Part => {
    if (isForeign(item)) return emptyReading(context);
    const { data: object, error } = kubernetesObjectSchema.safeParse(item);
    if (error) return malformed(error);
    return {
      cluster: context.cluster,
      observedAt: context.observedAt,
      contentAt: () => newestPastAt(object),
      facts: (envelope) =>
        objectFacts(object, { envelope, via: 'snapshot', deleted: isDeleted(object) }),
    };
  });
  return parts.length > 0 ? parts : [emptyReading(context)];
}

/** The items of a typed list, such as a PodList, do not repeat their kind. */
function itemsOf(value: unknown): unknown[] {
  const { data: list } = listSchema.safeParse(value);
  if (!list) return [value];
  const kind = list.kind.slice(0, -'List'.length);
  return (list.items ?? []).map((item) => ({ kind, apiVersion: list.apiVersion, ...item }));
}

export const bareObjectShape: ShipperShape = {
  fits: (value) => 'kind' in value && ('metadata' in value || 'items' in value),
  read: (value, outer) => readSnapshots(value, outer),
};
