import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { MINUTE_MS } from '../../../../schemas/duration.js';
import { messageOf } from '../backend/backend.js';
import { sentence } from '../format.js';
import { useScope } from '../scope.js';
import { Notice } from '../states.js';

function saveMarkdown(fileName: string, markdown: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([markdown], { type: 'text/markdown;charset=utf-8' }));
  link.download = fileName;
  link.click();
  // A browser may ask where to save it before it reads it.
  setTimeout(() => URL.revokeObjectURL(link.href), MINUTE_MS);
}

/** Saves an incident as Markdown. A plain link could not send the token, nor work in a file. */
export function ExportButton({ incident }: { incident: string }): VNode {
  const { backend } = useScope();
  const [isBusy, setIsBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);
  async function save(): Promise<void> {
    if (isBusy) return;
    setIsBusy(true);
    setError(null);
    try {
      saveMarkdown(`incident-${incident}.md`, await backend.postmortem(incident));
    } catch (failure) {
      setError(messageOf(failure));
    }
    setIsBusy(false);
  }
  return (
    <>
      <p>
        <button type="button" aria-disabled={isBusy} onClick={save}>
          Export as Markdown
        </button>
      </p>
      {error && (
        <Notice tone="critical" label="Not exported" role="alert">
          {sentence(error)}
        </Notice>
      )}
    </>
  );
}
