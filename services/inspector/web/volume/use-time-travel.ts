import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { VolumeDetail } from '../../../../schemas/inspector.js';
import { frameIndexAt, type Moment, momentOf } from './history.js';

export interface TimeTravel {
  index: number;
  lastIndex: number;
  /** The moment that is held, or null to follow the present. */
  moment: Moment | null;
  /** The time as of which the charts are shown. */
  now: string;
  isPast: boolean;
  /** The moment is older than the history, so the oldest frame stands in for it. */
  isLost: boolean;
  isPlaying: boolean;
  /** Whether the user has left the present at any time. */
  hasTravelled: boolean;
  goTo(index: number): void;
  togglePlay(): void;
}

const PLAY_STEP_MS = 800;
const OWNS_ITS_KEYS = 'input, textarea, select, dialog, pre';

/** Whether the key scrolls the element itself. */
function scrolls(key: string, box: Element): boolean {
  const { overflowX, overflowY } = getComputedStyle(box);
  return key.startsWith('Arrow')
    ? overflowX === 'auto' && box.scrollWidth > box.clientWidth
    : overflowY === 'auto' && box.scrollHeight > box.clientHeight;
}

/** The frame shown. It is held by its time, since newer frames push older ones out. */
export function useTimeTravel({ frames, clock }: VolumeDetail, opening: Moment | null): TimeTravel {
  const [held, setHeld] = useState(opening);
  const [isPlaying, setPlaying] = useState(false);
  const [hasTravelled, setTravelled] = useState(opening !== null);
  const lastIndex = frames.length - 1;
  const index = frameIndexAt(frames, held);
  const frameAt = frames[index]?.at ?? clock;
  const isLost = held !== null && Date.parse(held.at) < Date.parse(frameAt);
  const heldAt = isLost ? frameAt : (held?.at ?? clock);
  // The last frame lasts until the present, but its own moment can be long past.
  const isPast = index < lastIndex || Date.parse(heldAt) < Date.parse(clock);

  const show = (wanted: number, keepsPlaying: boolean): void => {
    const moment = wanted < lastIndex ? momentOf(frames, Math.max(0, wanted)) : null;
    setHeld(moment);
    setPlaying(keepsPlaying && moment !== null);
    if (moment !== null) setTravelled(true);
  };
  const goTo = (wanted: number): void => show(wanted, false);

  // Live updates must not restart the step, so the timer calls whichever `show` is newest.
  const advance = useRef(() => {});
  advance.current = () => show(index + 1, true);
  useEffect(() => {
    if (!isPlaying) return;
    const timer = setInterval(() => advance.current(), PLAY_STEP_MS);
    return () => clearInterval(timer);
  }, [isPlaying]);

  useLayoutEffect(() => {
    const targets = new Map([
      ['ArrowLeft', index - 1],
      ['ArrowRight', index + 1],
      ['Home', 0],
      ['End', lastIndex],
    ]);
    const onKeyDown = (event: KeyboardEvent): void => {
      const wanted = targets.get(event.key);
      const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
      if (wanted === undefined || isModified || event.defaultPrevented) return;
      const { target } = event;
      if (
        target instanceof Element &&
        (target.closest(OWNS_ITS_KEYS) || scrolls(event.key, target))
      )
        return;
      event.preventDefault();
      goTo(wanted);
    };
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  });

  const togglePlay = (): void => show(index < lastIndex ? index : 0, !isPlaying);
  const now = isPast ? heldAt : clock;
  return {
    index,
    lastIndex,
    moment: held,
    now,
    isPast,
    isLost,
    isPlaying,
    hasTravelled,
    goTo,
    togglePlay,
  };
}
