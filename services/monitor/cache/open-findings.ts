// The open findings: their ids, the chart instances that hold them, and their changes.
import { createHash } from 'node:crypto';
import type { Finding, Resolution } from '../../../schemas/finding.js';
import type { VolumeRule } from '../../../schemas/rules.js';
import type { FindingRecord, Instance } from './records.js';
import { SetIndex, Table } from './table.js';

export interface FindingChange {
  /** `evidence` is a repeat that changed nothing else. */
  change: 'raised' | 'updated' | 'evidence' | 'resolved';
  finding: Finding;
  /** The second that was being reconciled. */
  at: number;
  /** The volume that it describes, unless this change only ends it. */
  volumeId?: number;
}

export const timeText = (at: number): string => new Date(at).toISOString();

/** An id follows from content alone, so a replay or a second delivery gives the same one. */
export const findingId = (parts: (string | number | null | undefined)[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);

export const heldBy = ({ findings = {} }: Instance): [VolumeRule, string][] =>
  Object.entries(findings) as [VolumeRule, string][];

export class OpenFindings {
  readonly table = new Table<string, FindingRecord>((row) => row.finding.id);
  readonly holders = new SetIndex<Instance>();
  /** What changed since the caller last took it. */
  readonly outbox: FindingChange[] = [];

  constructor(private readonly clock: { now: number }) {}

  publish(change: FindingChange['change'], finding: Finding, volumeId?: number): void {
    if (change === 'resolved') this.table.delete(finding.id);
    else this.table.put({ finding });
    this.outbox.push({ change, finding, at: this.clock.now, volumeId });
  }

  resolve(id: string, resolution: Resolution, at = this.clock.now): void {
    const open = this.table.get(id)?.finding;
    if (!open) return;
    const resolvedAt =
      open.since === null ? null : timeText(Math.max(at, Date.parse(open.raisedAt ?? '') || 0));
    this.publish('resolved', { ...open, status: 'resolved', resolution, resolvedAt });
  }

  /** Has the instance hold this finding under `rule`, or none. */
  hold(instance: Instance, rule: VolumeRule, id: string | undefined): void {
    const { [rule]: before, ...others } = instance.findings ?? {};
    this.holders.delete(before, instance);
    this.holders.add(id, instance);
    if (id !== undefined) instance.findings = { ...instance.findings, [rule]: id };
    else instance.findings = Object.keys(others).length > 0 ? others : undefined;
  }
}
