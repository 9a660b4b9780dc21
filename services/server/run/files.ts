import { createHash } from 'node:crypto';
import type { TimeFlags } from '../../ingest/calendar.js';
import { type ReadOptions, readInputs } from '../../ingest/files.js';
import { UserError } from '../../program/user-error.js';
import { PartitionMonitor } from '../pipeline/partition-monitor.js';
import type { Service } from '../service.js';

/**
 * Runs files through the monitor, with the store as the log.
 *
 * A finite input is reconciled as a whole, so a store holds exactly one, and it is loaded in one
 * transaction. The same input is reconciled afresh, under the config given now. Any other is refused,
 * because taking it would destroy a log whose files may be gone.
 */
export function loadFiles(
  { store: target, config, sinks, incidentSinks, metrics, observer, log }: Service,
  paths: string[],
  onUnreadable: (place: string, reason: string) => void,
  options: TimeFlags & Pick<ReadOptions, 'onProgress'> = {},
): Promise<void> {
  return target.atomically(async (store) => {
    const before = await store.origin();
    if (before?.kind === 'kafka') throw store.refusal(`the log of the Kafka topic ${before.name}`);
    if (before?.kind === 'kube') throw store.refusal(`the log of the live cluster ${before.name}`);
    await store.clear();

    const monitor = new PartitionMonitor(0, {
      store,
      config,
      sinks,
      incidentSinks,
      metrics,
      observer,
      log,
      onUnreadable: (offset, reason) => onUnreadable(`fact ${offset}`, reason),
    });
    const { batches, shortfall } = readInputs(paths, {
      ...options,
      cluster: config.cluster,
      onUnreadable,
    });
    const digest = createHash('sha256');
    let offset = 0;
    for await (const facts of batches) {
      // The same records are the same input, by whatever path they are named.
      for (const fact of facts) digest.update(JSON.stringify({ ...fact, source: undefined }));
      await monitor.append(facts.map((fact) => ({ offset: offset++, body: JSON.stringify(fact) })));
    }
    const reason = shortfall();
    if (reason && (await store.findings({ status: 'open' })).length === 0) {
      throw new UserError(reason);
    }
    const name = digest.digest('hex');
    if (before && before.name !== name) throw store.refusal('the log of other input');
    await store.setOrigin({ kind: 'files', name });
  });
}
