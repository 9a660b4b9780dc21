import { pause } from '../../program/clock.js';
import type { OutboxEntry, Store } from '../../store/store.js';
import type { Service } from '../service.js';
import { DeliveryError } from './endpoint.js';

const POLL_INTERVAL_MS = 250;
const MAX_BACKOFF_MS = 15_000;
const STOPPED =
  'stopped delivering; findings wait in the store until the receiver or its URL is corrected and serve is restarted';

export const ENTRIES_PER_ROUND = 100;

/** The part of the service that outputs use. */
export interface OutputService extends Pick<Service, 'config' | 'log'> {
  store: Pick<Store, 'undelivered' | 'markDelivered' | 'findings' | 'withSinkLock'>;
  metrics: Pick<Service['metrics'], 'countDelivery' | 'setSinkPaused'>;
}

export interface Sink {
  readonly name: string;
  /** Sends the oldest waiting entries, which may be none, and marks those that are done with. */
  deliver(entries: OutboxEntry[]): Promise<void>;
  /** How much it grants of a wait that the receiver asks for. An infinite one stops it. */
  boundWait(waitMs: number): number;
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

/** Feeds a sink from the outbox until `signal` aborts or the receiver wants no more. */
export async function runSink(
  sink: Sink,
  service: OutputService,
  signal: AbortSignal,
): Promise<void> {
  const log = service.log.child({ sink: sink.name });
  let failures = 0;
  while (!signal.aborted) {
    let waitMs = 0;
    try {
      const hasMore = await deliverPage(sink, service);
      if (failures > 0) log.info('delivering again');
      failures = 0;
      if (hasMore) continue;
    } catch (error) {
      if (signal.aborted) return;
      failures++;
      // A failure here is counted, and the log below already says that the sink is in trouble.
      const refusal =
        error instanceof DeliveryError ? error : await sink.withoutStore?.().catch((each) => each);
      if (refusal instanceof DeliveryError) waitMs = sink.boundWait(refusal.waitMs);
      const { message, code } = error as NodeJS.ErrnoException;
      if (!Number.isFinite(waitMs)) {
        log.error({ error: message }, STOPPED);
        service.metrics.setSinkPaused(sink.name, true);
        return;
      }
      const about = { error: message || code, failures, retryAfterMs: waitMs || undefined };
      log.warn(about, 'could not deliver findings; will retry');
    }
    if (waitMs > 0) service.metrics.setSinkPaused(sink.name, true);
    const backoffMs = Math.min(POLL_INTERVAL_MS * 2 ** failures, MAX_BACKOFF_MS);
    await pause(Math.max(backoffMs, waitMs), signal);
    if (waitMs > 0) service.metrics.setSinkPaused(sink.name, false);
  }
}
