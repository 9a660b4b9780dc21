// Input topics to the facts topic. An input offset is committed once its facts are accepted.
import type { Config } from '../../../schemas/config.js';
import { SECOND_MS } from '../../../schemas/duration.js';
import { EVERY_CLUSTER, type Fact, type UnreadableMark } from '../../../schemas/fact.js';
import { ingestRecord } from '../../ingest/record.js';
import {
  type AssignedPartition,
  type Batch,
  type Broker,
  type Message,
  type Positions,
  type Subscriber,
  sourceOf,
  type TopicPartition,
} from '../../kafka/broker.js';
import { gapIn, Progress } from '../../kafka/progress.js';
import {
  type DeadLetter,
  MAX_MESSAGE_BYTES,
  sendAll,
  sendDeadLetters,
  sizeOf,
} from '../../kafka/send.js';
import { type JobContext, repeat, retry, runTogether } from '../../program/jobs.js';

/** What ingest tells the rest of the pipeline. It is plain data, since it crosses threads. */
export type IngestReport =
  /** `ingest` is up while it is in its group, and `brokers` while they answer. */
  | { type: 'health'; part: 'ingest' | 'brokers'; isUp: boolean }
  | { type: 'recognised'; records: number }
  | { type: 'unreadable'; source: string; offset: number; reason: string }
  | { type: 'gap'; topic: string; records: number }
  | ({ type: 'lag'; records: number | undefined } & TopicPartition);

export interface Ingest {
  /** Returns once `signal` has aborted and ingest has left its group. */
  run(report: (report: IngestReport) => void, signal: AbortSignal): Promise<void>;
  /** How many facts this instance's monitor has yet to apply. */
  noteBacklog(facts: number): void;
}

export interface IngestContext extends JobContext {
  config: Config;
  broker: Broker;
}

const MARK_INTERVAL_MS = SECOND_MS;

/** Far ahead of the monitor, ingest would only take its CPU time and fill the facts topic. */
export const MAX_BACKLOG_FACTS = 20_000;
/** A monitor that says no more has lost its partition or its store, and is not waited for. */
export const MAX_BACKLOG_WAIT_MS = 2 * SECOND_MS;
const BACKLOG_POLL_MS = 20;

const TOO_LARGE = `it makes a fact of more than ${MAX_MESSAGE_BYTES} bytes`;

const toMessage = (fact: Fact): Message => ({ key: fact.cluster, value: JSON.stringify(fact) });

/** Tells the monitor that a fact is missing, since it may have been an item of a list. */
function leftOut(fact: Fact): UnreadableMark {
  const { v, cluster, at, source, line, receivedAt } = fact;
  const of = 'name' in fact ? fact.kind : 'Event';
  return { kind: 'Unreadable', v, cluster, at, source, line, receivedAt, of, reason: TOO_LARGE };
}

export class IngestStage implements Ingest {
  private report: (report: IngestReport) => void = () => undefined;
  private assigned: TopicPartition[] = [];
  private progress = new Progress(new Map());
  private backlogFacts = 0;
  /** How long ago the brokers last took a round of marks. */
  private unansweredMs = 0;
  private readonly advisedTopics = new Set<string>();

  constructor(private readonly context: IngestContext) {}

  noteBacklog(facts: number): void {
    this.backlogFacts = facts;
  }

  run(report: (report: IngestReport) => void, signal: AbortSignal): Promise<void> {
    const { context } = this;
    const { group, topics } = context.config.kafka;
    this.report = report;
    const subscriber: Subscriber = {
      groupId: `${group}.ingest`,
      topics,
      commits: true,
      assign: (partitions, revoked) =>
        retry('report a gap', context, revoked, () => this.assign(partitions, revoked)),
      handle: async (batch, revoked) => {
        await this.awaitMonitor(revoked);
        return retry('send facts', context, revoked, () => this.ingest(batch));
      },
      dropOut: () => report({ type: 'health', part: 'ingest', isUp: false }),
    };
    const jobs = [
      (stopped: AbortSignal) => context.broker.consume(subscriber, stopped),
      repeat('mark progress', context, MARK_INTERVAL_MS, () => this.sendMarks()),
      repeat('time the brokers', context, MARK_INTERVAL_MS, async () => this.timeBrokers()),
    ];
    return runTogether(jobs, signal);
  }

  private async assign(partitions: AssignedPartition[], revoked: AbortSignal): Promise<Positions> {
    const positions: Positions = new Map();
    for (const partition of partitions)
      positions.set(sourceOf(partition), await this.startOffset(partition));
    for (const { topic, partition } of this.assigned)
      this.report({ type: 'lag', topic, partition, records: undefined });
    this.assigned = partitions;
    this.progress = new Progress(new Map(positions));
    const revoke = (): void => {
      this.progress = new Progress(new Map());
    };
    if (revoked.aborted) revoke();
    else revoked.addEventListener('abort', revoke);
    this.report({ type: 'health', part: 'ingest', isUp: true });
    return positions;
  }

