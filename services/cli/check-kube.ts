// `check --kube`: one list of the current cluster, and the states of a named object's volumes.
import type { Config } from '../../schemas/config.js';
import type { Finding } from '../../schemas/finding.js';
import type { VolumeSummary } from '../../schemas/inspector.js';
import { type ObjectName, type VolumeStates, volumesOf } from '../monitor/census.js';
import type { Fleet } from '../monitor/fleet.js';
import type { FiniteInput } from '../pipeline/judge-input.js';
import { printable, warn } from '../program/terminal.js';
import { UserError } from '../program/user-error.js';

const NAME =
  /^(?:(?<pod>po|pods?)|pvc|persistentvolumeclaims?)\/(?:(?<namespace>[\w.-]+)\/)?(?<name>[\w.-]+)$/i;

export function parseObjectName(text: string, namespace: string | undefined): ObjectName {
  const parts = NAME.exec(text)?.groups;
  if (!parts?.name) throw new UserError(`--kube ${text}: expected pod/NAME or pvc/NAME`);
  return {
    kind: parts.pod ? 'pod' : 'pvc',
    name: parts.name,
    namespace: parts.namespace ?? namespace,
  };
}

export async function kubeInput(config: Config): Promise<FiniteInput> {
  const { listOnce } = await import('../collector/list-once.js');
  const { facts, records } = await listOnce(config, warn);
  return {
    batches: [facts],
    counts: { records, recognised: records, unreadable: 0 },
    shortfall: () => undefined,
  };
}

/** The object's volumes, and the findings about them or it. */
export function focusOn(
  object: ObjectName,
  fleet: Fleet,
  findings: Finding[],
): { volumes: VolumeStates[]; findings: Finding[] } {
  const { kind, name, namespace } = object;
  const volumes = fleet
    .states()
    .map((state) => volumesOf(state, object))
    .find(Boolean);
  if (!volumes)
    throw new UserError(
      `${kind}/${name} was not found in ${namespace ? `namespace ${namespace}` : 'any namespace'}`,
    );
  const isIt = (label: string): boolean =>
    namespace ? label === `${namespace}/${name}` : label.endsWith(`/${name}`);
  const isAbout = ({ pods, claim }: Finding): boolean =>
    (kind === 'pod' && pods.some(isIt)) ||
    (claim !== null && volumes.some((volume) => volume.claim === claim));
  return { volumes, findings: findings.filter(isAbout) };
}

export const isAmong =
  (volumes: VolumeStates[]): ((volume: VolumeSummary) => boolean) =>
  ({ name, claim }) =>
    volumes.some((each) => (each.claim === null ? each.name === name : each.claim === claim));

export function formatVolumes(volumes: VolumeStates[]): string {
  const lines = volumes.flatMap(({ name, claim, states, attachments, mounts }) => [
    `Volume ${name ?? '(none yet)'}${claim ? `, claim ${claim}` : ''}: ${states.join(', ')}`,
    ...attachments.map((each) => `  on node ${each.node}: ${each.states.join(', ')}`),
    ...mounts.map((each) => `  in pod ${each.pod}: ${each.states.join(', ')}`),
  ]);
  return `${(lines.length > 0 ? lines : ['It has no persistent volumes.']).map(printable).join('\n')}\n\n`;
}
