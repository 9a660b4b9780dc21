import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { filterSchema } from '../../../schemas/inspector.js';

const PAUSE_MS = 200;

interface FilterFieldProps {
  id: string;
  label: string;
  placeholder: string;
  value: string | undefined;
  /** Values to choose from. Any other can still be typed. */
  options?: string[];
  /** `replace` is for a value that only carries on the one before, so that Back skips that. */
  onChange(value: string | undefined, how: 'assign' | 'replace'): void;
  onFocus?(): void;
}

/** A value that applied itself at a pause, and that the typist may not be done with. */
interface Unfinished {
  text: string;
  isShrinking: boolean;
}

/** More typing carries it on, and so does more deleting. The first deletion begins another value. */
const carriesOn = (text: string, before: Unfinished): boolean =>
  text.startsWith(before.text) || (before.isShrinking && before.text.startsWith(text));

/** A text filter that applies itself when the typing pauses, or at Enter. */
export function FilterField(props: FilterFieldProps): VNode {
  const { id, label, placeholder, value, options, onFocus } = props;
  const input = useRef<HTMLInputElement>(null);
  const pause = useRef<ReturnType<typeof setTimeout> | null>(null);
  const unfinished = useRef<Unfinished | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const typed = (): string | undefined => input.current?.value.trim() || undefined;

  function cancel(): void {
    if (pause.current) clearTimeout(pause.current);
    pause.current = null;
  }
  function apply(): void {
    if (!pause.current) return;
    cancel();
    const text = typed() ?? '';
    const before = unfinished.current;
    const beforeText = before?.text ?? latest.current.value ?? '';
    if (text === beforeText) return;
    unfinished.current = { text, isShrinking: beforeText.startsWith(text) };
    latest.current.onChange(typed(), before && carriesOn(text, before) ? 'replace' : 'assign');
  }
  function finish(): void {
    apply();
    unfinished.current = null;
  }
  function wait(): void {
    cancel();
    pause.current = setTimeout(apply, PAUSE_MS);
  }

  // Back, or a link, changes the value from outside. Typing that is under way wins.
  useLayoutEffect(() => {
    if (value !== (unfinished.current?.text || undefined)) unfinished.current = null;
    if (input.current && !pause.current && typed() !== value) input.current.value = value ?? '';
  }, [value]);
  useEffect(() => cancel, []);

  return (
    <>
      <input
        ref={input}
        id={id}
        type="search"
        aria-label={label}
        placeholder={placeholder}
        maxLength={filterSchema.shape.search.unwrap().maxLength ?? undefined}
        list={options && `${id}-options`}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={wait}
        onFocus={onFocus}
        onBlur={finish}
        onKeyDown={({ key }) => key === 'Enter' && finish()}
      />
      {options && (
        <datalist id={`${id}-options`}>
          {options.map((option) => (
            <option key={option} value={option} />
          ))}
        </datalist>
      )}
    </>
  );
}
