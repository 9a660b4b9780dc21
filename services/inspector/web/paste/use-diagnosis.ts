import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { MAX_PASTE_BYTES } from '../../../../schemas/inspector.js';
import { messageOf } from '../backend/backend.js';
import type { HttpBackend } from '../backend/http.js';
import { sentence } from '../format.js';
import { PASTE_LINK, PASTED_LINKS } from '../route.js';
import { reportScope, type Scope } from '../scope.js';
import { go } from '../shell/navigation.js';

export const SIZE_LIMIT = `${MAX_PASTE_BYTES / 2 ** 20} MiB`;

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
  diagnose(input: Blob): Promise<void>;
}

const nameOf = (input: Blob): string => (input instanceof File ? input.name : 'the pasted text');

/** Takes files dropped anywhere on the page, and says whether one is being held over it. */
function useDrop(onFiles: (files: File[]) => void): boolean {
  const [isDragging, setIsDragging] = useState(false);
  const latestOnFiles = useRef(onFiles);
  latestOnFiles.current = onFiles;
  useEffect(() => {
    const stopped = new AbortController();
    function onDrag(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setIsDragging(event.type === 'dragover');
      if (event.type === 'drop') latestOnFiles.current([...event.dataTransfer.files]);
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
    const isOver = input.size > MAX_PASTE_BYTES;
    const advice = 'Compress it with gzip, or give it to volstate check.';
    setError(isOver ? `Nothing was sent: ${nameOf(input)} is over ${SIZE_LIMIT}. ${advice}` : null);
    return isOver;
  }

  // A refusal for want of the token is out of date once there is one.
  useEffect(() => setError(null), [backend]);

  async function diagnose(input: Blob): Promise<void> {
    // The newest input wins, so that no answer can be mistaken for that of a later one.
    request.current?.abort();
    setReading(null);
    if (refuses(input)) return;
    if (input.size === 0) return setError(`Nothing was sent: ${nameOf(input)} is empty.`);
    request.current = new AbortController();
    const { signal } = request.current;
    setReading(nameOf(input));
    try {
      const report = await backend.diagnose(input, signal);
      setResult({ name: nameOf(input), scope: reportScope(report) });
      if (location.hash === PASTE_LINK) go(PASTED_LINKS.overview());
    } catch (failure) {
      if (!signal.aborted) setError(sentence(messageOf(failure)));
    } finally {
      if (!signal.aborted) setReading(null);
    }
  }

  const isDragging = useDrop(([file, ...others]) => {
    go(PASTE_LINK);
    if (file && others.length === 0) void diagnose(file);
    else setError('Drop one file at a time. A tar archive can hold several.');
  });
  return { draft, reading, isDragging, error, result, refuses, diagnose };
}
