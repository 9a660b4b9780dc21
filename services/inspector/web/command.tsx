import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import './command.css';

const OUTCOME_MS = 2000;

async function copyText(element: HTMLElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    // A page served over plain HTTP has no clipboard API.
    getSelection()?.selectAllChildren(element);
    return document.execCommand('copy');
  }
}

/** A shell command with a button that copies it. */
export function Command({ text }: { text: string }): VNode {
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState<string | null>(null);
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(null), OUTCOME_MS);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = async (): Promise<void> => {
    if (code.current) setOutcome((await copyText(code.current)) ? 'Copied' : 'Selected');
  };
  return (
    <div class="command">
      <code ref={code}>{text}</code>
      <button type="button" onClick={copy} aria-live="polite">
        {outcome ?? 'Copy'}
      </button>
    </div>
  );
}
