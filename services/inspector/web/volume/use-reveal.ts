import type { RefObject } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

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
