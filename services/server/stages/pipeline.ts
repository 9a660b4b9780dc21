import type { Broker } from '../../kafka/broker.js';
import { runTogether } from '../../program/jobs.js';
import type { Service } from '../service.js';
import { keepPublishing, publishFindings } from './findings-stage.js';
import type { Ingest, IngestReport } from './ingest-stage.js';
import { MonitorStage } from './monitor-stage.js';

/** A topic full of the wrong thing must not flood the log. The dead letters hold every one. */
const SKIPS_LOGGED_IN_FULL = 100;
const SKIPS_PER_LATER_LINE = 1000;

/** Input topics, ingest, facts topic, monitor, store, findings topic. */
export class KafkaPipeline {
  private readonly monitor: MonitorStage;
  /** Readiness needs every part to be up. */
  private readonly isUp = {
    ingest: false,
    monitor: false,
    brokers: true,
    storeReads: true,
    storeWrites: true,
    running: true,
  };
  private unreadable = 0;

  constructor(
    private readonly service: Service,
    private readonly broker: Broker,
    private readonly ingest: Ingest,
  ) {
    this.monitor = new MonitorStage(service, broker, {
      onHealth: (part, isUp) => this.note(part, isUp),
      onBacklog: (facts) => ingest.noteBacklog(facts),
      onUnreadable: (source, offset, reason) => this.skip(source, offset, reason),
    });
  }

  /** Reaches the brokers, and checks the topics and the store. */
  async connect(): Promise<void> {
    const { config, log } = this.service;
    const { topics: inputTopics, factsTopic, findingsTopic, deadLetterTopic } = config.kafka;
    const topics = [...new Set(inputTopics), factsTopic, findingsTopic, deadLetterTopic];
    for (const topic of await this.broker.connect(topics)) {
      if (inputTopics.includes(topic)) log.warn({ topic }, 'the input topic is new, and empty');
      else log.info({ topic }, 'created a topic');
    }
    await this.monitor.bindStore();
  }

  /** Runs until `signal` aborts, then finishes its batches and publishes what they raised. */
  async run(signal: AbortSignal): Promise<void> {
    const { service, broker } = this;
    const stages = [
      (stopped: AbortSignal) => {
        stopped.addEventListener('abort', () => this.note('running', false));
        return this.monitor.run(stopped);
      },
      (stopped: AbortSignal) => this.ingest.run((report) => this.onReport(report), stopped),
      keepPublishing(service, broker),
    ];
    try {
      await runTogether(stages, signal);
    } finally {
      await publishFindings(service, broker).catch((error: Error) =>
        service.log.warn(
          { error: error.message },
          'findings stay in the outbox until the next start',
        ),
      );
      await broker.close();
    }
    service.log.info({ signal: signal.reason, unreadable: this.unreadable }, 'stopped');
  }

  private onReport(report: IngestReport): void {
    const { metrics } = this.service;
    if (report.type === 'health') this.note(report.part, report.isUp);
    else if (report.type === 'recognised') metrics.countRecord('recognised', report.records);
    else if (report.type === 'gap') metrics.countGap(report.topic, report.records);
    else if (report.type === 'lag')
      metrics.setLag('ingest', report.topic, report.partition, report.records);
    else {
      metrics.countRecord('unreadable');
      this.skip(report.source, report.offset, report.reason);
    }
  }

  private skip(source: string, offset: number, reason: string): void {
    const unreadable = ++this.unreadable;
    if (unreadable > SKIPS_LOGGED_IN_FULL && unreadable % SKIPS_PER_LATER_LINE !== 0) return;
    this.service.log.warn({ source, offset, reason, unreadable }, 'skipped a record');
  }

  private note(part: keyof KafkaPipeline['isUp'], isUp: boolean): void {
    this.isUp[part] = isUp;
    this.service.setReady(Object.values(this.isUp).every(Boolean));
  }
}
