// Hooks that measure a box, or scroll it to what matters.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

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

/** Keeps an element's distance from the top of the window in its `--top`, for its styles. */
export function useTopInWindow<Box extends HTMLElement>(): RefObject<Box | null> {
  const ref = useRef<Box>(null);
  useLayoutEffect(() => {
    const measure = (): void =>
      ref.current?.style.setProperty('--top', `${ref.current.getBoundingClientRect().top}px`);
    // Whatever grows above the element changes the size of the page. Writing waits a frame, since
    // a browser reports an error if an observer resizes what another one observes.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(document.body);
    addEventListener('scroll', measure);
    measure();
    return () => {
      observer.disconnect();
      removeEventListener('scroll', measure);
    };
  }, []);
  return ref;
}

const USER_SCROLLS = ['wheel', 'pointerdown', 'keydown'];

/** Scrolls a box whenever `trigger` changes, and as it is resized until the user takes over. */
function useScrolled<Box extends HTMLElement>(
  scroll: (box: Box) => void,
  trigger: unknown,
): RefObject<Box | null> {
  const ref = useRef<Box>(null);
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    // Observing reports the first size too, before it is painted.
    const observer = new ResizeObserver(() => scroll(box));
    observer.observe(box);
    const stop = (): void => {
      observer.disconnect();
      for (const type of USER_SCROLLS) box.removeEventListener(type, stop);
    };
    for (const type of USER_SCROLLS) box.addEventListener(type, stop, { passive: true });
    return stop;
  }, [trigger]);
  return ref;
}

/** A box that hangs out of the window must show things in the part that can be seen. */
function seenPartOf(box: HTMLElement): { top: number; bottom: number } {
  const { top, bottom } = box.getBoundingClientRect();
  return { top, bottom: top < innerHeight ? Math.min(bottom, innerHeight) : bottom };
}

/** Keeps a scrolling box's `selector` in view. Unlike `scrollIntoView`, it never scrolls the page. */
export const useReveal = <Box extends HTMLElement>(
  selector: string,
  trigger: unknown,
): RefObject<Box | null> =>
  useScrolled<Box>((box) => {
    const item = box.querySelector(selector)?.getBoundingClientRect();
    const { top, bottom } = seenPartOf(box);
    if (!item || (item.top >= top && item.bottom <= bottom)) return;
    box.scrollTop += item.top - top - Math.max(0, (bottom - top - item.height) / 2);
  }, trigger);

/** A list of steps keeps the current one in view, and the focus on it while the list has the focus. */
export function useStepList(current: unknown): RefObject<HTMLOListElement | null> {
  const list = useReveal<HTMLOListElement>('[aria-current]', current);
  useLayoutEffect(() => {
    if (!list.current?.contains(document.activeElement)) return;
    list.current.querySelector<HTMLElement>('button[tabindex="0"]')?.focus({ preventScroll: true });
  }, [current]);
  return list;
}

/** Room for a state's own arrows. */
const MARGIN_PX = 16;

/** Scrolls a chart's box, and never the page, to a region's lit state and to what tripped in it. */
export const useRegionInView = (
  region: string | undefined,
  trigger: string,
): RefObject<HTMLDivElement | null> =>
  useScrolled<HTMLDivElement>((box) => {
    box.tabIndex = box.scrollHeight > box.clientHeight ? 0 : -1;
    const figure = box.querySelector(`[data-region="${region}"]`);
    if (!figure) return;
    const boxesOf = (selector: string): DOMRect[] =>
      [...figure.querySelectorAll(selector)].map((each) => each.getBoundingClientRect());
    const seen = seenPartOf(box);
    const captionPx = figure.querySelector('figcaption')?.offsetHeight ?? 0;
    // Where they do not all fit, the later ones win, and an inner state follows its parent.
    const wanted = [
      ...boxesOf('[aria-current]'),
      ...boxesOf('.is-passed'),
      ...boxesOf('[data-mark="tripped"] text'),
    ].map(({ top, bottom }) => ({
      leastPx: bottom + MARGIN_PX - seen.bottom,
      mostPx: top - MARGIN_PX - captionPx - seen.top,
    }));
    const startPx = figure.getBoundingClientRect().top - seen.top;
    const isInView = wanted.every(({ leastPx, mostPx }) => leastPx <= 0 && mostPx >= 0);
    if (isInView) return;
    box.scrollTop += wanted.reduce(
      (byPx, { leastPx, mostPx }) => Math.max(Math.min(byPx, mostPx), leastPx),
      startPx,
    );
  }, `${region} ${trigger}`);
