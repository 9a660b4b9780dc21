import type { VNode } from 'preact';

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
