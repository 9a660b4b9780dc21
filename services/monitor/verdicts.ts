// Turns the verdict states of one second's charts into findings: one cause, one finding.
import { latest, RETRY_CAP_MS } from '../../machines/evidence.js';
import { namedFailure } from '../../machines/mount-state.js';
import { graceEndsAt } from '../../machines/pod-state.js';
import { RULES, runbookOf } from '../../machines/rules/index.js';
import type { Effect } from '../../machines/step.js';
import { SECOND_MS } from '../../schemas/duration.js';
import type { Finding, Resolution } from '../../schemas/finding.js';
import type { Rule, VolumeRule } from '../../schemas/rules.js';
import { type Description, describe } from '../diagnosis/describe.js';
import { findingId, openFinding, resolveFinding, timeText } from './findings.js';
import { mountsOf } from './pods.js';
import type { FindingRecord, Instance, PodRecord, VolumeRecord } from './records.js';
import { isSameJson } from './same-json.js';
import type { ClusterState } from './state.js';
import { mostRelevant, type Subject, verdictOf } from './subjects.js';

/** A finding that charts hold, or have just let go of, in this second. */
interface Entry {
  rule: VolumeRule;
  subjects: Subject[];
  holders: number;
  /** For a finding that is raised in this second. Its id waits until its subjects are all known. */
  raise?: { since: number; deadline: number | undefined; recurrence: number };
  resolution?: Resolution;
}

/** The fault that a finding names has given way to a state that any healthy volume goes through. */
function seemsToRecover(known: Finding, next: Description): boolean {
  const holder = next.heldBy?.node;
  return (
    next.isOrdinary &&
    next.cause !== known.cause &&
    known.cause !== runbookOf(known.rule).usualCause &&
    (next.severity === known.severity || next.severity === 'info') &&
    (!holder || holder === known.heldBy?.node)
  );
}

export class Verdicts {
  /** When to describe a volume's findings again, though no fact may come. */
  readonly reviewAt = new Map<VolumeRecord, number>();
  private readonly entries = new Map<string, Entry>();
  /** The ids given in this second. */
  private readonly taken = new Set<string>();

  constructor(
    private readonly state: ClusterState,
    private readonly now: number,
    private readonly isEnd: boolean,
  ) {}

  private entry(id: string, rule: VolumeRule): Entry {
    const holders = this.state.tables.findings.get(id)?.holders ?? 0;
    const entry = this.entries.get(id) ?? { rule, subjects: [], holders };
    this.entries.set(id, entry);
    return entry;
  }

  /** The other chart instances whose verdict under `rule` would be the same finding. */
  private peers({ here, mount }: Subject, rule: VolumeRule): Instance[] {
    const { scope } = RULES[rule];
    if (scope === 'attachment') {
      const attachment = here ?? mount?.mount.attachment;
      return attachment
        ? ([attachment.known, ...attachment.mounts.map(({ known }) => known)] as Instance[])
        : [];
    }
    if (scope === 'instance' || !mount) return [];
    const mounts = [...mountsOf(this.state, mount.mount.pod as PodRecord)].map(([, each]) => each);
    if (scope === 'pod' || !namedFailure(mount)) return mounts;
    return mounts.filter(({ trails }) => !trails.mount?.failure);
  }

  raise(subject: Subject, { rule, since, deadline }: Extract<Effect, { type: 'raise' }>): void {
    const { instance, record } = subject;
    const { ignore } = this.state.config;
    const namespace = subject.mount?.mount.pod.namespace ?? record.namespace;
    if (ignore.rules.includes(rule) || ignore.namespaces.includes(namespace ?? '')) return;
    const shared = this.peers(subject, rule).find((peer) => peer.findings?.[rule])?.findings?.[
      rule
    ];
    const id = shared ?? `new:${this.entries.size}`;
    const entry = this.entry(id, rule);
    if (!shared) {
      entry.raise = { since, deadline, recurrence: instance.raised ?? 0 };
      instance.raised = (instance.raised ?? 0) + 1;
    } else if (
      entry.raise &&
      deadline !== undefined &&
      deadline < (entry.raise.deadline ?? Number.POSITIVE_INFINITY)
    ) {
      Object.assign(entry.raise, { since, deadline });
    }
    entry.holders++;
    entry.subjects.push(subject);
    instance.findings = { ...instance.findings, [rule]: id };
  }

  release({ instance }: Subject, rule: VolumeRule, resolution: Resolution): void {
    const { [rule]: id, ...rest } = instance.findings ?? {};
    if (id === undefined) return;
    instance.findings = Object.keys(rest).length > 0 ? rest : undefined;
    const entry = this.entry(id, rule);
    entry.holders--;
    entry.resolution = resolution;
  }

