import { createRequire } from 'node:module';

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(): void;
}

const { prototype }: { prototype: RequestQueue } = createRequire(import.meta.url)(
  'kafkajs/src/network/requestQueue/index.js',
);
const schedule = prototype.scheduleCheckPendingRequests;

/**
 * Each connection of kafkajs 2.2.4 polls its empty queue with a negative timeout, about once a
 * millisecond. Queueing a request schedules a check anyway, so an empty queue needs none.
 */
export function stopIdleTimers(): void {
  prototype.scheduleCheckPendingRequests = function (this: RequestQueue): void {
    if (this.pending.length > 0) schedule.call(this);
  };
}
