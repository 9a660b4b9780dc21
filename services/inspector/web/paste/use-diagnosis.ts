import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../backend/backend.js';
import type { HttpBackend } from '../backend/http.js';
import { sentence } from '../format.js';
import { PASTE_LINK, PASTED_LINKS } from '../route.js';
import { reportScope, type Scope } from '../scope.js';
import { go } from '../shell/navigation.js';
import { bodyOf, droppedIn, type Input, nameOf, oversize } from './upload.js';

export interface Diagnosis {
  /** What has been typed, kept while other pages are shown. */
  draft: RefObject<string>;
  /** The name of the input whose diagnosis is awaited. */
  reading: string | null;
  isDragging: boolean;
  error: string | null;
  result: { name: string; scope: Scope } | null;
  /** Says so, and returns true, if the input is over the limit. */
  refuses(input: Blob): boolean;
  diagnose(input: Input): Promise<void>;
}

/** Takes what is dropped anywhere on the page, and says whether a file is being held over it. */
function useDrop(onDrop: (inputs: Input[]) => void): boolean {
  const [isDragging, setIsDragging] = useState(false);
  const latestOnDrop = useRef(onDrop);
  latestOnDrop.current = onDrop;
  useEffect(() => {
    const stopped = new AbortController();
    function onDrag(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setIsDragging(event.type === 'dragover');
      if (event.type === 'drop') latestOnDrop.current(droppedIn(event.dataTransfer));
    }
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      addEventListener(type, onDrag, { signal: stopped.signal });
    }
    return () => stopped.abort();
  }, []);
  return isDragging;
}

export function useDiagnosis(backend: HttpBackend): Diagnosis {
  const draft = useRef('');
  const request = useRef<AbortController | null>(null);
  const [reading, setReading] = useState<string | null>(null);
  const [error, setError] = useState<string | null>(null);
  const [result, setResult] = useState<Diagnosis['result']>(null);

  function refuses(input: Blob): boolean {
    const refusal = oversize(input);
    setError(refusal?.message ?? null);
    return refusal !== undefined;
  }

  // A refusal for want of the token is out of date once there is one.
  useEffect(() => setError(null), [backend]);

  async function diagnose(input: Input): Promise<void> {
    // The newest input wins, so that no answer can be mistaken for that of a later one.
    request.current?.abort();
    setError(null);
    request.current = new AbortController();
    const { signal } = request.current;
    setReading(nameOf(input));
    try {
      const report = await backend.diagnose(await bodyOf(input, signal), signal);
      setResult({ name: nameOf(input), scope: reportScope(report) });
      if (location.hash === PASTE_LINK) go(PASTED_LINKS.overview());
    } catch (failure) {
      if (!signal.aborted) setError(sentence(messageOf(failure)));
    } finally {
      if (!signal.aborted) setReading(null);
    }
  }

  const isDragging = useDrop(([input, ...others]) => {
    go(PASTE_LINK);
    if (input && others.length === 0) void diagnose(input);
    else setError('Drop one file at a time, or the folder that holds them.');
  });
  return { draft, reading, isDragging, error, result, refuses, diagnose };
}
