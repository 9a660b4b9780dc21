const LEAST_REST_MS = 1000;
const RETRY_MS = 3000;

export interface Refresher {
  /** Says that the answer may have changed. */
  refresh(): void;
  stop(): void;
}

/**
 * Loads at once, and again when asked or after a failure. One load runs at a time, and the next
 * waits at least as long as the last took, so a slow server is never asked faster than it answers.
 */
export function startRefresher<Answer>(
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
