// How far a cluster has been judged, which of its sources are heard, and what is not judged.
import type { ClusterStatus, SourceStatus } from '../../../schemas/inspector.js';
import { timeText } from '../../monitor/findings.js';
import { blindSpotsOf } from '../../monitor/not-judged.js';
import type { SourceRecord } from '../../monitor/records.js';
import { isListing } from '../../monitor/source-faults.js';
import type { ClusterState } from '../../monitor/state.js';

/** A capture can have thousands of files. Silent sources come first. */
const MAX_SOURCES = 100;

export type ClusterNews = Omit<ClusterStatus, 'revision'>;

function sourceStatusOf(source: SourceRecord, isLive: boolean): SourceStatus {
  const { name, silence, heardUntil, heartbeat, deliveredUntil, caughtUpAt } = source;
  // Without heartbeats, all that is known of an idle source is that nothing waits to be read.
  const liveUntil = heartbeat ? heartbeat.at : Math.max(deliveredUntil ?? 0, caughtUpAt ?? 0);
  const until = isLive ? liveUntil : heardUntil;
  const state = silence !== undefined ? 'silent' : isListing(source) ? 'listing' : 'heard';
  return { name, state: isLive ? state : 'ended', heardUntil: until ? timeText(until) : null };
}

export function statusOf(state: ClusterState): ClusterNews {
  const { cluster, meta, tables, isLive } = state;
  const sources = [...tables.sources.values()]
    // A partition that has carried nothing of this cluster is none of its sources.
    .filter(({ heartbeat, deliveredUntil }) => !isLive || (heartbeat ?? deliveredUntil))
    .sort((a, b) => Number(b.silence !== undefined) - Number(a.silence !== undefined))
    .slice(0, MAX_SOURCES);
  return {
    cluster,
    isLive,
    isDated: isLive || meta.isDated === true,
    clock: meta.clock > 0 ? timeText(meta.clock) : null,
    sources: sources.map((source) => sourceStatusOf(source, isLive)),
    ...blindSpotsOf(state),
  };
}
