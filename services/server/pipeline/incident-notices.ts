// Follows the changes to findings, and makes of them the few notices that tell of their incidents.

import { isDeepStrictEqual } from 'node:util';
import type { Finding } from '../../../schemas/finding.js';
import type { IncidentNotice } from '../../../schemas/incident.js';
import { incidentLabels, noticeOf } from '../../diagnosis/incident-notice.js';
import { type FindingChange, type IncidentChange, timeText } from '../../monitor/index.js';
import type { IncidentDelivery } from '../../store/commit.js';

/** For the account of an incident at its end. One that lasts for weeks must not keep them all. */
const MAX_ENDED = 10_000;

interface Followed {
  open: Map<string, Finding>;
  /** Those that resolved or left for another incident, oldest first, with their second. */
  ended: { finding: Finding; at: number }[];
  mergedInto?: string;
  /** The last notice, or what a sink reads from the store after a restart. */
  told?: IncidentNotice;
}

export class IncidentNotices {
  private readonly incidents = new Map<string, Followed>();
  /** The incident of each open finding. */
  private readonly places = new Map<string, string>();
  private readonly changed = new Set<Followed>();

  /** Starts from the findings that are open in the store. */
  constructor(open: Iterable<Finding> = []) {
    for (const finding of open) this.note({ change: 'raised', finding, at: 0 });
    for (const incident of this.changed) incident.told = noticeOf([...incident.open.values()]);
    this.changed.clear();
  }

  /** The notices of the incidents that these changes raise or resolve, each as of its own second. */
  *follow(changes: FindingChange[]): Generator<IncidentDelivery> {
    const due: IncidentChange[] = [];
    for (const [index, change] of changes.entries()) {
      this.note(change);
      for (const each of change.incidents ?? []) due.push(each);
      if (changes[index + 1]?.at === change.at) continue;
      for (const each of due.splice(0)) {
        const incident =
          each.change === 'raised' ? this.raise(each, change.at) : this.end(each, change.at);
        if (incident) yield { change: `incident.${each.change}`, incident };
      }
    }
  }

  /**
   * The notices of those whose labels have changed, or that have doubled in size. Lesser news waits
   * for the next resend, so that a growing incident is not described anew for each finding.
   */
  *takeUpdates(): Generator<IncidentDelivery> {
    for (const incident of this.changed) {
      const { told } = incident;
      const open = [...incident.open.values()];
      if (!told || open.length === 0) continue;
      const hasDoubled = open.length >= 2 * told.counts.findings;
      if (!hasDoubled && isDeepStrictEqual(incidentLabels(open), told.labels)) continue;
      incident.told = noticeOf(open);
      yield { change: 'incident.updated', incident: incident.told };
    }
    this.changed.clear();
  }

  private followed(id: string): Followed {
    const incident = this.incidents.get(id) ?? { open: new Map(), ended: [] };
    this.incidents.set(id, incident);
    this.changed.add(incident);
    return incident;
  }

  private note({ finding, at }: FindingChange): void {
    const { id, incident } = finding;
    const before = this.places.get(id) ?? incident;
    if (before !== incident) {
      const left = {
        ...finding,
        incident: before,
        status: 'resolved',
        resolution: 'merged',
      } as const;
      this.leave(left, at).mergedInto = incident;
    }
    if (finding.status === 'resolved') {
      this.leave(finding, at);
      return;
    }
    this.followed(incident).open.set(id, finding);
    this.places.set(id, incident);
  }

  private leave(finding: Finding, at: number): Followed {
    const incident = this.followed(finding.incident);
    this.places.delete(finding.id);
    incident.open.delete(finding.id);
    if (incident.ended.push({ finding, at }) > 2 * MAX_ENDED) incident.ended.splice(0, MAX_ENDED);
    return incident;
  }

  /** A forced detach is over in the second in which it is found, and must still be told. */
  private raise({ id }: IncidentChange, at: number): IncidentNotice | undefined {
    const incident = this.followed(id);
    const brief = incident.ended
      .filter((each) => each.at === at)
      .map(({ finding }): Finding => ({ ...finding, status: 'open', resolution: null }));
    const findings = [...incident.open.values(), ...brief];
    if (findings.length > 0) incident.told = noticeOf(findings);
    return incident.told;
  }

  /** It ends under the labels with which it fired. */
  private end({ id }: IncidentChange, at: number): IncidentNotice | undefined {
    const incident = this.followed(id);
    const { open, ended, told, mergedInto = null } = incident;
    if (open.size === 0) this.incidents.delete(id);
    if (!told || ended.length === 0) return undefined;
    const notice = noticeOf(ended.map(({ finding }) => finding));
    const resolvedAt = mergedInto && notice.since ? timeText(at) : notice.resolvedAt;
    return { ...notice, resolvedAt, mergedInto, labels: told.labels };
  }
}
