import type { MonitorConfig } from '../../schemas/config.js';
import { EVERY_CLUSTER } from '../../schemas/fact.js';
import { type Finding, worstFirst } from '../../schemas/finding.js';
import { UserError } from '../cli/user-error.js';
import { Fleet, type StateRow } from '../monitor/fleet.js';
import type { Store } from '../store/store.js';
import { decodeConfig, decodeFact } from './encoding.js';

type Reconfigure = (stored: MonitorConfig) => MonitorConfig;

interface Tally {
  findings: Map<string, Finding>;
  clusterFacts: number;
}

/** Each change of config was a restart from stored state, so it is replayed as one. */
async function replayPartition(
  store: Store,
  partition: number,
  reconfigure: Reconfigure,
  tally: Tally,
): Promise<void> {
  const configs = await store.configs(partition);
  const rows = new Map<string, StateRow>();
  for (const [index, config] of configs.entries()) {
    const fleet = new Fleet(reconfigure(decodeConfig(config.body)), rows.values());
    const endOffset = configs[index + 1]?.offset;
    for await (const { offset, body } of store.facts(partition, config.offset, endOffset)) {
      const decoded = decodeFact(body);
      if ('unreadable' in decoded) {
        const place = `partition ${partition}, offset ${offset}`;
        throw new UserError(`${store.name} is damaged at ${place}: ${decoded.unreadable}`);
      }
      if (decoded.fact.cluster !== EVERY_CLUSTER) tally.clusterFacts++;
      for (const { finding } of fleet.apply(decoded.fact)) tally.findings.set(finding.id, finding);
    }
    for (const row of fleet.takeChanges()) {
      const key = JSON.stringify([row.cluster, row.table, row.key]);
      if (row.value === null) rows.delete(key);
      else rows.set(key, row);
    }
  }
}

/** Rebuilds the findings, worst first, from the stored facts and the configs that judged them. */
export function replay(
  source: Store,
  reconfigure: Reconfigure = (stored) => stored,
): Promise<Finding[]> {
  // One transaction, so that a running serve does not move the log underneath.
  return source.atomically(async (store) => {
    const tally: Tally = { findings: new Map(), clusterFacts: 0 };
    for (const partition of (await store.offsets()).keys()) {
      await replayPartition(store, partition, reconfigure, tally);
    }
    if (tally.clusterFacts === 0) {
      throw new UserError(`${store.name} holds no facts about any cluster, so nothing was judged`);
    }
    return [...tally.findings.values()].sort(worstFirst);
  });
}
