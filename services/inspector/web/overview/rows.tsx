// What the rows of both lists share.
import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { cameFrom } from '../shell/navigation.js';

/** A labelled name in a list's row; nothing if there is no name. */
export function Fact({
  label,
  name,
}: {
  label: string;
  name: string | null | false;
}): VNode | null {
  if (!name) return null;
  return (
    <span>
      <span class="muted">{label}</span> {name}
    </span>
  );
}

/**
 * Keeps the focus on a list's row when an update draws that row anew, and puts it back on the row
 * that was opened when the reader returns.
 */
export function useRowFocus(): RefObject<HTMLUListElement | null> {
  const list = useRef<HTMLUListElement>(null);
  const isFirst = list.current === null;
  const focused = document.activeElement;
  const wanted = isFirst
    ? cameFrom()
    : focused?.matches('[data-row]') && focused.getAttribute('href');
  useLayoutEffect(() => {
    if (!wanted || !document.activeElement?.matches('body, main')) return;
    const rows = [...(list.current?.querySelectorAll<HTMLElement>('[data-row]') ?? [])];
    rows.find((row) => row.getAttribute('href') === wanted)?.focus({ preventScroll: !isFirst });
  });
  return list;
}
