import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useScope } from '../scope.js';
import { type Backend, messageOf } from './backend.js';
import { type Refresher, startRefresher } from './refresher.js';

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