  /** Has the findings that the instance holds described afresh. */
  note(subject: Subject): void {
    if (!subject.instance.findings) return;
    for (const [rule, id] of Object.entries(subject.instance.findings)) {
      const { subjects } = this.entry(id, rule as VolumeRule);
      if (!subjects.includes(subject)) subjects.push(subject);
    }
  }

  publish(): void {
    // Every new finding gets its id before any is described, since one may be another's cause.
    const named = [...this.entries].map(([key, entry]): [string, Entry] => [
      this.name(key, entry),
      entry,
    ]);
    for (const [id, entry] of named) {
      const subject = mostRelevant(entry.subjects);
      if (subject) this.write(id, entry, subject);
      if (entry.holders === 0)
        resolveFinding(this.state, id, entry.resolution ?? 'recovered', this.now);
    }
  }

  private name(key: string, { rule, raise, subjects }: Entry): string {
    const subject = mostRelevant(subjects);
    if (!raise || !subject) return key;
    const { labels } = verdictOf(this.state, rule, subject, subjects);
    let id = findingId([...Object.values(labels), raise.since, raise.recurrence]);
    // Two nameless subjects can look alike.
    while (this.state.tables.findings.get(id) || this.taken.has(id)) id = findingId([id]);
    this.taken.add(id);
    for (const { instance } of subjects) {
      if (instance.findings?.[rule] === key) instance.findings[rule] = id;
    }
    return id;
  }

  /**
   * A recovery takes some steps, and none of them explains the finding. So it keeps its words for
   * as long as those steps would get by themselves. The end of an input is told as it stands.
   */
  private keepsWords(open: FindingRecord, next: Description, { record, volume }: Subject): boolean {
    const { now, reviewAt } = this;
    if (this.isEnd || !seemsToRecover(open.finding, next)) return false;
    const timeoutsMs: Partial<Record<Rule, number>> = volume.timeoutsMs;
    const graceEnds = volume.mounts.map(graceEndsAt);
    open.recoveringSince = latest(open.recoveringSince ?? now, ...graceEnds) ?? now;
    const until = open.recoveringSince + (timeoutsMs[open.finding.rule] ?? RETRY_CAP_MS);
    if (until <= now) return false;
    reviewAt.set(record, Math.min(until, reviewAt.get(record) ?? until));
    return true;
  }

  private write(id: string, { rule, subjects, raise, holders }: Entry, subject: Subject): void {
    const { state } = this;
    const verdict = verdictOf(state, rule, subject, subjects);
    const volumeId = subject.record.id;
    const open = state.tables.findings.get(id);
    const known = open?.finding;
    const description = describe(verdict);
    if (open && this.keepsWords(open, description, subject)) {
      state.tables.findings.put({ ...open, holders });
      return;
    }
    const { severity, summary, cause, causedBy, isOrdinary: _, ...details } = description;
    const shown = (at: number | undefined): string | null =>
      at !== undefined && state.meta.isDated ? timeText(at) : null;
    const since = raise?.since ?? this.now;
    // The node to look at, by which one dead node's findings can be grouped.
    const culprit = details.heldBy?.node ?? verdict.labels.node;
    const finding: Finding = {
      id,
      rule,
      severity: known && RULES[rule].isSeverityFixed ? known.severity : severity,
      cluster: state.cluster,
      summary,
      cause,
      causedBy: causedBy ?? known?.causedBy ?? null,
      status: 'open',
      resolution: null,
      certainty: known?.certainty ?? (raise?.deadline === undefined ? 'suspected' : 'confirmed'),
      since: known ? known.since : shown(since),
      raisedAt: known ? known.raisedAt : shown(raise?.deadline),
      resolvedAt: null,
      lastedSeconds: known
        ? known.lastedSeconds
        : state.meta.isDated
          ? null
          : (this.now - since) / SECOND_MS,
      labels: known?.labels ?? {
        ...verdict.labels,
        severity,
        ...(culprit && { culprit_node: culprit }),
      },
      ...details,
    };
    if (!known) {
      openFinding(state, finding, holders, volumeId);
      return;
    }
    state.tables.findings.put({ finding, holders });
    const hasSameGist = isSameJson(finding, known, (field) => field === 'evidence');
    if (hasSameGist && isSameJson(finding.evidence, known.evidence)) return;
    state.outbox.push({
      change: hasSameGist ? 'evidence' : 'updated',
      finding,
      at: this.now,
      volumeId,
    });
  }
}
