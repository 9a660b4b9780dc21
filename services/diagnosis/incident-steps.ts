// One set of steps for an incident, which must be safe for every volume in it.
import { advice, retainVolume } from '../../machines/rules/steps.js';
import type { Finding, NextStep } from '../../schemas/finding.js';

const MAX_RETAIN_STEPS = 5;

/** The step has no command where the PV's name is unknown. */
const retains = ({ text, command }: NextStep): boolean =>
  command?.includes('"persistentVolumeReclaimPolicy":"Retain"') ??
  (text === retainVolume(undefined).text || /^Set .* to Retain\b/.test(text));

/**
 * The steps of the root finding. One that stops pods or a node may release another finding's claim
 * and so delete its disk. Every finding that begins by retaining its PV therefore has that done first.
 */
export function incidentSteps(root: Finding, findings: Finding[]): NextStep[] {
  const byVolume = new Map<string, NextStep>();
  for (const { id, volume, claim, nextSteps } of [root, ...findings]) {
    const [first] = nextSteps;
    const name = volume.name ?? claim ?? id;
    if (first && retains(first) && !byVolume.has(name)) byVolume.set(name, first);
  }
  const rest = root.nextSteps.filter((step, index) => index > 0 || !retains(step));
  if (byVolume.size === root.nextSteps.length - rest.length) return root.nextSteps;

  const named = [...byVolume]
    .slice(0, MAX_RETAIN_STEPS)
    .map(([name, step]) => ({ ...step, text: `For ${name}: ${step.text}` }));
  const more = byVolume.size - named.length;
  const others = `Do the same for ${more} more: each such finding of this incident has the command as its first step.`;
  const caution = 'Not before each of the PVs above shows Retain.';
  return [
    ...named,
    ...(more > 0 ? [advice(others)] : []),
    ...rest.map((step) => ({ ...step, risk: step.risk && `${step.risk} ${caution}` })),
  ];
}
