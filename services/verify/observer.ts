// The production ingest and monitor, behind a feed from the model.
import type { AnyTransitionDefinition } from 'xstate';
import type { Reaction, Verdict } from '../../machines/model/properties.js';
import type { Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import type { Finding } from '../../schemas/finding.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { ingestValue } from '../ingest/record.js';
import type { FindingChange } from '../monitor/index.js';
import {
  Cache,
  Monitor,
  type Reconciled,
  type Row,
  type RowsByTable,
  runAtOnce,
} from '../monitor/index.js';
import type { Delivered, Feed, Input } from './feed.js';

const ORIGIN = { source: 'model', cluster: 'default' };

function verdictOf({ rule, labels, pods, nodes }: Finding): Verdict {
  const { severity: _severity, culprit_node: _culprit, ...identity } = labels;
  const subjects = [
    ...pods.map((pod) => pod.replace(/^.*\//, '')),
    ...nodes.map((node) => node.replace(/-\d+$/, '')),
  ];
  // Kubelet reports on one pod's mount, so the next pod's is news.
  const owners = rule === 'volume-unhealthy' ? pods : [];
  return {
    rule: rule as VolumeRule,
    subjects,
    identity: [...Object.values(identity), ...owners].join(' '),
  };
}

export type Rows = RowsByTable;

/** Parts that the monitor replaces and never changes in place, so that copies can share them. */
const SHARED = new Set([
  'finding',
  'evidence',
  'volumes',
  'volumesInUse',
  'volumesAttached',
  'accessModes',
  'finalizers',
  'names',
  'claim',
]);

/** Several times faster than `structuredClone` on records this small. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (typeof value !== 'object' || value === null) return value;
  const copy: Record<string, unknown> = { ...value };
  for (const field in copy) {
    if (typeof copy[field] === 'object' && !SHARED.has(field)) copy[field] = copyOf(copy[field]);
  }
  return copy;
}

export class Observer {
  readonly monitor: Monitor;

  /** Starts from a copy of `rows`, and adds the transitions that it takes to `taken`. */
  constructor(
    readonly feed: Feed,
    config: MonitorConfig,
    runners: Runners,
    rows: Rows = {},
    taken: AnyTransitionDefinition[] = [],
  ) {
    const cache = new Cache(ORIGIN.cluster, config, runners);
    const reconciled = ({ steps }: Reconciled): void => {
      for (const { transitions } of steps.values()) taken.push(...transitions);
    };
    cache.observers = [{ reconciled }];
    this.monitor = new Monitor(cache);
    const copies = Object.entries(rows).map(([table, own]) => [table, copyOf(own)]);
    runAtOnce(this.monitor.restore(Object.fromEntries(copies)));
  }

  rows(): Rows {
    const rows: Rows = {};
    for (const [name, table] of Object.entries(this.monitor.cache.tables)) {
      if (table.size > 0)
        rows[name] = [...table.values()].map(
          (row) => ('toJSON' in row ? row.toJSON() : row) as Row,
        );
    }
    return rows;
  }

  take(records: Delivered[]): FindingChange[] {
    const changes = records.flatMap(({ record }) => {
      const { facts, unreadable } = ingestValue(record, ORIGIN);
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
          reaction.resolved.push({ ...verdict, resolution: finding.resolution });
      }
    }
    for (const { finding } of this.monitor.cache.tables.findings.values())
      reaction.open.push(verdictOf(finding));
    return reaction;
  }
}
