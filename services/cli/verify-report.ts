// The model check's result, for a person.
import { PROPERTIES } from '../../machines/model/properties.js';
import { formatDuration } from '../../schemas/duration.js';
import { counted } from '../program/terminal.js';
import type { FixedResult, RaceResult, RaceVerification } from '../verify/races.js';
import type { Sweep } from '../verify/scenarios.js';
import type { MutantResult, ShortTimeout, Verification } from '../verify/verify.js';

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
  paced,
  quickStorage,
  crashes,
  staggered,
}: Sweep): string {
  const what = `${FAULTS[faults]}${withoutLoops ? ', but no loop or race' : ''}${strikesEarly ? ', struck early' : ''}${profiles ? ` (${profiles.join(', ')})` : ''}`;
  const order = `steps in ${everyOrder ? 'every order' : 'turn'}`;
  const parts = [
    what,
    deliveries.join(', '),
    `${order}${paced ? ", at Kubernetes' periods" : ''}${quickStorage ? ' with quick storage' : ''}`,
    `${counted(disturbances, 'disturbance')}${crashes ? ' (a timeout or a restart)' : ''}`,
    userActions && counted(userActions, 'user action'),
    staggered && 'no two timeouts alike',
  ];
  return `  ${parts.filter(Boolean).join('; ')}`;
}

const count = (amount: number): string => amount.toLocaleString('en-US');
const verdict = (holds: boolean | null): string =>
  holds === null ? 'unknown' : holds ? 'holds' : 'FAILS';

function formatMutants(mutants: MutantResult[]): string[] {
  const survivors = mutants.filter(({ caughtBy }) => !caughtBy);
  return [
    '',
    `${mutants.length - survivors.length} of ${mutants.length} mutants break a run. These do not:`,
    ...survivors.map(
      ({ chart, name, change, reason }) =>
        `  ${chart}.${name} ${change}: ${reason ?? 'SURVIVES, for no known reason'}`,
    ),
  ];
}

function formatShortTimeouts(timeouts: ShortTimeout[] = []): string[] {
  const lines = timeouts.map(
    ({ rule, timeoutMs, neededMs }) =>
      `  ${rule} is ${formatDuration(timeoutMs)}, and needs at least ${formatDuration(neededMs)}`,
  );
  return lines.length === 0
    ? []
    : [
        '',
        "These timeouts are too short for Kubernetes' own periods, so a healthy cluster can raise them:",
        ...lines,
      ];
}

export function formatVerification(result: Verification): string {
  const { properties, bounds, selected, incomplete, counterexamples } = result;
  const unjudged = Object.keys(PROPERTIES).filter(
    (each) => !properties.some(({ name }) => name === each),
  );
  const lines = [
    ...properties.flatMap(({ name, holds, statement, detail }) => [
      `${name.padEnd(9)}${verdict(holds).padEnd(8)}${statement}`,
      ...((name === 'live' || name === 'covered') && detail
        ? detail.split('; ').map((part) => `  ${part}`)
        : []),
    ]),
    '',
    `${count(result.states)} states and ${count(result.transitions)} transitions in ${counted(result.scenarios, 'scenario')}.`,
    `Bounds: ${bounds.volumes} volume, ${bounds.nodes} nodes, ${bounds.pods} pods; one fault and one delivery switch at a time.`,
    ...(selected
      ? [
          `Not judged: ${unjudged.join(', ')}. Only these scenarios were run:`,
          ...selected.map((name) => `  ${name}`),
        ]
      : [`Profiles: ${bounds.profiles.join(', ')}.`, ...bounds.sweeps.map(formatSweep)]),
    ...(result.mutants ? formatMutants(result.mutants) : []),
    ...incomplete.map(
      (name) => `incomplete: ${name} has more than ${count(bounds.maxStates)} states`,
    ),
    ...counterexamples.flatMap(({ property, detail, scenario, story, isReproduced }) => [
      '',
      `${property}: ${detail} (${scenario})`,
      ...story,
      ...(isReproduced
        ? []
        : [
            'A monitor that is never restored passes this run, so its rows lack something that it knows.',
          ]),
    ]),
    ...formatShortTimeouts(result.shortTimeouts),
  ];
  return `${lines.join('\n')}\n`;
}

function formatRace(race: RaceResult): string[] {
  const { fix, reportedAs, holdsWithFix, holdsWithProposal } = race;
  const found = race.foundWithoutFix
    ? `Breaks ${race.breaks} in ${race.steps} steps.`
    : `NOT FOUND in ${count(race.states)} states.`;
  const withFix = !fix
    ? 'Kubernetes has no fix.'
    : fix.isMerged
      ? `With the fix it ${holdsWithFix ? 'is gone' : 'STAYS'}: ${fix.does}`
      : `Kubernetes has no fix. With this change it ${holdsWithProposal ? 'is gone' : 'STAYS'}: ${fix.does}`;
  const reported =
    reportedAs.length > 0
      ? `volstate reports ${reportedAs.join(', ')}.`
      : 'volstate reports nothing.';
  return [
    `${race.name}  ${race.reference}`,
    ...[race.summary, race.foundWithoutFix ? `${found} ${reported}` : found, withFix].map(
      (line) => `  ${line}`,
    ),
    '',
  ];
}

function formatSearch({
  nodes,
  mishaps,
  deletesClaim,
  states,
  holds,
  breaks,
}: FixedResult): string {
  const what = [
    counted(nodes, 'node'),
    mishaps.join(', then ') || 'no mishap',
    ...(deletesClaim ? ['the claim is deleted'] : []),
  ];
  return `  ${verdict(holds).padEnd(8)}${what.join('; ')}: ${breaks ?? `${count(states)} states`}`;
}

export function formatRaces({ races, properties, withEveryFix }: RaceVerification): string {
  const [only] = races.length === 1 ? races : [];
  const searches = [
    'With every fix on, merged or not:',
    ...properties.map(({ statement }) => `  ${statement}`),
    ...withEveryFix.map(formatSearch),
    ...withEveryFix.flatMap(({ breaks, story }) => (story ? ['', `${breaks}:`, ...story] : [])),
  ];
  const lines = [
    ...races.flatMap(formatRace),
    ...(only ? [...only.story, ''] : []),
    ...(withEveryFix.length > 0 ? searches : []),
  ];
  return `${lines.join('\n').trimEnd()}\n`;
}
