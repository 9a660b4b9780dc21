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
    const view = box.getBoundingClientRect();
    if (item.top >= view.top && item.bottom <= view.bottom) return;
    box.scrollTop += item.top - view.top - Math.max(0, (view.height - item.height) / 2);
  }, [selector, trigger]);
  return ref;
}
