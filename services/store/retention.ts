import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import { pause } from '../program/pause.js';
import type { Service } from '../server/service.js';
import { CHECKPOINTS_PER_RETENTION } from './prune.js';
import { KAFKA_SINK } from './store.js';

/**
 * Keeps the store's history within `store.retention`, until `signal` aborts. It throws as soon as
 * anyone finds the store damaged, since the other jobs would retry for ever.
 */
export async function keepPruned(
  { config, store, log, sinks }: Pick<Service, 'config' | 'store' | 'log' | 'sinks'>,
  signal: AbortSignal,
): Promise<void> {
  const retentionMs = config.store.retention;
  const pauseMs = Math.max(SECOND_MS, Math.min(MINUTE_MS, retentionMs / CHECKPOINTS_PER_RETENTION));
  const wake = AbortSignal.any([signal, store.damage.signal]);
  for (;;) {
    // A pause comes first, since a checkpoint would hold up the start.
    await pause(pauseMs, wake);
    store.damage.signal.throwIfAborted();
    if (signal.aborted) return;
    await store
      .prune({ nowMs: Date.now(), retentionMs, sinks: [KAFKA_SINK, ...sinks], signal })
      .catch((error: unknown) =>
        log.warn({ error: String(error) }, 'could not prune the store; will retry'),
      );
  }
}
