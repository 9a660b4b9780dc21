import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Command } from '../command.js';
import { PASTED_LINKS } from '../route.js';
import { Notice, useTitle } from '../states.js';
import './paste-page.css';
import { SIZE_LIMIT } from './upload.js';
import type { Diagnosis } from './use-diagnosis.js';

export function PastePage({ diagnosis }: { diagnosis: Diagnosis }): VNode {
  const { draft, reading, error, result, refuses, diagnose } = diagnosis;
  const isBusy = reading !== null;
  const text = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  useTitle('Diagnose a paste');
  useEffect(() => {
    if (!text.current) return;
    text.current.value = draft.current ?? '';
    text.current.focus();
  }, []);

  function submit(event: Event): void {
    event.preventDefault();
    if (!isBusy) void diagnose(new Blob([draft.current ?? '']));
  }
  // A text box that is given many megabytes freezes the page, so they are refused before that.
  function checkSize(event: ClipboardEvent): void {
    if (refuses(new Blob([event.clipboardData?.getData('text') ?? '']))) event.preventDefault();
  }
  function pick(input: HTMLInputElement): void {
    const file = input.files?.[0];
    if (file) void diagnose(file);
    input.value = '';
  }

  return (
    <form class="page-stack paste-page" onSubmit={submit}>
      <h1>Diagnose a paste</h1>
      <p>
        Paste kubectl output, Events, or kubelet and controller logs; or drop a file or a folder on
        the page, gzip and tar too. The limit is {SIZE_LIMIT}. It goes only to this volstate and is
        not stored.
      </p>
      <textarea
        ref={text}
        class="mono"
        aria-label="Text to diagnose"
        placeholder="Warning  FailedAttachVolume  4m  attachdetach-controller  Multi-Attach error for volume …"
        wrap="off"
        spellcheck={false}
        onPaste={checkSize}
        onInput={(event) => {
          draft.current = event.currentTarget.value;
        }}
        onKeyDown={(event) =>
          event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit(event)
        }
      />
      <div class="paste-buttons">
        <button type="submit" class="primary" title="Ctrl+Enter" aria-disabled={isBusy}>
          Diagnose
        </button>
        <button type="button" disabled={isBusy} onClick={() => picker.current?.click()}>
          Choose a file
        </button>
        <input ref={picker} type="file" hidden onChange={(event) => pick(event.currentTarget)} />
        <span role="status" class="muted">
          {isBusy && `Reading ${reading}…`}
        </span>
        {result && <a href={PASTED_LINKS.overview()}>The last diagnosis</a>}
      </div>
      {error && (
        <Notice tone="critical" label="Not diagnosed" role="alert">
          {error}
        </Notice>
      )}
      <p class="muted">The more it shows, the more can be checked. For a whole cluster:</p>
      <Command text="kubectl get pods,pvc,pv,volumeattachments,nodes,events,storageclasses,csinodes -A -o json | gzip > cluster.json.gz" />
    </form>
  );
}
