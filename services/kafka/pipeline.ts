import type { Consumer, Kafka } from 'kafkajs';
import type { Logger } from 'pino';
import type { Service } from '../pipeline/service.js';
import { UserError } from '../program/user-error.js';
import { createKafka, createProducer } from './client.js';
import { createConsumer } from './consumer.js';
import type { KafkaContext } from './context.js';
import { cannotUseKafka, reasonOf } from './errors.js';
import { publishFindings, runFindings } from './findings-stage.js';
import { runIngest } from './ingest-stage.js';
import { bindStore, runMonitor } from './monitor-stage.js';
import { ensureTopics } from './topics.js';

/** A topic full of the wrong thing must not flood the log. The dead letters hold every one. */
const SKIPS_LOGGED_IN_FULL = 100;
const SKIPS_PER_LATER_LINE = 1000;

/** Input topics, ingest, facts topic, monitor, store, findings topic. */
export class KafkaPipeline {
  private readonly stopping = new AbortController();
  private readonly clientLog: Logger;
  private readonly kafka: Kafka;
  private readonly context: KafkaContext;
  private readonly ingestGroup: string;
  private readonly ingest: Consumer;
  private readonly monitor: Consumer;
  private readonly joinedGroups = new Set<string>();
  private storeAnswers = true;
  private unreadable = 0;
  private failure: Error | undefined;

  constructor(private readonly service: Service) {
    const { config, store, log } = service;
    const settings = config.kafka;
    // Silent until connected: a start that fails is explained in one line.
    this.clientLog = log.child({}, { level: 'silent' });
    this.kafka = createKafka(settings, this.clientLog);
    this.context = {
      // A stage speaks only for the store. Readiness also needs both groups.
      service: {
        ...service,
        setReady: (ready) => {
          this.storeAnswers = ready;
          this.reportReadiness();
        },
      },
      settings,
      config,
      store,
      log,
      admin: this.kafka.admin(),
      producer: createProducer(this.kafka),
      signal: this.stopping.signal,
      fail: (error) => {
        if (!this.stopping.signal.aborted) this.failure = error;
        this.stop();
      },
      skip: (source, offset, reason) => {
        const unreadable = ++this.unreadable;
        if (unreadable > SKIPS_LOGGED_IN_FULL && unreadable % SKIPS_PER_LATER_LINE !== 0) return;
        log.warn({ source, offset, reason, unreadable }, 'skipped a record');
      },
    };
    this.ingestGroup = `${settings.group}.ingest`;
    this.ingest = this.createConsumer(this.ingestGroup);
    this.monitor = this.createConsumer(`${settings.group}.monitor`);
  }

  /** Reaches the brokers and checks the topics and the store. */
  async connect(): Promise<void> {
    const { admin, producer, settings, log } = this.context;
    const { topics: inputTopics, factsTopic, findingsTopic, deadLetterTopic } = settings;
    const topics = [...new Set(inputTopics), factsTopic, findingsTopic, deadLetterTopic];
    try {
      await admin.connect();
      const created = await ensureTopics(this.kafka, admin, topics);
      await bindStore(this.context);
      await Promise.all([producer.connect(), this.ingest.connect(), this.monitor.connect()]);
      await this.ingest.subscribe({ topics: inputTopics, fromBeginning: true });
      await this.monitor.subscribe({ topics: [factsTopic], fromBeginning: true });
      for (const topic of created) {
        if (inputTopics.includes(topic)) log.warn({ topic }, 'the input topic is new, and empty');
        else log.info({ topic }, 'created a topic');
      }

      this.clientLog.level = log.level;
    } catch (error) {
      await this.disconnect();
      if (error instanceof UserError) throw error;
      throw new UserError(cannotUseKafka(settings, error));
    }
  }

  /** Runs until `stop`, or throws what ended it. */
  async run(): Promise<void> {
    const { context } = this;
    const { signal, log, fail } = context;
    // This also waits out a join in progress. A consumer that went before its join ended would
    // stay in the group until it timed out, and hold up the next start.
    const stages = [
      runIngest(context, this.ingest, this.ingestGroup),
      runMonitor(context, this.monitor),
      runFindings(context),
    ];
    await Promise.all(stages.map((stage) => stage.catch(fail)));

    await Promise.allSettled([this.ingest.stop(), this.monitor.stop()]);
    await publishFindings(context).catch((error: unknown) =>
      log.warn({ error: reasonOf(error) }, 'findings stay in the outbox until the next start'),
    );
    await this.disconnect();
    if (this.failure) throw this.failure;
    log.info({ signal: signal.reason, unreadable: this.unreadable }, 'stopped');
  }

  /** Makes `run` finish its batches, publish what they raised, and return. */
  stop(signal?: string): void {
    this.stopping.abort(signal);
    this.reportReadiness();
  }

  private reportReadiness(): void {
    const isReading = this.joinedGroups.size === 2 && !this.stopping.signal.aborted;
    this.service.setReady(isReading && this.storeAnswers);
  }

  private createConsumer(groupId: string): Consumer {
    const { context, joinedGroups } = this;
    return createConsumer(this.kafka, groupId, context, (joined) => {
      if (joined) joinedGroups.add(groupId);
      else joinedGroups.delete(groupId);
      this.reportReadiness();
    });
  }

  private async disconnect(): Promise<void> {
    this.clientLog.level = 'silent';
    const clients = [this.ingest, this.monitor, this.context.producer, this.context.admin];
    await Promise.allSettled(clients.map((client) => client.disconnect()));
  }
}
