// The production ingest and monitor, behind a feed from the model.
import type { AnyTransitionDefinition } from 'xstate';
import type { Reaction, Verdict } from '../../machines/model/transition.js';
import type { Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import type { Finding } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { ingestValue } from '../ingest/record.js';
import type { FindingChange } from '../monitor/index.js';
import { Cache, Monitor, type Reconciled, runAtOnce } from '../monitor/index.js';
import type { Delivered, Feed, Input } from './feed.js';

const ORIGIN = { source: 'model', cluster: 'default' };

/** The model's name for a node, without the volume's serial. */
const modelNode = (name: string | null | undefined): string | undefined =>
  name?.match(/node-[ab]/)?.[0];

function verdictOf({
  rule,
  severity,
  labels,
  pods,
  nodes,
  heldBy,
  incident,
  culprit,
}: Finding): Verdict {
  const { severity: _severity, culprit_node: culpritNode, ...identity } = labels;
  // Kubelet reports on one pod's mount, so the next pod's is news.
  const owners = rule === 'volume-unhealthy' ? pods : [];
  return {
    rule: rule as VolumeRule,
    subjects: [
      ...pods.map((pod) => pod.replace(/^.*\//, '')),
      ...nodes.flatMap((node) => modelNode(node) ?? []),
    ],
    identity: [...Object.values(identity), ...owners].join(' '),
    severity,
    holder: modelNode(heldBy?.node),
    culprit: modelNode(culpritNode),
    incidentCulprit: modelNode(culprit?.name),
    incident,
  };
}

export class Observer {
  /** The chart transitions that it has taken. */
  readonly taken: AnyTransitionDefinition[] = [];
  private readonly monitor: Monitor;

  /** Starts from what `save` gave, as a restarted `serve` does from its store. */
  constructor(
    readonly feed: Feed,
    config: MonitorConfig,
    runners: Runners,
    saved = '{}',
  ) {
    const cache = new Cache(ORIGIN.cluster, config, runners);
    const reconciled = ({ steps }: Reconciled): void => {
      for (const { transitions } of steps.values()) this.taken.push(...transitions);
    };
    cache.observers = [{ reconciled }];
    this.monitor = new Monitor(cache);
    runAtOnce(this.monitor.restore(JSON.parse(saved)));
  }

  /** Every row of every table: all that the monitor knows. */
  save(): string {
    const tables = Object.entries(this.monitor.cache.tables).filter(([, { size }]) => size > 0);
    return JSON.stringify(
      Object.fromEntries(tables.map(([name, table]) => [name, [...table.values()]])),
    );
  }

  take(records: Delivered[]): FindingChange[] {
    const changes = records.flatMap(({ record, source = ORIGIN.source }) => {
      const { facts, unreadable } = ingestValue(record, { ...ORIGIN, source });
      if (unreadable)
        throw new Error(`the model wrote a record that ingest refuses: ${unreadable}`);
      return facts.flatMap((fact) => runAtOnce(this.monitor.apply(fact)));
    });
    return [...changes, ...this.monitor.reconcileNow()];
  }

  react(input: Input, onRecords?: (records: Delivered[]) => void): Reaction {
    const startAt = this.feed.now;
    const reaction: Reaction = { raised: [], resolved: [], open: [] };
    for (const records of this.feed.step(input)) {
      onRecords?.(records);
      for (const { change, finding, at } of this.take(records)) {
        const verdict = verdictOf(finding);
        if (change === 'raised') reaction.raised.push({ ...verdict, afterMs: at - startAt });
        if (finding.resolution)
          reaction.resolved.push({
            ...verdict,
            resolution: finding.resolution,
            afterMs: at - startAt,
          });
      }
    }
    for (const { finding } of this.monitor.cache.tables.findings.values())
      reaction.open.push(verdictOf(finding));
    return reaction;
  }
}
