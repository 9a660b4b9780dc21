// Writes the tables that the inspector reads. All of it can be rebuilt from the log.
import type { Finding } from '../../schemas/finding.js';
import { stageSchema } from '../../schemas/inspector.js';
import { culpritOf } from '../inspector/finding-groups.js';
import type { VolumeUpdate } from '../inspector/history/journal.js';
import type { ClusterUpdate } from '../inspector/history/status.js';
import { outlineOf } from '../inspector/outlines.js';
import { findingSearchText, volumeSearchText } from '../inspector/search.js';
import { forEachChunk, inChunks } from './chunks.js';
import { clusterKey, storedText, volumeKey } from './columns.js';
import type { FindingIndex, OutlineColumns, Tables, Writer } from './tables.js';

export interface History {
  /** Read once, while it is written. */
  volumes: Iterable<VolumeUpdate>;
  clusters: ClusterUpdate[];
  removedClusters?: string[];
}

export const GONE = stageSchema.options.indexOf('gone');

const optionalText = (text: string | null | undefined): string | null =>
  text ? storedText(text) : null;

export function outlineColumnsOf(finding: Finding): OutlineColumns {
  const { resolvedAt, resolution, volume, node } = outlineOf(finding);
  return {
    resolved_at: resolvedAt,
    resolution,
    volume_name: optionalText(volume),
    node_at_fault: optionalText(node),
  };
}

export const findingIndexOf = (finding: Finding, volumeId: number | undefined): FindingIndex => ({
  ...outlineColumnsOf(finding),
  certainty: finding.certainty,
  since: finding.since,
  namespace: optionalText(finding.labels.namespace),
  node: optionalText(culpritOf(finding)),
  driver: optionalText(finding.driver),
  names: findingSearchText(finding),
  volume_key: volumeId === undefined ? null : volumeKey(finding.cluster, volumeId),
});

async function writeVolumes(
  { db, insertAll }: Writer,
  log_partition: number,
  log_offset: number,
  volumes: VolumeUpdate[],
): Promise<void> {
  const history: Tables['volume_history'][] = [];
  const present: Tables['volumes'][] = [];
  const merges: Tables['volume_merges'][] = [];
  const forgotten: string[] = [];
  for (const { cluster, id, entries, present: now, mergedInto, isForgotten } of volumes) {
    const volume_key = volumeKey(cluster, id);
    if (entries.length > 0)
      history.push({ log_partition, log_offset, volume_key, body: `[${entries}]` });
    if (isForgotten) forgotten.push(volume_key);
    if (mergedInto !== undefined)
      merges.push({
        log_partition,
        log_offset,
        volume_key,
        into_key: volumeKey(cluster, mergedInto),
      });
    else if (now) {
      const { summary, picture } = now;
      present.push({
        log_partition,
        log_offset,
        volume_key,
        first_offset: log_offset,
        cluster: storedText(cluster),
        stage: stageSchema.options.indexOf(summary.stage),
        namespace: optionalText(summary.namespace),
        rules: ` ${summary.rules.join(' ')} `,
        names: volumeSearchText(summary),
        body: JSON.stringify(summary),
        picture,
      });
    }
  }
  await insertAll(history, (rows) => db.insertInto('volume_history').values(rows));
  await insertAll(present, (rows) =>
    db
      .insertInto('volumes')
      .values(rows)
      .onConflict((conflict) =>
        conflict.column('volume_key').doUpdateSet(({ ref }) => ({
          log_partition: ref('excluded.log_partition'),
          log_offset: ref('excluded.log_offset'),
          stage: ref('excluded.stage'),
          namespace: ref('excluded.namespace'),
          rules: ref('excluded.rules'),
          names: ref('excluded.names'),
          body: ref('excluded.body'),
          picture: ref('excluded.picture'),
        })),
      ),
  );
  await inChunks(forgotten, (keys) =>
    db
      .updateTable('volumes')
      .set({ stage: GONE, rules: '  ', log_offset })
      .where('volume_key', 'in', keys),
  );
  await insertAll(merges, (rows) =>
    db
      .insertInto('volume_merges')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing()),
  );
  await inChunks(
    merges.map((merge) => merge.volume_key),
    (keys) => db.deleteFrom('volumes').where('volume_key', 'in', keys),
  );
}

/** `findings` are those that changed along with it. */
export async function writeHistory(
  writer: Writer,
  partition: number,
  offset: number,
  { volumes, clusters, removedClusters = [] }: History,
  findings: Finding[] = [],
): Promise<void> {
  const { db, insertAll } = writer;
  const changed = new Set(findings.map(({ cluster }) => cluster));
  await forEachChunk(volumes, (chunk) => {
    for (const { cluster } of chunk) changed.add(cluster);
    return writeVolumes(writer, partition, offset, chunk);
  });
  await inChunks(removedClusters.map(clusterKey), (keys) =>
    db
      .deleteFrom('clusters')
      .where('log_partition', '=', partition)
      .where('cluster_key', 'in', keys),
  );
  const rows = clusters.map((status) => ({
    cluster_key: clusterKey(status.cluster),
    log_partition: partition,
    revision: Number(changed.has(status.cluster)),
    body: JSON.stringify(status),
  }));
  await insertAll(rows, (chunk) =>
    db
      .insertInto('clusters')
      .values(chunk)
      .onConflict((conflict) =>
        conflict.columns(['log_partition', 'cluster_key']).doUpdateSet((update) => ({
          revision: update('clusters.revision', '+', update.ref('excluded.revision')),
          body: update.ref('excluded.body'),
        })),
      ),
  );
}
