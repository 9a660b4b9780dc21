import type { MonitorConfig } from '../../schemas/config.js';
import { EVERY_CLUSTER } from '../../schemas/fact.js';
import { type Finding, worstFirst } from '../../schemas/finding.js';
import { UserError } from '../cli/user-error.js';
import { Fleet, type StateRow } from '../monitor/fleet.js';
import { nameOf } from '../store/columns.js';
import type { Store } from '../store/store.js';
import { decodeConfig, decodeFact } from './encoding.js';

type Reconfigure = (stored: MonitorConfig) => MonitorConfig;

interface Tally {
  findings: Map<string, Finding>;
  sawCluster: boolean;
}

/** Each change of config was a restart from stored state, so it is replayed as one. */
async function replayPartition(
  store: Store,
  partition: number,
  reconfigure: Reconfigure,
  tally: Tally,
): Promise<void> {
  const configs = await store.configs(partition);
  const base = await store.base(partition);
  const rows = new Map<string, StateRow>(base.state.map((row) => [nameOf(row), row]));
  for (const finding of base.findings) tally.findings.set(finding.id, finding);
  if (rows.size > 0) tally.sawCluster = true;
  for (const [index, config] of configs.entries()) {
    const startOffset = Math.max(config.offset, base.offset);
    const endOffset = configs[index + 1]?.offset ?? Infinity;
    if (endOffset <= startOffset) continue;
    const fleet = new Fleet(reconfigure(decodeConfig(config.body)), rows.values());
    for await (const { offset, body } of store.facts(partition, startOffset, endOffset)) {
      const decoded = decodeFact(body);
      if ('unreadable' in decoded) {
        const place = `partition ${partition}, offset ${offset}`;
        throw new UserError(`${store.name} is damaged at ${place}: ${decoded.unreadable}`);
      }
      if (decoded.fact.cluster !== EVERY_CLUSTER) tally.sawCluster = true;
      for (const { finding } of fleet.apply(decoded.fact)) tally.findings.set(finding.id, finding);
    }
    for (const row of fleet.takeChanges()) {
      if (row.value === null) rows.delete(nameOf(row));
      else rows.set(nameOf(row), row);
    }
  }
}

/** Rebuilds the findings, worst first, from the base checkpoint, the facts after it and their configs. */
export function replay(
  source: Store,
  reconfigure: Reconfigure = (stored) => stored,
): Promise<Finding[]> {
  // One transaction, so that a running serve does not move the log underneath.
  return source.atomically(async (store) => {
    const tally: Tally = { findings: new Map(), sawCluster: false };
    for (const partition of (await store.offsets()).keys()) {
      await replayPartition(store, partition, reconfigure, tally);
    }
    if (!tally.sawCluster) {
      throw new UserError(`${store.name} holds no facts about any cluster, so nothing was judged`);
    }
    return [...tally.findings.values()].sort(worstFirst);
  });
}
