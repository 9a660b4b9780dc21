// What the collector asks an API server for, and what it keeps of the answers.
import {
  KINDS,
  type KubernetesObject,
  kubernetesObjectSchema,
  type ObjectKind,
  objectKindSchema,
} from '../../schemas/kinds/index.js';
import { malformed, type Unreadable } from '../ingest/reading.js';

export const KINDS_IN_LIST_ORDER: readonly ObjectKind[] = objectKindSchema.options.toSorted(
  (a, b) => KINDS[a].resource.listOrder - KINDS[b].resource.listOrder,
);

export const pluralOf = (kind: ObjectKind): string => KINDS[kind].resource.plural;

/** The versions to ask for, newest first. */
export function versionsOf(kind: ObjectKind): string[] {
  const { version, olderVersions = [] } = KINDS[kind].resource;
  return [version, ...olderVersions];
}

function apiVersionOf(kind: ObjectKind, version = KINDS[kind].resource.version): string {
  const { group } = KINDS[kind].resource;
  return group ? `${group}/${version}` : version;
}

/** The collection of a kind, in one namespace or across all. */
export function pathOf(kind: ObjectKind, version?: string, namespace?: string): string {
  const { group, namespaced } = KINDS[kind].resource;
  const scope = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `/${group ? 'apis' : 'api'}/${apiVersionOf(kind, version)}${scope}/${pluralOf(kind)}`;
}

/** The items of a list do not state their kind. */
export function parseObject(kind: ObjectKind, item: object): KubernetesObject | Unreadable {
  const { data, error } = kubernetesObjectSchema.safeParse({ ...item, kind });
  return data ?? malformed(error);
}

/** The parts of `original` that `parsed` has too, as they were written: times stay text. */
function project(original: unknown, parsed: unknown): unknown {
  if (typeof parsed !== 'object' || parsed === null) return original;
  const parts = original as Record<string, unknown>;
  if (Array.isArray(parsed)) return parsed.map((part, index) => project(parts[index], part));
  return Object.fromEntries(
    Object.entries(parsed).map(([key, part]) => [key, project(parts[key], part)]),
  );
}

/** Cuts an object down to what ingest's own schema reads, so that the two cannot drift apart. */
export function trim(
  kind: ObjectKind,
  item: object,
  version?: string,
): { object: object } | Unreadable {
  const parsed = parseObject(kind, item);
  if ('unreadable' in parsed) return parsed;
  const apiVersion = apiVersionOf(kind, version);
  return { object: { apiVersion, ...(project(item, parsed) as object), kind } };
}
