import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Room for the region's caption above, and for the state's own arrows below. */
const ABOVE_PX = 110;
const BELOW_PX = 40;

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
    const lit = box.querySelector(`[data-region="${region}"] .is-leaf[aria-current]`);
    if (!lit) return;
    const [frame, state] = [box.getBoundingClientRect(), lit.getBoundingClientRect()];
    const belowPx = state.bottom + BELOW_PX - Math.min(frame.bottom, window.innerHeight);
    const abovePx = Math.max(frame.top, 0) + ABOVE_PX - state.top;
    if (abovePx > 0) box.scrollTop -= abovePx;
    else if (belowPx > 0) box.scrollTop += Math.min(belowPx, -abovePx);
  }, [region, states]);
  return ref;
}
