import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Room for the state's own arrows, and above it for its parent's name. */
const ABOVE_PX = 40;
const BELOW_PX = 24;

/** Scrolls a chart's box, and never the page, until the region's lit state is on the screen. */
export function useLitStateInView(
  region: string | undefined,
  states: string,
): RefObject<HTMLDivElement | null> {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    box.tabIndex = box.scrollHeight > box.clientHeight ? 0 : -1;
    const figure = box.querySelector(`[data-region="${region}"]`);
    const lit = figure?.querySelector('.is-leaf[aria-current]');
    const captionPx = figure?.querySelector('figcaption')?.offsetHeight ?? 0;
    if (!lit) return;
    const [frame, state] = [box.getBoundingClientRect(), lit.getBoundingClientRect()];
    const belowPx = state.bottom + BELOW_PX - Math.min(frame.bottom, window.innerHeight);
    const abovePx = Math.max(frame.top, 0) + captionPx + ABOVE_PX - state.top;
    if (abovePx > 0) box.scrollTop -= abovePx;
    else if (belowPx > 0) box.scrollTop += Math.min(belowPx, -abovePx);
  }, [region, states]);
  return ref;
}
