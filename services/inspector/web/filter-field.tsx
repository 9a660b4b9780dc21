import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { filterSchema } from '../../../schemas/inspector.js';

const PAUSE_MS = 200;

interface FilterFieldProps {
  id: string;
  label: string;
  placeholder: string;
  value: string | undefined;
  onChange(value: string | undefined): void;
}

/** A text filter that applies itself when the typing pauses, or at Enter. */
export function FilterField({ id, label, placeholder, value, onChange }: FilterFieldProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  const pause = useRef<ReturnType<typeof setTimeout> | null>(null);
  const latestOnChange = useRef(onChange);
  latestOnChange.current = onChange;
  const typed = (): string | undefined => input.current?.value.trim() || undefined;

  function cancel(): void {
    if (pause.current) clearTimeout(pause.current);
    pause.current = null;
  }
  function apply(): void {
    if (!pause.current) return;
    cancel();
    latestOnChange.current(typed());
  }
  function wait(): void {
    cancel();
    pause.current = setTimeout(apply, PAUSE_MS);
  }

  // Back, or a link, changes the value from outside. Typing that is under way wins.
  useLayoutEffect(() => {
    if (input.current && !pause.current && typed() !== value) input.current.value = value ?? '';
  }, [value]);
  useEffect(() => cancel, []);

  return (
    <input
      ref={input}
      id={id}
      type="search"
      aria-label={label}
      placeholder={placeholder}
      maxLength={filterSchema.shape.search.unwrap().maxLength ?? undefined}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={wait}
      onBlur={apply}
      onKeyDown={({ key }) => key === 'Enter' && apply()}
    />
  );
}
