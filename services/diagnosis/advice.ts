// Why an incident happened, and where to look first.
import { isOnDeadNode } from '../../machines/pod-state.js';
import type { NextStep } from '../../schemas/finding.js';
import type { Incident } from './incident.js';
import type { Parties } from './parties.js';

export interface Advice {
  cause: string | null;
  nextSteps: NextStep[];
}

const quote = (word: string): string =>
  /^\w[\w./:@-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

function look(kind: string, label: string): NextStep {
  const [name = '', namespace] = label.split('/').reverse();
  const command = `kubectl describe ${kind} ${quote(name)}${namespace ? ` -n ${quote(namespace)}` : ''}`;
  return { text: `Look at the ${kind}.`, command, risk: null };
}

export function advise({ here, claim }: Incident, { failure, holders, pods }: Parties): Advice {
  const dead = [...holders, ...(here ? [here] : [])].find(isOnDeadNode);
  const cause = dead ? `Node ${dead.nodeName} is not Ready.` : (failure?.message ?? null);
  const nextSteps = [
    ...pods.slice(0, 1).map((pod) => look('pod', pod)),
    ...(claim ? [look('pvc', claim)] : []),
    ...holders.flatMap(({ nodeName }) => (nodeName ? [look('node', nodeName)] : [])),
  ];
  return { cause, nextSteps };
}
