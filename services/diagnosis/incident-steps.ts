// One set of steps for an incident, which must be safe for every volume in it.
import { advice, KEEP_PODS_RUNNING, retainVolume } from '../../machines/rules/steps.js';
import type { Finding, NextStep } from '../../schemas/finding.js';

const MAX_RETAIN_STEPS = 5;

/** The step has no command where the PV's name is unknown. */
const retains = ({ text, command }: NextStep): boolean =>
  command?.includes('"persistentVolumeReclaimPolicy":"Retain"') ??
  (text === retainVolume(undefined).text || /^Set .* to Retain\b/.test(text));

/** The steps with which a finding begins by retaining PVs, by what tells those PVs apart. */
function retaining({ id, volume, claim, nextSteps }: Finding): [string, NextStep][] {
  const end = nextSteps.findIndex((step) => !retains(step));
  const name = volume.name ?? claim ?? id;
  return nextSteps
    .slice(0, end < 0 ? undefined : end)
    .map((step) =>
      step.command ? [step.command, step] : [name, { ...step, text: `For ${name}: ${step.text}` }],
    );
}

/**
 * The steps of the root finding. One that stops pods or a node may release another finding's claim
 * and so delete its disk. Every PV that a finding begins by retaining is therefore retained first.
 */
export function incidentSteps(root: Finding, findings: Finding[]): NextStep[] {
  const own = retaining(root);
  const all = new Map([...own, ...findings.flatMap(retaining)]);
  if (all.size === new Map(own).size) return root.nextSteps;

  const shown = [...all.values()].slice(0, MAX_RETAIN_STEPS);
  const more = all.size - shown.length;
  const others = `Do the same for ${more} more: this incident's findings have those commands as their first steps.`;
  const keepsPods = ({ text }: NextStep): boolean => text === KEEP_PODS_RUNNING.text;
  const caution = 'Not before each of the PVs above shows Retain.';
  return [
    ...shown,
    ...(more > 0 ? [advice(others)] : []),
    ...(findings.some(({ nextSteps }) => nextSteps.some(keepsPods)) ? [KEEP_PODS_RUNNING] : []),
    ...root.nextSteps
      .slice(own.length)
      .filter((step) => !keepsPods(step))
      .map((step) => ({ ...step, risk: step.risk && `${step.risk} ${caution}` })),
  ];
}
