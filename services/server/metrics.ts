// The Prometheus metrics of one `serve`.
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { SECOND_MS } from '../../schemas/duration.js';
import { severitySchema } from '../../schemas/finding.js';
import { isOptionalLack, type Status } from '../../schemas/inspector.js';
import { ruleSchema } from '../../schemas/rules.js';
import type { Fleet } from '../monitor/index.js';
import { censusOf } from '../monitor/index.js';

export interface OpenFindings {
  countOpenFindings(): Promise<{ rule: string; severity: string; count: number }[]>;
}

const STEP_BUCKETS_SECONDS = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600];

/** Names come from clusters, so the series that they can add are bounded. */
const MAX_DRIVERS = 32;
const MAX_SOURCES = 1000;

export class Metrics {
  readonly registry = new Registry();
  private readonly fleets = new Map<number, Fleet>();
  private readonly drivers = new Set<string>();
  private unreadable = 0;

  private readonly records = this.counter('records_total', 'Input records read.', ['result']);
  private readonly gaps = this.counter(
    'gap_records_total',
    'Records lost to retention before they were read.',
    ['topic'],
  );
  private readonly setAside = this.counter(
    'facts_set_aside_total',
    'Facts that were left out because the monitor failed on them.',
    [],
  );
  private readonly deliveries = this.counter(
    'deliveries_total',
    'Tries to deliver findings to a sink.',
    ['sink', 'result'],
  );
  private readonly paused = this.gauge(
    'sink_paused',
    'Whether a sink is left alone because its receiver asked for that.',
    ['sink'],
  );
  private readonly lag = this.gauge(
    'lag_records',
    'Records of a partition that are not yet processed.',
    ['stage', 'topic', 'partition'],
  );
  private readonly open = this.gauge(
    'open_findings',
    'Open findings in the store, of all instances.',
    ['rule', 'severity'],
  );
  private readonly notJudged = this.gauge(
    'not_judged',
    'A rule that is not being judged in a cluster, and why, of all instances.',
    ['cluster', 'rule', 'reason'],
  );
  private readonly notCollected = this.gauge(
    'not_collected',
    'A rule whose optional kind a cluster or its collector lacks, which is no fault.',
    ['cluster', 'rule', 'reason'],
  );
  private readonly instances = this.gauge(
    'chart_instances',
    'Volumes, attachments and mounts in each state.',
    ['chart', 'state'],
  );
  private readonly silent = this.gauge(
    'source_silent',
    'Whether a collector has stopped sending heartbeats.',
    ['cluster', 'source'],
  );
  private readonly watermark = this.gauge(
    'source_last_heard_timestamp_seconds',
    'Up to when a source has delivered.',
    ['cluster', 'source'],
  );
  private readonly clock = this.gauge(
    'clock_timestamp_seconds',
    'The event time up to which a cluster is reconciled.',
    ['cluster'],
  );
  private readonly steps = new Histogram({
    name: 'volstate_step_duration_seconds',
    help: 'How long a provision, attach, mount, detach, resize or snapshot took, if it succeeded.',
    labelNames: ['step', 'driver'],
    buckets: STEP_BUCKETS_SECONDS,
    registers: [this.registry],
  });

  constructor(private readonly store: OpenFindings) {
    for (const result of ['recognised', 'unreadable'] as const) this.countRecord(result, 0);
    const process = new Registry();
    collectDefaultMetrics({ register: process });
    // Some of prom-client's Node gauges have names that promtool refuses.
    for (const { name } of process.getMetricsAsArray()) {
      const metric = process.getSingleMetric(name);
      if (metric && name.startsWith('process_')) this.registry.registerMetric(metric);
    }
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `volstate_${name}`, help, labelNames, registers: [this.registry] });
  }

  private gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name: `volstate_${name}`, help, labelNames, registers: [this.registry] });
  }

  countRecord(result: 'recognised' | 'unreadable', amount = 1): void {
    this.records.inc({ result }, amount);
    if (result === 'unreadable') this.unreadable += amount;
  }

  get unreadableRecords(): number {
    return this.unreadable;
  }

  countGap(topic: string, records: number): void {
    this.gaps.inc({ topic }, records);
  }

  countSetAside(): void {
    this.setAside.inc();
  }

  countDelivery(sink: string, result: 'ok' | 'failed'): void {
    this.deliveries.inc({ sink, result });
  }

  setSinkPaused(sink: string, isPaused: boolean): void {
    this.paused.set({ sink }, Number(isPaused));
  }

  /** `undefined` for a partition that this instance has given up. */
  setLag(
    stage: 'ingest' | 'monitor',
    topic: string,
    partition: number,
    records: number | undefined,
  ): void {
    if (records === undefined) this.lag.remove({ stage, topic, partition });
    else this.lag.set({ stage, topic, partition }, records);
  }

  /** Call after each commit, and with `undefined` when the partition is given up. */
  follow(partition: number, fleet: Fleet | undefined): void {
    if (!fleet) {
      this.fleets.delete(partition);
      return;
    }
    this.fleets.set(partition, fleet);
    for (const { step, driver = 'unknown', durationMs } of fleet.takeTimings()) {
      if (this.drivers.size < MAX_DRIVERS) this.drivers.add(driver);
      this.steps.observe(
        { step, driver: this.drivers.has(driver) ? driver : 'other' },
        durationMs / SECOND_MS,
      );
    }
  }

  private showBlindSpots(status: Status | undefined): void {
    this.notJudged.reset();
    this.notCollected.reset();
    if (!status) return;
    const blind = [{ cluster: '', blindSpots: status.blindSpots }, ...status.clusters].filter(
      ({ blindSpots }) => blindSpots?.length,
    );
    for (const { cluster, blindSpots = [] } of blind.slice(0, MAX_SOURCES)) {
      for (const { reason, rules } of blindSpots) {
        const gauge = isOptionalLack(reason) ? this.notCollected : this.notJudged;
        for (const rule of rules.length > 0 ? rules : ['']) gauge.set({ cluster, rule, reason }, 1);
      }
    }
  }

  /** `status` is missing while the store cannot be read. */
  async render(status?: Status): Promise<string> {
    // While the store is down the other metrics still matter, and a zero would be a lie.
    const counts = await this.store.countOpenFindings().catch(() => undefined);
    for (const gauge of [this.open, this.instances, this.silent, this.watermark, this.clock])
      gauge.reset();
    for (const rule of counts ? ruleSchema.options : []) {
      for (const severity of severitySchema.options) this.open.set({ rule, severity }, 0);
    }
    for (const { rule, severity, count } of counts ?? []) this.open.set({ rule, severity }, count);
    this.showBlindSpots(status);
    const { states, sources, clocks } = censusOf(
      [...this.fleets.values()].flatMap((fleet) => fleet.caches()),
    );
    for (const { chart, state, count } of states) this.instances.set({ chart, state }, count);
    for (const { cluster, at } of clocks.slice(0, MAX_SOURCES))
      this.clock.set({ cluster }, at / SECOND_MS);
    for (const { cluster, source, isSilent, reportedUntil } of sources.slice(0, MAX_SOURCES)) {
      this.silent.set({ cluster, source }, Number(isSilent));
      this.watermark.set({ cluster, source }, reportedUntil / SECOND_MS);
    }
    return this.registry.metrics();
  }
}
