// The table of open findings: their ids, their changes and their end.
import { createHash } from 'node:crypto';
import type { Finding, Resolution } from '../../schemas/finding.js';
import { describeSilence } from '../diagnosis/blind-spots.js';
import type { Instance } from './records.js';
import type { ClusterState } from './state.js';

export const timeText = (at: number): string => new Date(at).toISOString();

/** An id follows from content alone, so a replay or a second delivery gives the same one. */
export function findingId(parts: (string | number | null | undefined)[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

export function openFinding(
  state: ClusterState,
  finding: Finding,
  holders: number,
  volumeId?: number,
): void {
  state.tables.findings.put({ finding, holders });
  state.outbox.push({ change: 'raised', finding, at: state.now, volumeId });
}

export function resolveFinding(
  state: ClusterState,
  id: string,
  resolution: Resolution,
  at: number,
): void {
  const open = state.tables.findings.get(id)?.finding;
  if (!open) return;
  state.tables.findings.delete(id);
  const resolvedAt =
    open.since === null ? null : timeText(Math.max(at, Date.parse(open.raisedAt ?? '') || 0));
  state.outbox.push({
    change: 'resolved',
    finding: { ...open, status: 'resolved', resolution, resolvedAt },
    at: state.now,
  });
}

/** Lets go of the findings of a chart instance that is being dropped. */
export function releaseFindings(
  state: ClusterState,
  instance: Instance,
  resolution: Resolution,
): void {
  for (const id of Object.values(instance.findings ?? {})) {
    const record = state.tables.findings.get(id);
    if (record && --state.tables.findings.put(record).holders === 0)
      resolveFinding(state, id, resolution, state.now);
  }
  if (instance.findings) instance.findings = undefined;
}

export function raiseSilence(state: ClusterState, source: string, lastHeardAt: number): string {
  const { cluster, config } = state;
  const id = findingId([cluster, 'source-silent', source, lastHeardAt]);
  if (config.ignore.rules.includes('source-silent')) return id;
  const since = timeText(lastHeardAt);
  const raisedAt = timeText(lastHeardAt + config.time.silence);
  openFinding(state, describeSilence({ id, cluster, source, since, raisedAt }), 1);
  return id;
}
