import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useScope } from '../scope.js';
import { type Backend, messageOf } from './backend.js';

const LEAST_REST_MS = 1000;
const RETRY_MS = 3000;

interface Refresher {
  /** Says that the answer may have changed. */
  refresh(): void;
  stop(): void;
}

/**
 * Loads at once, and again when asked or after a failure. One load runs at a time, and the next
 * waits at least as long as the last took, so a slow server is never asked faster than it answers.
 */
function startRefresher<Answer>(
  load: (signal: AbortSignal) => Promise<Answer>,
  onAnswer: (answer: Answer) => void,
  onError: (error: unknown) => void,
): Refresher {
  const stopped = new AbortController();
  let isBusy = false;
  let isStale = false;

  async function run(): Promise<void> {
    isBusy = isStale && !stopped.signal.aborted;
    if (!isBusy) return;
    isStale = false;
    const startedAt = Date.now();
    let restMs = LEAST_REST_MS;
    try {
      const answer = await load(stopped.signal);
      if (!stopped.signal.aborted) onAnswer(answer);
    } catch (error) {
      if (!stopped.signal.aborted) onError(error);
      isStale = true;
      restMs = RETRY_MS;
    }
    setTimeout(run, Math.max(restMs, Date.now() - startedAt));
  }

  function refresh(): void {
    isStale = true;
    if (!isBusy) void run();
  }

  refresh();
  return { refresh, stop: () => stopped.abort() };
}

export interface Loaded<Question, Answer> {
  /** The last answer, with the question that it answers: for a moment, the one before. */
  last: { question: Question; answer: Answer } | null;
  error: string | null;
}

/** Asks the backend, and again whenever the question or the scope's data changes. */
export function useAnswer<Question, Answer>(
  question: Question,
  ask: (backend: Backend, question: Question, signal: AbortSignal) => Promise<Answer>,
): Loaded<Question, Answer> {
  const { backend, revision } = useScope();
  const [loaded, setLoaded] = useState<Loaded<Question, Answer>>({ last: null, error: null });
  const refresher = useRef<Refresher | null>(null);

  useLayoutEffect(() => refresher.current?.refresh(), [revision]);
  useLayoutEffect(() => {
    let last: Loaded<Question, Answer>['last'] = null;
    refresher.current = startRefresher(
      (signal) => ask(backend, question, signal),
      (answer) => {
        last = { question, answer };
        setLoaded({ last, error: null });
      },
      (error) => setLoaded({ last, error: messageOf(error) }),
    );
    return refresher.current.stop;
  }, [backend, JSON.stringify(question)]);
  return loaded;
}
