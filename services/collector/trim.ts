import type { ObjectKind } from '../../schemas/fact.js';
import { type KubernetesObject, kubernetesObjectSchema } from '../../schemas/kubernetes.js';
import { malformed, type Unreadable } from '../ingest/reading.js';
import { RESOURCES } from './resources.js';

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
export function trim(kind: ObjectKind, item: object): { object: object } | Unreadable {
  const parsed = parseObject(kind, item);
  if ('unreadable' in parsed) return parsed;
  const { apiVersion } = RESOURCES[kind];
  return { object: { apiVersion, ...(project(item, parsed) as object), kind } };
}
