// Objects as they are named on a command line, in any of kubectl's spellings.
import type { ObjectName } from '../monitor/index.js';
import { UserError } from '../program/user-error.js';

const SPELLINGS: [ObjectName['kind'], RegExp][] = [
  ['pod', /^(?:po|pods?)$/i],
  ['pvc', /^(?:pvc|persistentvolumeclaims?)$/i],
  ['pv', /^(?:pv|persistentvolumes?)$/i],
  ['node', /^(?:no|nodes?)$/i],
  ['deployment', /^(?:deploy|deployments?)(?:\.apps)?$/i],
  ['statefulset', /^(?:sts|statefulsets?)(?:\.apps)?$/i],
  ['namespace', /^(?:ns|namespaces?)$/i],
];
const NAME = /^(?<type>[a-z.]+)\/(?:(?<namespace>[\w.-]+)\/)?(?<name>[\w.-]+)$/i;

export function parseObjectName(text: string, namespace: string | undefined): ObjectName {
  const parts = NAME.exec(text)?.groups;
  const [kind] = SPELLINGS.find(([, spelling]) => spelling.test(parts?.type ?? '')) ?? [];
  if (!kind || !parts?.name) {
    const kinds = SPELLINGS.map(([each]) => each).join(', ');
    throw new UserError(`${text}: expected KIND/NAME, where KIND is one of ${kinds}`);
  }
  const { name } = parts;
  return { kind, name, namespace: kind === 'namespace' ? name : (parts.namespace ?? namespace) };
}
