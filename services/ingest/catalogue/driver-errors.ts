// The class of a failure and the holder of its volume, by the table of known errors.
import type { Holder, Problem, Step } from '../../../schemas/fact.js';
import { ERROR_CLASSES } from '../../diagnosis/causes/entry.js';
import { KNOWN_ERRORS } from '../../diagnosis/causes/index.js';

const MAX_ERROR_CHARS = 16_384;

/** Where a driver's own wrapper says that it was attaching to. */
const TARGET =
  /(?:attach(?:ing)? (?:\w{1,20} )?(?:volume|disk) \S{1,500} to|(?:could not|cannot) be attached to(?: the)?) (?:node|instance)[ ("]{1,2}([\w.:/-]{1,500})/i;
const INSTANCE_ID = /^i-[0-9a-f]+$|\//;

/** One host has a long and a short name: `projects/p/zones/z/instances/vm-1` and `vm-1`. */
function shortName(host: string): string {
  return trimmed(host.slice(host.lastIndexOf('/') + 1)).toLowerCase();
}

function trimmed(host: string): string {
  return host.replace(/[.:]$/, '');
}

type HolderNames = Partial<Record<'node' | 'instance' | 'pod', string>>;

/** The first class that matches, with the holder if any wording of that class names one. */
function matchClass(step: Step, text: string): ({ problem: Problem } & HolderNames) | undefined {
  for (const problem of ERROR_CLASSES) {
    let isMatched = false;
    for (const error of KNOWN_ERRORS) {
      if (error.problem !== problem || !error.during.includes(step)) continue;
      const match = error.pattern.exec(text);
      if (!match) continue;
      const { node, instance, pod } = match.groups ?? {};
      if (node || instance || pod) return { problem, node, instance, pod };
      isMatched = true;
    }
    if (isMatched) return { problem };
  }
  return undefined;
}

/** `targets` are names of the node that wants the volume, which is never its own holder. */
export function classifyDriverError(
  step: Step,
  error: string,
  targets: (string | null | undefined)[] = [],
): { problem: Problem; holder?: Holder } | undefined {
  const text = error.slice(0, MAX_ERROR_CHARS);
  const match = matchClass(step, text);
  if (!match) return undefined;
  const { problem, node, instance, pod } = match;
  if (pod) return { problem, holder: { pods: [pod] } };
  const host = trimmed(node ?? instance ?? '');
  if (!host) return { problem };
  const isTarget = [...targets, TARGET.exec(text)?.[1]].some(
    (target) => target && shortName(target) === shortName(host),
  );
  if (isTarget) return undefined;
  return { problem, holder: node && !INSTANCE_ID.test(host) ? { node: host } : { instance: host } };
}
