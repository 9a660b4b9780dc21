// Where kafkajs 2.2.4, its last release, departs from Kafka's own client. Each repair replaces a
// private function, so the version is pinned, and each has a test.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const pathOf = (module: string): string => require.resolve(`kafkajs/src/${module}`);
const prototypeOf = (module: string): object => require(pathOf(module)).prototype;

const READ_UNCOMMITTED = 0;

/** Replaces a method with one that is given the original. */
function wrap<This, Args extends unknown[], Result>(
  owner: object,
  name: string,
  repair: (this: This, original: (...args: Args) => Result, ...args: Args) => Result,
): void {
  const original = Reflect.get(owner, name);
  Reflect.set(owner, name, function (this: This, ...args: Args): Result {
    return repair.call(this, original.bind(this), ...args);
  });
}

interface FetchedRecord {
  offset: string;
  key: Buffer | null;
  isControlRecord: boolean;
  batchContext: { producerId: string; inTransaction: boolean };
}

interface RecordBatch extends Readonly<FetchedRecord['batchContext']> {
  firstOffset: string;
  lastOffsetDelta: number;
  records: FetchedRecord[];
}

interface FetchedPartition {
  messages: FetchedRecord[];
  abortedTransactions?: { producerId: string; firstOffset: string }[];
}

/** Each connection polls its empty queue about once a millisecond. Queueing schedules a check. */
function stopIdleTimers(): void {
  wrap<{ pending: unknown[] }, [], void>(
    prototypeOf('network/requestQueue'),
    'scheduleCheckPendingRequests',
    function (schedule) {
      if (this.pending.length > 0) schedule();
    },
  );
}

/**
 * Compaction can leave a batch without its last records, or with none, and kafkajs then fetches it
 * for ever. A control record at the batch's last offset takes the consumer past it.
 */
function readPastCompactedBatches(): void {
  const path = pathOf('protocol/recordBatch/v0/decoder');
  const decode: (decoder: unknown) => Promise<RecordBatch> = require(path);
  const decodeToEnd = async (decoder: unknown): Promise<RecordBatch> => {
    const batch = await decode(decoder);
    const offset = String(Number(batch.firstOffset) + batch.lastOffsetDelta);
    if (batch.records.at(-1)?.offset !== offset)
      batch.records.push({ offset, key: null, isControlRecord: true, batchContext: batch });
    return batch;
  };
  // kafkajs loads the module that imports this one at its first fetch.
  Object.assign(require.cache[path] ?? {}, { exports: decodeToEnd });
}

/** The records of aborted transactions become control records, which kafkajs leaves out. */
export function hideAborted(partition: FetchedPartition): void {
  const waiting = (partition.abortedTransactions ?? []).toSorted(
    (a, b) => Number(b.firstOffset) - Number(a.firstOffset),
  );
  partition.abortedTransactions = [];
  if (waiting.length === 0) return;
  const aborting = new Set<string>();
  for (const record of partition.messages) {
    const { producerId, inTransaction } = record.batchContext;
    while (Number(waiting.at(-1)?.firstOffset) <= Number(record.offset))
      aborting.add(waiting.pop()?.producerId ?? '');
    // A transaction's marker has a key, unlike the record that ends a compacted batch.
    if (record.isControlRecord && record.key) aborting.delete(producerId);
    else if (inTransaction && aborting.has(producerId)) record.isControlRecord = true;
  }
}

/** kafkajs lets aborted records through when the transactions of several producers overlap. */
function hideOverlappingAborts(): void {
  wrap<unknown, [unknown], Promise<{ responses: { partitions: FetchedPartition[] }[] }>>(
    prototypeOf('broker'),
    'fetch',
    async (fetch, request) => {
      const answer = await fetch(request);
      for (const { partitions } of answer.responses) partitions.forEach(hideAborted);
      return answer;
    },
  );
}

/** kafkajs passes over a fetch with nothing left to deliver, and tells no handler how far it got. */
function deliverFilteredBatches(): void {
  Object.assign(prototypeOf('consumer/batch'), {
    isEmptyDueToFiltering: () => false,
    isEmpty(this: { rawMessages: unknown[] }): boolean {
      return this.rawMessages.length === 0;
    },
  });
}

/** kafkajs gives the last stable offset, which hides the records behind an open transaction. */
function listHighWatermarks(): void {
  wrap<unknown, [object], unknown>(prototypeOf('broker'), 'listOffsets', (list, request) =>
    list({ ...request, isolationLevel: READ_UNCOMMITTED }),
  );
}

/** kafkajs commits over an offset that has expired, and with it the only proof of the gap. */
function rejoinWhenOutOfRange(): void {
  Object.assign(prototypeOf('consumer/consumerGroup'), {
    recoverFromOffsetOutOfRange(this: { joinAndSync(): Promise<void> }): Promise<void> {
      return this.joinAndSync();
    },
  });
}

/** kafkajs drops a whole metadata answer for one partition without a leader, in anyone's topic. */
function acceptLeaderlessPartitions(): void {
  type Metadata = { topicMetadata: object[] };
  wrap<unknown, [Metadata], Promise<Metadata>>(
    require(pathOf('protocol/requests/metadata/v0/response')),
    'parse',
    async (parse, metadata) => {
      const topics = metadata.topicMetadata.map((topic) => ({ ...topic, partitionMetadata: [] }));
      await parse({ topicMetadata: topics });
      return metadata;
    },
  );
}

/** kafkajs swallows what each broker answers, so a denied group looks like a missing coordinator. */
function keepBrokersAnswer(): void {
  type Request = (broker: unknown) => Promise<unknown>;
  wrap<unknown, [Request], Promise<unknown>>(
    prototypeOf('cluster/brokerPool'),
    'withBroker',
    async (withBroker, request) => {
      const errors: unknown[] = [];
      const answer = await withBroker((broker) =>
        request(broker).catch((error: unknown) => {
          errors.push(error);
          throw error;
        }),
      );
      if (answer === null) throw errors.at(-1);
      return answer;
    },
  );
}

/**
 * When a broker comes or goes, kafkajs starts new fetchers, even if the consumer has stopped
 * meanwhile. They then loop without ever yielding, which hangs the thread. An error ends them.
 */
function endFetchersAfterStop(): void {
  wrap<{ running: boolean }, [unknown], Promise<unknown>>(
    prototypeOf('consumer/runner'),
    'fetch',
    async function (fetch, nodeId) {
      if (!this.running) throw new Error('the consumer has stopped');
      return fetch(nodeId);
    },
  );
}

/**
 * After a join that failed, kafkajs goes on fetching as if it had joined, and may never try again.
 * This ends the consumer instead.
 */
function crashAfterFailedJoin(): void {
  wrap<unknown, [], Promise<void>>(prototypeOf('consumer/consumerGroup'), 'joinAndSync', (join) =>
    join().catch((cause: Error) => {
      throw Object.assign(new Error(cause.message, { cause }), { retriable: false });
    }),
  );
}

let isRepaired = false;

/** The repairs hold for the whole thread, and must come before its first request. */
export function repairKafkajs(): void {
  if (isRepaired) return;
  isRepaired = true;
  stopIdleTimers();
  readPastCompactedBatches();
  hideOverlappingAborts();
  deliverFilteredBatches();
  listHighWatermarks();
  rejoinWhenOutOfRange();
  acceptLeaderlessPartitions();
  keepBrokersAnswer();
  endFetchersAfterStop();
  crashAfterFailedJoin();
}
