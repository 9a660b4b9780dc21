// Reads a volume's frames: which one to show, and what had happened by then.
import type { Finding } from '../../../../schemas/finding.js';
import type { Frame, Instance, VolumeDetail } from '../../../../schemas/inspector.js';
import { words } from '../../diagram/layout-text.js';
import { isCutShort } from '../statechart/reading.js';
import { instanceIn, LANE_KINDS, type Lane, laneName, rulesMet } from './lanes.js';
import { phasesOf, rulesIn, type Tone } from './phases.js';

/** A frame's place in time, which outlasts its index. Frames can share a time, hence `nth`. */
export interface Moment {
  at: string;
  nth: number;
}

export function momentOf(frames: Frame[], index: number): Moment | null {
  const at = frames[index]?.at;
  return at === undefined
    ? null
    : { at, nth: index - frames.findIndex((frame) => frame.at === at) };
}

/** The frame that holds at a moment, or the oldest that is still kept. Null is the present. */
export function frameIndexAt(frames: Frame[], moment: Moment | null): number {
  if (moment === null) return frames.length - 1;
  const atMs = Date.parse(moment.at);
  const last = frames.findLastIndex(({ at }) => Date.parse(at) <= atMs);
  const first = frames.findIndex(({ at }) => Date.parse(at) === atMs);
  return first < 0 ? Math.max(0, last) : Math.min(first + moment.nth, last);
}

/** One instance in each frame that has it, up to the one at `index`. */
export const stepsSoFar = (frames: Frame[], index: number, key: string): Instance[] =>
  frames.slice(0, index + 1).flatMap((frame) => instanceIn(frame, key) ?? []);

/** The frame's timeouts in words. One behind a suspected finding was cut off, and did not run out. */
export const timeoutsEnded = ({ instances }: Frame, findings: Finding[]): string[] =>
  instances.flatMap((instance) => {
    const { chart, taken } = instance;
    const where =
      chart === 'volume' ? '' : ` for ${LANE_KINDS[chart].toLowerCase()} ${laneName(instance)}`;
    const suspected = findings.filter(
      ({ id, certainty }) => certainty === 'suspected' && instance.findings.includes(id),
    );
    return taken.flatMap((transition) => {
      const { delay, to } = transition;
      if (delay === null) return [];
      const timeout = words(delay).replace(/settling$/, 'settling time');
      const isCutOff =
        isCutShort(transition) || suspected.some(({ rule }) => rulesIn([to]).includes(rule));
      return isCutOff
        ? `The input ended during the ${timeout}${where}`
        : `The ${timeout} ran out${where}`;
    });
  });

/**
 * The finding that the link named, else the cause of the worst that is open. A critical one puts
 * data at risk by itself, so it does not give way to a lesser cause.
 */
export function leadFinding({ findings }: VolumeDetail, findingId?: string): Finding | undefined {
  const named = findings.find(({ id }) => id === findingId);
  if (named) return named;
  const open = findings.filter(({ status }) => status === 'open');
  // A set also visits what is added to it, and only once.
  const chain = new Set(open.slice(0, 1));
  for (const { causedBy, severity } of chain) {
    const cause = open.find(({ id }) => id === causedBy);
    if (cause && (severity !== 'critical' || cause.severity === 'critical')) chain.add(cause);
  }
  return [...chain].at(-1);
}

/** When to open: a resolved finding at the moment it was raised, all else at the present (null). */
export function openingMoment(frames: Frame[], finding: Finding | undefined): Moment | null {
  if (finding?.status !== 'resolved') return null;
  const raising = frames.findIndex(({ instances }) =>
    instances.some(({ findings }) => findings.includes(finding.id)),
  );
  const at = finding.raisedAt ?? finding.since;
  return momentOf(frames, raising) ?? (at === null ? null : { at, nth: 0 });
}

/** The lane that holds the finding in `frame`; failing that, the one most worth a look. */
export function openingLane(
  lanes: Lane[],
  frame: Frame,
  finding: Finding | undefined,
): Lane | undefined {
  const isIn = (tone: Tone) => (instance: Instance) =>
    phasesOf(instance).some((phase) => phase.tone === tone);
  const preferences: ((instance: Instance) => boolean)[] = [
    ({ findings }) => findings.some((id) => id === finding?.id),
    (instance) => rulesMet(instance).some((rule) => rule === finding?.rule),
    ...(['stuck', 'suspect', 'working', 'waiting', 'settled'] as const).map(isIn),
  ];
  const best = preferences.map((prefers) => frame.instances.find(prefers)).find(Boolean);
  return lanes.find(({ key }) => key === best?.key) ?? lanes[0];
}

/** Whether the finding names the lane's node or pod as what holds the volume. */
export function isHolder({ chart, node, pod }: Lane, { heldBy }: Finding): boolean {
  if (chart === 'attachment') return node !== null && heldBy?.node === node;
  return pod !== null && (heldBy?.pods.includes(pod) ?? false);
}
