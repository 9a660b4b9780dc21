// Object changes in a form in which a recording's and the model's can be compared.
import type { ApiObject } from '../../../machines/model/objects.js';

/** A watch keeps its changes in order. The claim's snapshot finalizer counts as a watch of its own. */
export type Watch = ApiObject['kind'] | 'finalizer';

export interface Change {
  watch: Watch;
  /** What has become of which object. */
  text: string;
}

/** The snapshot controller writes these once it has seen the content change. */
export const ECHOES: readonly Watch[] = ['VolumeSnapshot', 'finalizer'];

function textOf(object: ApiObject | undefined, ...leftOut: string[]): string {
  if (!object) return 'is removed';
  const fields = Object.entries(object)
    .filter(([field, value]) => value && !['kind', 'index', 'node', ...leftOut].includes(field))
    .map(([field, value]) => (value === true ? field : `${field}=${value}`));
  if (object.kind === 'Pod' && object.node !== null) fields.push(`node=${object.node}`);
  return `becomes {${fields.sort().join(', ')}}`;
}

const isSource = (object: ApiObject | undefined): boolean =>
  object?.kind === 'PersistentVolumeClaim' && object.isSnapshotSource === true;

export function changesOf(key: string, before?: ApiObject, next?: ApiObject): Change[] {
  const watch = (next ?? before)?.kind;
  if (!watch) return [];
  const changes: Change[] = [];
  const text = textOf(next, 'isSnapshotSource');
  // The scheduler takes back a complaint only by placing the pod.
  const onlyDropsComplaint = watch === 'Pod' && text === textOf(before, 'unschedulable');
  if (text !== textOf(before, 'isSnapshotSource') && !onlyDropsComplaint)
    changes.push({ watch, text: `${key} ${text}` });
  if (isSource(before) !== isSource(next)) {
    const verb = isSource(next) ? 'gets' : 'loses';
    changes.push({ watch: 'finalizer', text: `${key} ${verb} the snapshot's finalizer` });
  }
  return changes;
}
