import type { ClaimRef } from './fact-base.js';

/** Optional fields as Kubernetes gives them: each may be null, false or empty. */
export type Maybe<T> = { [Key in keyof T]?: T[Key] | null | false };

/** Adds to `target` the fields that say something, so that facts stay small. */
export function withKnown<T extends object>(target: T, fields: Maybe<NoInfer<T>>): T {
  for (const key in fields) {
    const value: unknown = fields[key as keyof T];
    if (value === undefined || value === null || value === false || value === '') continue;
    if (Array.isArray(value) && value.length === 0) continue;
    target[key as keyof T] = value as T[keyof T];
  }
  return target;
}

/** The fields that say something, or nothing when none does. */
export function known<T extends object>(fields: Maybe<T>): Partial<T> | undefined {
  const result = withKnown<Partial<T>>({}, fields);
  return Object.keys(result).length > 0 ? result : undefined;
}

/** The known names of a pod or a claim, or nothing when there is none. */
export function objectRef({ namespace, name, uid }: Maybe<ClaimRef>): ClaimRef | undefined {
  if (!namespace && !name && !uid) return undefined;
  const ref: ClaimRef = {};
  if (namespace) ref.namespace = namespace;
  if (name) ref.name = name;
  if (uid) ref.uid = uid;
  return ref;
}

/** The newest of the times that are known. */
export function newest(times: (number | null | undefined)[]): number | undefined {
  let newestAt: number | undefined;
  for (const at of times) if (at && (newestAt === undefined || at > newestAt)) newestAt = at;
  return newestAt;
}
