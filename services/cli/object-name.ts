// Objects as they are named on a command line, in any of kubectl's spellings.
import { kindOf } from '../../schemas/kinds/names.js';
import type { ObjectName } from '../monitor/index.js';
import { UserError } from '../program/user-error.js';

const TAKEN_KINDS = new Map<string, ObjectName['kind']>([
  ['Pod', 'pod'],
  ['PersistentVolumeClaim', 'pvc'],
  ['PersistentVolume', 'pv'],
  ['Node', 'node'],
  ['Deployment', 'deployment'],
  ['StatefulSet', 'statefulset'],
  ['Namespace', 'namespace'],
]);
const NAME = /^(?<type>[a-z\d.]+)\/(?:(?<namespace>[\w.-]+)\/)?(?<name>[\w.-]+)$/i;

export function parseObjectName(text: string, namespace: string | undefined): ObjectName {
  const parts = NAME.exec(text)?.groups;
  const kind = TAKEN_KINDS.get(kindOf(parts?.type ?? ''));
  if (!kind || !parts?.name) {
    const kinds = [...TAKEN_KINDS.values()].join(', ');
    throw new UserError(`${text}: expected KIND/NAME, where KIND is one of ${kinds}`);
  }
  const { name } = parts;
  return { kind, name, namespace: kind === 'namespace' ? name : (parts.namespace ?? namespace) };
}
