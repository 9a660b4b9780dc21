// The open findings: their ids, the chart instances that hold them, their incidents and their changes.
import { createHash } from 'node:crypto';
import {
  type Finding,
  isWorse,
  parseStoredFinding,
  type Resolution,
  type Severity,
} from '../../../schemas/finding.js';
import type { VolumeRule } from '../../../schemas/rules.js';
import { Incidents, LIKENESS_MS } from './incidents.js';
import type { FindingRecord, IncidentRecord, Instance } from './records.js';
import { SetIndex, Table } from './table.js';

export interface FindingChange {
  /** `evidence` is a repeat that changed nothing else. */
  change: 'raised' | 'updated' | 'evidence' | 'resolved';
  finding: Finding;
  /** The second that was being reconciled. */
  at: number;
  /** The volume that it describes, unless this change only ends it. */
  volumeId?: number;
  /** The incidents that this change is the last in its second to open or end. */
  incidents?: IncidentChange[];
}

export interface IncidentChange {
  /** It is raised again when its severity rises. One that is merged into another is resolved. */
  change: 'raised' | 'resolved';
  id: string;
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
  readonly incidents = new Incidents({
    now: () => this.clock.now,
    move: (from, into) => this.move(from, into),
  });
  /** What changed since the caller last took it. */
  private readonly outbox: FindingChange[] = [];
  /** The ids of each incident's open findings. */
  private readonly members = new SetIndex<string>();
  /** Since the last `settle`: each finding's newest change, and each incident's, with its worst severity. */
  private readonly newest = new Map<string, FindingChange>();
  private readonly touched = new Map<string, { last?: FindingChange; worst?: Severity }>();
  /** Oldest first. */
  private readonly ended = new Set<IncidentRecord>();

  constructor(private readonly clock: { now: number }) {}

  /** Call when the tables' rows were not put there by `publish`. */
  reindex(): void {
    const incidents = [...this.incidents.table.values()].map((row) => this.incidents.add(row));
    for (const incident of incidents.sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0)))
      if (incident.endedAt !== undefined) this.ended.add(incident);
    for (const row of this.table.values()) {
      if (!row.finding.incident) row.finding = parseStoredFinding(row.finding);
      this.incidentOf(row.finding).severity ??= row.finding.severity;
      this.members.add(row.finding.incident, row.finding.id);
    }
  }

  publish(change: FindingChange['change'], finding: Finding, volumeId?: number): void {
    const { finding: before, placedFor } = this.table.get(finding.id) ?? {};
    if (change === 'resolved') this.table.delete(finding.id);
    else this.table.put({ finding, placedFor });
    const last: FindingChange = { change, finding, at: this.clock.now, volumeId };
    this.outbox.push(last);
    this.newest.set(finding.id, last);
    if (change !== 'evidence') this.count(last, before);
  }

  /** Says which incidents the changes since the last call have opened or ended, all in all. */
  settle(): void {
    const { now } = this.clock;
    for (const [id, { last, worst }] of this.touched) {
      const incident = this.incidents.table.put(this.incidents.table.get(id) as IncidentRecord);
      const note = (change: IncidentChange['change']): void => {
        if (last) last.incidents = [...(last.incidents ?? []), { change, id }];
      };
      if (worst && isWorse(worst, incident.severity)) {
        incident.severity = worst;
        note('raised');
      }
      this.ended.delete(incident);
      incident.endedAt = undefined;
      if (this.members.has(id)) continue;
      if (incident.severity) note('resolved');
      Object.assign(incident, { severity: undefined, endedAt: now });
      if (incident.keys.length > 0) this.ended.add(incident);
      else this.incidents.delete(incident);
    }
    this.touched.clear();
    this.newest.clear();
    for (const incident of this.ended) {
      if (now - (incident.endedAt ?? now) <= LIKENESS_MS) break;
      this.ended.delete(incident);
      this.incidents.delete(incident);
    }
  }

  take(): FindingChange[] {
    if (this.newest.size > 0) this.settle();
    return this.outbox.splice(0);
  }

  private incidentOf({ incident, culprit }: Finding): IncidentRecord {
    return this.incidents.named(incident, culprit, this.clock.now);
  }

  private count(last: FindingChange, before: Finding | undefined): void {
    const { id, status, severity } = last.finding;
    const incident = this.incidentOf(last.finding).id;
    if (before && before.incident !== incident) {
      this.members.delete(before.incident, id);
      this.touched.set(before.incident, { last });
    }
    const { worst } = this.touched.get(incident) ?? {};
    const isOpen = status === 'open';
    this.touched.set(incident, {
      last,
      worst: isOpen && isWorse(severity, worst) ? severity : worst,
    });
    if (isOpen) this.members.add(incident, id);
    else this.members.delete(incident, id);
  }

  private move(from: IncidentRecord, { id: incident, culprit }: IncidentRecord): void {
    if (!this.touched.has(from.id)) this.touched.set(from.id, {});
    for (const id of this.members.get(from.id).sort()) {
      const row = this.table.get(id) as FindingRecord;
      const before = row.finding;
      const finding = { ...before, incident, culprit };
      const unsent = this.newest.get(id);
      // Nobody need hear of an incident that is merged in the second in which it opened.
      if (unsent?.change === 'raised') this.count(Object.assign(unsent, { finding }), before);
      else this.publish('updated', finding);
      this.table.put({ ...row, finding });
    }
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
