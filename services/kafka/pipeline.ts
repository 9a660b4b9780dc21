import type { Service } from '../pipeline/service.js';
import { Connection } from './connection.js';
import type { KafkaContext, StageControl } from './context.js';
import { reasonOf } from './errors.js';
import { publishFindings, runFindings } from './findings-stage.js';
import { IngestThread } from './ingest-thread.js';
import { bindStore, runMonitor } from './monitor-stage.js';
import { ensureTopics } from './topics.js';

/** A topic full of the wrong thing must not flood the log. The dead letters hold every one. */
const SKIPS_LOGGED_IN_FULL = 100;
const SKIPS_PER_LATER_LINE = 1000;

/** Input topics, ingest, facts topic, monitor, store, findings topic. */
export class KafkaPipeline {
  private readonly stopping = new AbortController();
  private readonly connection: Connection;
  private readonly ingest: IngestThread;
  private readonly context: KafkaContext;
  /** Readiness needs both groups to be joined, and the brokers and the store to answer. */
  private readonly isUp = { ingest: false, monitor: false, brokers: true, store: false };
  private unreadable = 0;
  private failure: Error | undefined;

  constructor(private readonly service: Service) {
    const { config, store, log } = service;
    const control: StageControl = {
      settings: config.kafka,
      log,
      signal: this.stopping.signal,
      fail: (error) => {
        if (!this.stopping.signal.aborted) this.failure = error;
        this.stop();
      },
    };
    const groupId = `${config.kafka.group}.monitor`;
    this.connection = new Connection(control, groupId, (joined) => this.note('monitor', joined));
    this.ingest = new IngestThread((part, isUp) => this.note(part, isUp));
    this.context = {
      ...control,
      service: { ...service, setReady: (ready) => this.note('store', ready) },
      config,
      store,
      admin: this.connection.admin,
      producer: this.connection.producer,
      onBacklog: (facts) => this.ingest.noteBacklog(facts),
      skip: (source, offset, reason) => {
        const unreadable = ++this.unreadable;
        if (unreadable > SKIPS_LOGGED_IN_FULL && unreadable % SKIPS_PER_LATER_LINE !== 0) return;
        log.warn({ source, offset, reason, unreadable }, 'skipped a record');
      },
    };
  }

  /** Reaches the brokers and checks the topics and the store. */
  async connect(): Promise<void> {
    const { connection, context } = this;
    const { settings, log } = context;
    const { topics: inputTopics, factsTopic, findingsTopic, deadLetterTopic } = settings;
    const topics = [...new Set(inputTopics), factsTopic, findingsTopic, deadLetterTopic];
    let created: string[] = [];
    await connection.open([factsTopic], async () => {
      created = await ensureTopics(connection.kafka, connection.admin, topics);
      await bindStore(context);
    });
    for (const topic of created) {
      if (inputTopics.includes(topic)) log.warn({ topic }, 'the input topic is new, and empty');
      else log.info({ topic }, 'created a topic');
    }
  }

  /** Runs until `stop`, or throws what ended it. */
  async run(): Promise<void> {
    const { connection, context } = this;
    const { signal, log, fail } = context;
    // This also waits out a join in progress. A consumer that went before its join ended would
    // stay in the group until it timed out, and hold up the next start.
    const stages = [
      this.ingest.run(context),
      runMonitor(context, connection.consumer),
      runFindings(context),
    ];
    await Promise.all(stages.map((stage) => stage.catch(fail)));

    await connection.consumer.stop().catch(() => undefined);
    await publishFindings(context).catch((error: unknown) =>
      log.warn({ error: reasonOf(error) }, 'findings stay in the outbox until the next start'),
    );
    await connection.close();
    if (this.failure) throw this.failure;
    log.info({ signal: signal.reason, unreadable: this.unreadable }, 'stopped');
  }

  /** Makes `run` finish its batches, publish what they raised, and return. */
  stop(signal?: string): void {
    this.stopping.abort(signal);
    this.service.setReady(false);
  }

  private note(part: keyof KafkaPipeline['isUp'], isUp: boolean): void {
    this.isUp[part] = isUp;
    this.service.setReady(Object.values(this.isUp).every(Boolean) && !this.stopping.signal.aborted);
  }
}
