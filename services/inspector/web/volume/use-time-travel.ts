import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Frame } from '../../../../schemas/inspector.js';
import { frameIndexAt, type Moment, momentOf } from './history.js';

export interface TimeTravel {
  index: number;
  lastIndex: number;
  isPast: boolean;
  isPlaying: boolean;
  /** Whether the user has left the present at any time. */
  hasTravelled: boolean;
  goTo(index: number): void;
  togglePlay(): void;
}

const PLAY_STEP_MS = 800;
const OWNS_ITS_KEYS = 'input, textarea, select, dialog, pre';

/** The frame shown. It is held by its time, since newer frames push older ones out. */
export function useTimeTravel(frames: Frame[], opening: Moment | null): TimeTravel {
  const [held, setHeld] = useState(opening);
  const [isPlaying, setPlaying] = useState(false);
  const [hasTravelled, setTravelled] = useState(opening !== null);
  const lastIndex = frames.length - 1;
  const index = frameIndexAt(frames, held);
  const isPast = index < lastIndex;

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
      if (event.target instanceof Element && event.target.closest(OWNS_ITS_KEYS)) return;
      event.preventDefault();
      goTo(wanted);
    };
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  });

  const togglePlay = (): void => show(isPast ? index : 0, !isPlaying);
  return { index, lastIndex, isPast, isPlaying, hasTravelled, goTo, togglePlay };
}
