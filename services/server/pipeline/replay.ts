import type { MonitorConfig } from '../../../schemas/config.js';
import { type Finding, worstFirst } from '../../../schemas/finding.js';
import type { Observer } from '../../monitor/index.js';
import { type FindingChange, Fleet, type StateRow } from '../../monitor/index.js';
import { UserError } from '../../program/user-error.js';
import { nameOf } from '../../store/columns.js';
import { decodeConfig, storedFacts } from '../../store/fact-log.js';
import type { Store } from '../../store/store.js';

type Reconfigure = (stored: MonitorConfig) => MonitorConfig;

export interface ReplayOptions {
  reconfigure?: Reconfigure;
  observers?: Observer[];
  /** A fleet has been loaded, and goes on from this offset. */
  onStart(fleet: Fleet, offset: number): void | Promise<void>;
  onFact(fleet: Fleet, offset: number, changes: FindingChange[]): void | Promise<void>;
}

/** Each change of config was a restart from stored state, so it is replayed as one. */
export async function replayPartition(
  store: Store,
  partition: number,
  { reconfigure = (stored) => stored, observers, onStart, onFact }: ReplayOptions,
): Promise<Finding[]> {
  const { damage } = store;
  const configs = await store.configs(partition);
  const base = await store.base(partition);
  const stateOffset = await store.stateOffset(partition);
  const rows = new Map<string, StateRow>(base.state.map((row) => [nameOf(row), row]));
  const findings = new Map(base.findings.map((finding) => [finding.id, finding]));
  for (const [index, config] of configs.entries()) {
    const startOffset = Math.max(config.offset, base.offset);
    const endOffset = configs[index + 1]?.offset ?? Infinity;
    if (endOffset <= startOffset) continue;
    const inForce = reconfigure(damage.guard('a config', () => decodeConfig(config.body)));
    const fleet = damage.guard('a checkpoint', () => new Fleet(inForce, rows.values(), observers));
    await onStart(fleet, startOffset);
    const facts = storedFacts(store, partition, startOffset, Math.min(endOffset, stateOffset));
    for await (const { offset, fact, setAside } of facts) {
      const changes = fleet.apply(fact, offset, setAside);
      for (const { finding } of changes) findings.set(finding.id, finding);
      await onFact(fleet, offset, changes);
    }
    for (const row of fleet.takeChanges()) {
      if (row.value === null) rows.delete(nameOf(row));
      else rows.set(nameOf(row), row);
    }
  }
  return [...findings.values()];
}

/** Rebuilds the findings, worst first, from the base checkpoint, the facts after it and their configs. */
export function replay(
  source: Store,
  reconfigure?: Reconfigure,
  onFact?: () => void,
): Promise<Finding[]> {
  // One transaction, so that a running serve does not move the log underneath.
  return source.atomically(async (store) => {
    const findings = new Map<string, Finding>();
    let sawCluster = false;
    const look = (fleet: Fleet): void => {
      sawCluster ||= fleet.caches().length > 0;
    };
    const step = (fleet: Fleet): void => {
      look(fleet);
      onFact?.();
    };
    for (const partition of (await store.offsets()).keys()) {
      const options = { reconfigure, onStart: look, onFact: step };
      for (const finding of await replayPartition(store, partition, options))
        findings.set(finding.id, finding);
    }
    if (!sawCluster) {
      throw new UserError(`${store.name} holds no facts about any cluster, so nothing was judged`);
    }
    return [...findings.values()].sort(worstFirst);
  });
}
