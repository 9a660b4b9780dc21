// Hooks that measure a box, or scroll it to what matters.
import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** An element's width in pixels, as it changes. */
export function useWidth<Box extends HTMLElement>(): [RefObject<Box | null>, number] {
  const ref = useRef<Box>(null);
  const [widthPx, setWidthPx] = useState(0);
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    const observer = new ResizeObserver(() => setWidthPx(box.clientWidth));
    observer.observe(box);
    setWidthPx(box.clientWidth);
    return () => observer.disconnect();
  }, []);
  return [ref, widthPx];
}

/**
 * Keeps a scrolling box's `selector` in view whenever `trigger` changes. Unlike `scrollIntoView`,
 * it never scrolls the page.
 */
export function useReveal<Box extends HTMLElement>(
  selector: string,
  trigger: unknown,
): RefObject<Box | null> {
  const ref = useRef<Box>(null);
  useEffect(() => {
    const box = ref.current;
    const item = box?.querySelector(selector)?.getBoundingClientRect();
    if (!box || !item) return;
    const { top, bottom } = box.getBoundingClientRect();
    // A box that hangs out of the window shows the item in the part that can be seen.
    const seenBottom = top < window.innerHeight ? Math.min(bottom, window.innerHeight) : bottom;
    if (item.top >= top && item.bottom <= seenBottom) return;
    box.scrollTop += item.top - top - Math.max(0, (seenBottom - top - item.height) / 2);
  }, [selector, trigger]);
  return ref;
}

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
