import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { Journal } from '../../inspector/history/journal.js';
import { statusOf } from '../../inspector/history/status.js';
import { type Fleet, instancesOf } from '../../monitor/index.js';
import type { Store } from '../../store/store.js';
import { replayPartition } from './replay.js';

const FACTS_PER_WRITE = 1000;

/** Replays a partition's log to fill the inspector's tables. `store` must be a transaction. */
export async function rebuildHistory(store: Store, partition: number): Promise<void> {
  const journal = new Journal();
  const volumeIds = new Map<string, number>();
  let fromOffset: number | undefined;
  let last: Fleet | undefined;
  let written: string[] = [];
  const write = async (fleet: Fleet, nextOffset: number): Promise<void> => {
    const clusters = fleet.caches().map(statusOf);
    const removedClusters = written.filter((name) => !clusters.some((c) => c.cluster === name));
    written = clusters.map(({ cluster }) => cluster);
    const history = { volumes: journal.take(), clusters, removedClusters };
    await store.addHistory(partition, fromOffset ?? nextOffset - 1, history);
    fromOffset = nextOffset;
    await yieldToOthers();
  };
  await replayPartition(store, partition, {
    observers: [journal],
    onStart: async (fleet, offset) => {
      // What lies before a checkpoint is gone, so its volumes begin as they stood there.
      if (!last) fleet.showAll(journal);
      await write(last ?? fleet, offset);
      last = fleet;
    },
    onFact: async (fleet, offset, changes) => {
      for (const { finding, volumeId } of changes) {
        if (volumeId !== undefined) volumeIds.set(finding.id, volumeId);
      }
      if (offset - (fromOffset ?? 0) >= FACTS_PER_WRITE) await write(fleet, offset + 1);
    },
  });
  if (!last) return;
  await write(last, 0);
  for (const { tables } of last.caches()) {
    for (const volume of tables.volumes.values()) {
      for (const id of instancesOf(volume).flatMap(({ findings = {} }) =>
        Object.values(findings),
      )) {
        if (!volumeIds.has(id)) volumeIds.set(id, volume.id);
      }
    }
  }
  await store.indexFindings(partition, volumeIds);
}
