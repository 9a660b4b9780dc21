import { findingQuerySchema, volumeQuerySchema } from '../../schemas/inspector.js';
import { Recorder } from '../../services/inspector/history/recorder.js';
import { reconcileInput } from '../../services/server/pipeline/finite-input.js';
import { PartitionMonitor } from '../../services/server/pipeline/partition-monitor.js';
import { readFindingPage, readVolume, readVolumePage } from '../../services/store/queries.js';
import { config as defaults } from '../monitor/support.js';

export const entriesOf = (facts) =>
  facts.map((fact, offset) => ({ offset, body: JSON.stringify(fact) }));

export const monitorOn = (store, config = defaults) =>
  new PartitionMonitor(0, { store, config, sinks: [], onUnreadable() {} });

export async function reportOf(facts) {
  const recorder = new Recorder();
  const { fleet, findings } = await reconcileInput({ batches: [facts] }, defaults, recorder);
  return recorder.report(fleet.caches(), findings);
}

export const volumePage = (store, query = {}) =>
  store.read((db) => readVolumePage(db, volumeQuerySchema.parse(query)));

export const findingPage = (store, query = {}) =>
  store.read((db) => readFindingPage(db, findingQuerySchema.parse(query)));

export const volumeAt = (store, address) => store.read((db) => readVolume(db, address));

export async function everyVolume(store) {
  const { volumes } = await volumePage(store, { limit: 100 });
  const details = [];
  for (const { cluster, id } of volumes.sort((a, b) => a.id - b.id))
    details.push(await volumeAt(store, { cluster, id }));
  return details;
}
