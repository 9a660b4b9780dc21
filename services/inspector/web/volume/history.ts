// Reads a volume's frames: which one to show, and what had happened by then.
import type { Finding } from '../../../../schemas/finding.js';
import type { Frame, Transition, VolumeDetail } from '../../../../schemas/inspector.js';
import { words } from '../format.js';
import { instanceIn, type Lane, laneName } from './lanes.js';
import { phasesOf } from './phases.js';

/** The frame that holds at `at`, or the oldest that is still kept. Null is the present. */
export function frameIndexAt(frames: Frame[], at: string | null): number {
  if (at === null) return frames.length - 1;
  const atMs = Date.parse(at);
  return Math.max(
    0,
    frames.findLastIndex((frame) => Date.parse(frame.at) <= atMs),
  );
}

export const pathSoFar = (frames: Frame[], index: number, key: string): Transition[] =>
  frames.slice(0, index + 1).flatMap((frame) => instanceIn(frame, key)?.taken ?? []);

export const timeoutsRunOut = ({ instances }: Frame): string[] =>
  instances.flatMap((instance) =>
    instance.taken.flatMap(({ delay }) =>
      delay === null ? [] : [`The ${words(delay)} ran out for ${laneName(instance)}`],
    ),
  );

/** The finding that the link named, else the worst that is open. */
export const leadFinding = ({ findings }: VolumeDetail, findingId?: string): Finding | undefined =>
  findings.find(({ id }) => id === findingId) ?? findings.find(({ status }) => status === 'open');

/** When to open: a resolved finding at the moment it was raised, all else at the present (null). */
export function openingTime(frames: Frame[], finding: Finding | undefined): string | null {
  if (finding?.status !== 'resolved') return null;
  const raising = frames.find(({ instances }) =>
    instances.some(({ findings }) => findings.includes(finding.id)),
  );
  return raising?.at ?? finding.raisedAt ?? finding.since;
}

/** The lane that holds the finding; failing that, the one in `frame` that is most worth a look. */
export function openingLane(
  lanes: Lane[],
  frame: Frame,
  finding: Finding | undefined,
): Lane | undefined {
  const holds = ({ marks }: Lane): boolean =>
    marks.some(({ kind, subject }) => kind === 'raised' && subject === finding?.id);
  const holdsNow = ({ key }: Lane): boolean =>
    instanceIn(frame, key)?.findings.some((id) => id === finding?.id) ?? false;
  const isIn =
    (tone: string) =>
    ({ key }: Lane): boolean => {
      const instance = instanceIn(frame, key);
      return instance !== undefined && phasesOf(instance).some((phase) => phase.tone === tone);
    };
  const preferences = [holdsNow, holds, isIn('stuck'), isIn('working'), isIn('waiting')];
  return preferences.map((prefers) => lanes.find(prefers)).find(Boolean) ?? lanes[0];
}
