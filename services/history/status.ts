// How far a cluster has been judged, and which of its sources are heard.
import type { ClusterStatus, SourceStatus } from '../../schemas/inspector.js';
import { timeText } from '../monitor/findings.js';
import type { SourceRecord } from '../monitor/records.js';
import type { ClusterState } from '../monitor/state.js';

/** A capture can have thousands of files. Silent sources come first. */
const MAX_SOURCES = 100;

export type ClusterNews = Omit<ClusterStatus, 'revision'>;

function sourceStatusOf(source: SourceRecord, isLive: boolean): SourceStatus {
  const { name, silence, listing = {}, heardUntil, heartbeat, deliveredUntil, caughtUpAt } = source;
  // Without heartbeats, all that is known of an idle source is that nothing waits to be read.
  const liveUntil = heartbeat ? heartbeat.at : Math.max(deliveredUntil ?? 0, caughtUpAt ?? 0);
  const until = isLive ? liveUntil : heardUntil;
  const isListing = Object.keys(listing).length > 0 || heartbeat?.at === 0;
  const state = silence !== undefined ? 'silent' : isListing ? 'listing' : 'heard';
  return { name, state: isLive ? state : 'ended', heardUntil: until ? timeText(until) : null };
}

export function statusOf({ cluster, meta, tables, isLive }: ClusterState): ClusterNews {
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
  };
}
