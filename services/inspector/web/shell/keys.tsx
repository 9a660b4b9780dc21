import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useLinks } from '../scope.js';
import { go } from './navigation.js';

export const SEARCH_ID = 'search';

const KEYS: [keys: string[], action: string][] = [
  [['/'], 'Search'],
  [['j', 'k'], 'Next or previous row'],
  [['↓', '↑'], 'The same, from a row or the search box'],
  [['Enter'], 'Open the row'],
  [['←', '→'], "Step through a volume's history"],
  [['Home', 'End'], 'Its first step, or the present'],
  [['↑', '↓'], 'Step through its facts, or scroll the chart that has the focus'],
  [['Ctrl+Enter'], 'Diagnose the pasted text'],
  [['o'], 'Go to the overview'],
  [['Esc'], 'Leave the search box, or close this'],
  [['?'], 'Show these keys'],
];

function moveByRows(step: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>('[data-row]')];
  const index = rows.indexOf(document.activeElement as HTMLElement);
  rows[index < 0 ? 0 : index + step]?.focus();
}

const TYPED_IN = 'textarea, select, input:not([type=range], [type=checkbox], [type=radio])';

/** Listens for the page's keys, and has the button and dialog that list them. */
export function Keys(): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const links = useLinks();
  const show = (): void => dialog.current?.showModal();

  useEffect(() => {
    function actionOf(key: string, target: HTMLElement): (() => void) | undefined {
      const next = (): void => moveByRows(1);
      const previous = (): void => moveByRows(-1);
      if (target.id === SEARCH_ID) return { ArrowDown: next, Escape: () => target.blur() }[key];
      if (target.matches(TYPED_IN) || dialog.current?.open) return undefined;
      return {
        '/': () => document.querySelector<HTMLInputElement>(`#${SEARCH_ID}`)?.focus(),
        '?': show,
        o: () => go(links.overview()),
        j: next,
        k: previous,
        ...(target.matches('[data-row]') && { ArrowDown: next, ArrowUp: previous }),
      }[key];
    }
    function onKey(event: KeyboardEvent): void {
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      const action = actionOf(event.key, event.target as HTMLElement);
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [links]);

  return (
    <>
      <button type="button" class="keys-button" onClick={show}>
        Keys
      </button>
      <dialog ref={dialog} class="card keys-dialog" aria-labelledby="keys-title">
        <form method="dialog" class="page-stack">
          <h2 id="keys-title">Keys</h2>
          <dl>
            {KEYS.map(([keys, action]) => (
              <div key={action}>
                <dt>
                  {keys.map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dt>
                <dd>{action}</dd>
              </div>
            ))}
          </dl>
          <button type="submit">Close</button>
        </form>
      </dialog>
    </>
  );
}
