// The model check's result, for a person.
import { counted } from '../program/terminal.js';
import type { Sweep } from '../verify/scenarios.js';
import type { Verification } from '../verify/verify.js';

const FAULTS = {
  none: 'no fault',
  once: 'each fault in one profile',
  each: 'each fault in each profile',
};

function formatSweep({
  faults,
  withoutLoops,
  strikesEarly,
  profiles,
  deliveries,
  everyOrder,
  disturbances,
  userActions,
}: Sweep): string {
  const what = `${FAULTS[faults]}${withoutLoops ? ', but no loop' : ''}${strikesEarly ? ', struck early' : ''}${profiles ? ` (${profiles.join(', ')})` : ''}`;
  const order = `steps in ${everyOrder ? 'every order' : 'turn'}`;
  return `  ${[what, deliveries.join(', '), order, counted(disturbances, 'disturbance'), ...(userActions ? [counted(userActions, 'user action')] : [])].join('; ')}`;
}

export function formatVerification(result: Verification): string {
  const { properties, bounds, incomplete, counterexamples } = result;
  const count = (amount: number): string => amount.toLocaleString('en-US');
  const verdict = (holds: boolean | null): string =>
    holds === null ? 'unknown' : holds ? 'holds' : 'FAILS';
  const lines = [
    ...properties.flatMap(({ name, holds, statement, detail }) => [
      `${name.padEnd(9)}${verdict(holds).padEnd(8)}${statement}`,
      ...(name === 'live' && detail ? detail.split('; ').map((part) => `  ${part}`) : []),
    ]),
    '',
    `${count(result.states)} states and ${count(result.transitions)} transitions in ${result.scenarios} scenarios.`,
    `Bounds: ${bounds.volumes} volume, ${bounds.nodes} nodes, ${bounds.pods} pods; one fault and one delivery switch at a time.`,
    `Profiles: ${bounds.profiles.join(', ')}.`,
    ...bounds.sweeps.map(formatSweep),
    ...(result.mutants ?? []).map(
      ({ chart, name, caughtBy }) =>
        `without ${chart}.${name}: ${caughtBy ? `caught by ${caughtBy}` : 'SURVIVES'}`,
    ),
    ...incomplete.map(
      (name) => `incomplete: ${name} has more than ${count(bounds.maxStates)} states`,
    ),
    ...counterexamples.flatMap(({ property, detail, scenario, story, isReproduced }) => [
      '',
      `${property}: ${detail} (${scenario})`,
      ...story,
      ...(isReproduced
        ? []
        : ['A fresh monitor passes this run, so the state key merges states that differ.']),
    ]),
  ];
  return `${lines.join('\n')}\n`;
}
