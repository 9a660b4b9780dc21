import type { Service } from '../pipeline/service.js';
import { pause } from '../program/pause.js';
import type { OutboxEntry, Store } from '../store/store.js';
import { DeliveryError } from './endpoint.js';

const POLL_INTERVAL_MS = 250;
const MAX_BACKOFF_MS = 15_000;

export const ENTRIES_PER_ROUND = 100;

/** The part of the service that outputs use. */
export interface OutputService extends Pick<Service, 'config' | 'log'> {
  store: Pick<Store, 'undelivered' | 'markDelivered' | 'findings' | 'withSinkLock'>;
  metrics: Pick<Service['metrics'], 'countDelivery'>;
}

export interface Sink {
  readonly name: string;
  /** Sends the oldest waiting entries, which may be none, and marks those that are done with. */
  deliver(entries: OutboxEntry[]): Promise<void>;
  /** Runs in place of a round, without the lock, while the store fails. */
  withoutStore?(): Promise<void>;
}

/** Delivers one page of the outbox. Says whether more may be waiting. */
async function deliverPage(sink: Sink, { store }: OutputService): Promise<boolean> {
  let isFull = false;
  await store.withSinkLock(sink.name, async () => {
    const entries = await store.undelivered(sink.name, ENTRIES_PER_ROUND);
    await sink.deliver(entries);
    isFull = entries.length === ENTRIES_PER_ROUND;
  });
  return isFull;
}

/** Feeds a sink from the outbox until `signal` aborts, outlasting any failure of either. */
export async function runSink(
  sink: Sink,
  service: OutputService,
  signal: AbortSignal,
): Promise<void> {
  const log = service.log.child({ sink: sink.name });
  let failures = 0;
  while (!signal.aborted) {
    try {
      const hasMore = await deliverPage(sink, service);
      if (failures > 0) log.info('delivering again');
      failures = 0;
      if (hasMore) continue;
    } catch (error) {
      if (signal.aborted) return;
      failures++;
      const { message, code } = error as NodeJS.ErrnoException;
      log.warn({ error: message || code, failures }, 'could not deliver findings; will retry');
      // A failure here is counted, and the warning above already says that the sink is in trouble.
      if (!(error instanceof DeliveryError)) await sink.withoutStore?.().catch(() => undefined);
    }
    const pauseMs = Math.min(POLL_INTERVAL_MS * 2 ** failures, MAX_BACKOFF_MS);
    await pause(pauseMs, signal);
  }
}