  private async startOffset(partition: AssignedPartition): Promise<number> {
    const { clock, log } = this.context;
    const { topic, low, high, committed = low } = partition;
    if (committed >= low && committed <= high) return committed;
    const source = sourceOf(partition);
    await this.send([toMessage(gapIn(source, clock.now()))]);
    if (committed > high) {
      log.error(
        { source, committed, end: high },
        'the partition ends before its committed offset; reading it from the start',
      );
      return low;
    }
    const records = low - committed;
    log.error(
      { source, firstOffset: committed, lastOffset: low - 1, records },
      'gap: records expired before they were read',
    );
    this.report({ type: 'gap', topic, records });
    return low;
  }

  /** One wait is bounded, so that the input's other partitions are still read. */
  private async awaitMonitor(revoked: AbortSignal): Promise<void> {
    for (let waitedMs = 0; this.backlogFacts > MAX_BACKLOG_FACTS; waitedMs += BACKLOG_POLL_MS) {
      if (revoked.aborted || waitedMs >= MAX_BACKLOG_WAIT_MS) this.backlogFacts = 0;
      else await this.context.clock.pause(BACKLOG_POLL_MS, revoked);
    }
  }

  private async ingest(batch: Batch): Promise<number> {
    const { broker, clock, config } = this.context;
    const { topic, partition, nextOffset } = batch;
    const { progress } = this;
    const source = sourceOf(batch);
    const messages: Message[] = [];
    const letters: DeadLetter[] = [];
    let recognised = 0;
    for (const record of batch.records) {
      if (record.value === null) continue;
      const ingested = ingestRecord(record.value, {
        source,
        line: record.offset,
        cluster: config.cluster,
        recordedAt: record.timestamp,
        receivedAt: clock.now(),
      });
      if (ingested.advice !== undefined) this.advise(topic, ingested.advice);
      let reason = ingested.unreadable;
      for (const fact of ingested.facts) {
        const message = toMessage(fact.kind === 'Heartbeat' ? { ...fact, input: source } : fact);
        // A fact that the broker refused for its size would block its partition for good.
        const isTooLarge = sizeOf(message) > MAX_MESSAGE_BYTES;
        if (isTooLarge) reason = TOO_LARGE;
        messages.push(isTooLarge ? toMessage(leftOut(fact)) : message);
      }
      if (reason === undefined) recognised++;
      else letters.push({ topic, partition, record, reason });
    }
    await sendDeadLetters(broker, config.kafka.deadLetterTopic, letters);
    await this.send(messages);
    if (progress.positions.has(source)) progress.positions.set(source, nextOffset);
    this.report({ type: 'recognised', records: recognised });
    for (const { record, reason } of letters)
      this.report({ type: 'unreadable', source, offset: record.offset, reason });
    return nextOffset;
  }

  private advise(topic: string, advice: string): void {
    if (!this.advisedTopics.has(topic)) this.context.log.warn({ topic }, advice);
    this.advisedTopics.add(topic);
  }

  /** Tells the monitors how far in wall time the inputs have been read. */
  private async sendMarks(): Promise<void> {
    const { broker, clock, config } = this.context;
    const { progress } = this;
    const at = clock.now();
    const topics = [...new Set(config.kafka.topics)];
    const ends = (await Promise.all(topics.map((topic) => broker.offsets(topic)))).flat();
    if (progress !== this.progress) return;
    for (const end of ends) {
      const { topic, partition, high } = end;
      const position = progress.positions.get(sourceOf(end));
      if (position !== undefined)
        this.report({ type: 'lag', topic, partition, records: Math.max(0, high - position) });
    }
    await this.send(progress.observe(at, ends).map(toMessage));
    this.unansweredMs = 0;
    this.report({ type: 'health', part: 'brokers', isUp: true });
  }

  /** A fact that holds for every cluster goes to every partition of the facts topic. */
  private async send(messages: Message[]): Promise<void> {
    const { broker, config } = this.context;
    const { factsTopic } = config.kafka;
    const isForAll = ({ key }: Message): boolean => key === EVERY_CLUSTER;
    const partitions = messages.some(isForAll) ? await broker.offsets(factsTopic) : [];
    const copies = messages.flatMap((message) =>
      isForAll(message) ? partitions.map(({ partition }) => ({ ...message, partition })) : message,
    );
    await sendAll(broker, factsTopic, copies);
  }

  /** A consumer stays joined for minutes to a broker that keeps its connections and hangs. */
  private timeBrokers(): void {
    this.unansweredMs += MARK_INTERVAL_MS;
    if (this.unansweredMs > this.context.config.kafka.sessionTimeout)
      this.report({ type: 'health', part: 'brokers', isUp: false });
  }
}
