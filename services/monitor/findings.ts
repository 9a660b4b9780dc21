// Turns the verdict states of one second's charts into findings: one cause, one finding.
import type { Effect } from '../../machines/chart.js';
import { ALWAYS, latest, RETRY_CAP_MS } from '../../machines/evidence.js';
import { namedFailure } from '../../machines/mount-state.js';
import { graceEndsAt } from '../../machines/pod-state.js';
import { RULES, runbookOf } from '../../machines/rules/index.js';
import { SECOND_MS } from '../../schemas/duration.js';
import type { Finding, Resolution } from '../../schemas/finding.js';
import type { Rule, VolumeRule } from '../../schemas/rules.js';
import { type Description, describe, describeEvidence } from '../diagnosis/describe.js';
import type { Cache } from './cache/cache.js';
import { findingId, heldBy, timeText } from './cache/open-findings.js';
import type { FindingRecord, Instance } from './cache/records.js';
import { isSameJson } from './same-json.js';
import {
  isRunRule,
  mostRelevant,
  routingLabels,
  standInFor,
  subjectOf,
  verdictOf,
} from './subjects.js';

/** How much of a finding may be out of date, least first. */
const STALE = ['none', 'evidence', 'words'] as const;
type Stale = (typeof STALE)[number];

/** A finding that charts hold, or have just let go of, in this second. */
interface Entry {
  rule: VolumeRule;
  volumeId: number;
  stale: Stale;
  /** For a finding that is raised in this second. Its id waits until its holders are all known. */
  raise?: { since: number; deadline: number | undefined; recurrence: number; by: Instance[] };
  resolution?: Resolution;
}

const EVIDENCE = new Set(['evidence']);

const textsOf = (evidence: Finding['evidence']): string[] =>
  [...new Set(evidence.map(({ text }) => text))].sort();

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

/** The chart instances whose verdict under `rule` would be the same finding. */
function peersOf(instance: Instance, rule: VolumeRule): Instance[] {
  const { scope } = RULES[rule];
  if (scope === 'instance' || instance.chart === 'volume' || instance.chart === 'snapshot')
    return [];
  if (scope === 'attachment') {
    const attachment = instance.chart === 'mount' ? instance.attachment : instance;
    return attachment ? [attachment, ...attachment.activeMounts] : [];
  }
  if (instance.chart !== 'mount') return [];
  const { mounts } = instance.pod;
  return scope === 'pod' || !namedFailure(instance)
    ? mounts
    : mounts.filter((m) => !namedFailure(m));
}

/** The volume's chart shares its finding with the pods and nodes that it follows a failure across. */
function runPeersOf(instance: Instance, rule: VolumeRule): Instance[] {
  if (!isRunRule(rule)) return [];
  const { volume } = instance;
  return instance === volume ? [...volume.attachments, ...volume.mounts] : [volume];
}

/** The instance that a finding is told of. A pod or a node that holds it needs no stand-in. */
function subjectAmong(holders: Instance[], rule: VolumeRule): Instance | undefined {
  const [first] = holders;
  const parts = holders.filter(({ chart }) => chart !== 'volume');
  return mostRelevant(parts) ?? (first && standInFor(first, rule));
}

export class Findings {
  private readonly entries = new Map<string, Entry>();
  private readonly reviews = new Map<Instance, number>();

  constructor(
    private readonly cache: Cache,
    private readonly isEnd: boolean,
  ) {}

  take(instance: Instance, effect: Effect, hasExpiredReports: boolean): void {
    const { rule } = effect;
    if (effect.type === 'raise') {
      this.raise(instance, effect);
      return;
    }
    const id = instance.findings?.[rule];
    if (id === undefined) return;
    this.cache.findings.hold(instance, rule, undefined);
    const resolution = hasExpiredReports
      ? 'expired'
      : RULES[rule].resolution(subjectOf(standInFor(instance, rule)));
    this.entry(id, rule, instance, 'words').resolution = resolution;
  }

  review(instance: Instance, stale: Stale): void {
    for (const [rule, id] of heldBy(instance)) this.entry(id, rule, instance, stale);
  }

  /** When to describe the instance's findings again, though no fact may come. */
  reviewAt(instance: Instance): number {
    return this.reviews.get(instance) ?? ALWAYS;
  }

  /** Yields after each finding. */
  *publish(): Generator<void> {
    const { findings } = this.cache;
    const named = new Map<string, Entry>();
    // Every new finding gets its id before any is described, since one may be another's cause.
    for (const [key, entry] of [...this.entries].sort(([, a], [, b]) => a.volumeId - b.volumeId)) {
      named.set(entry.raise ? this.name(key, entry, named) : key, entry);
      yield;
    }
    for (const [id, entry] of named) {
      const holders = findings.holders.get(id);
      this.write(id, entry, entry.raise?.by ?? holders);
      if (holders.length === 0) findings.resolve(id, entry.resolution ?? 'recovered');
      yield;
    }
    findings.settle();
  }

  private entry(id: string, rule: VolumeRule, { volume }: Instance, stale: Stale): Entry {
    const entry = this.entries.get(id) ?? { rule, volumeId: volume.id, stale };
    if (STALE.indexOf(stale) > STALE.indexOf(entry.stale)) entry.stale = stale;
    this.entries.set(id, entry);
    return entry;
  }

  private raise(instance: Instance, { rule, since, deadline }: Effect & { type: 'raise' }): void {
    const { config, findings } = this.cache;
    const namespace = subjectOf(instance).mount?.pod.namespace ?? instance.volume.namespace ?? '';
    if (config.ignore.rules.includes(rule) || config.ignore.namespaces.includes(namespace)) return;
    const peers = [...peersOf(instance, rule), ...runPeersOf(instance, rule)];
    const shared = peers.find((peer) => peer.findings?.[rule])?.findings?.[rule];
    const id = shared ?? `new:${this.entries.size}`;
    const entry = this.entry(id, rule, instance, 'words');
    if (!shared) {
      entry.raise = { since, deadline, recurrence: instance.raised ?? 0, by: [] };
      instance.raised = (instance.raised ?? 0) + 1;
    } else if (entry.raise && (deadline ?? ALWAYS) < (entry.raise.deadline ?? ALWAYS)) {
      Object.assign(entry.raise, { since, deadline });
    }
    entry.raise?.by.push(instance);
    findings.hold(instance, rule, id);
  }

  private name(key: string, { rule, raise }: Entry, named: Map<string, Entry>): string {
    const { findings } = this.cache;
    const subject = raise && subjectAmong(raise.by, rule);
    if (!subject) return key;
    const { labels } = verdictOf(this.cache, rule, subject, []);
    let id = findingId([...Object.values(labels), raise.since, raise.recurrence]);
    // Two nameless subjects can look alike.
    while (findings.table.get(id) || named.has(id)) id = findingId([id]);
    for (const holder of findings.holders.get(key)) findings.hold(holder, rule, id);
    return id;
  }

  /**
   * A recovery takes some steps, and none of them explains the finding. So it keeps its words for
   * as long as those steps would get by themselves. The end of an input is described as it stands.
   */
  private keepsWords(
    open: FindingRecord,
    next: Description,
    holders: Instance[],
    subject: Instance,
  ): boolean {
    if (this.isEnd || !seemsToRecover(open.finding, next)) return false;
    const { now } = this.cache;
    const timeoutsMs: Partial<Record<Rule, number>> = subject.volume.timeoutsMs;
    const since =
      latest(open.recoveringSince ?? now, ...subject.volume.mounts.map(graceEndsAt)) ?? now;
    const until = since + (timeoutsMs[open.finding.rule] ?? RETRY_CAP_MS);
    if (until <= now) return false;
    if (since !== open.recoveringSince) this.cache.findings.table.put(open).recoveringSince = since;
    for (const holder of holders) this.reviews.set(holder, Math.min(until, this.reviewAt(holder)));
    return true;
  }

  private write(id: string, { rule, raise, stale }: Entry, holders: Instance[]): void {
    const { cache } = this;
    const open = cache.findings.table.get(id);
    const known = open?.finding;
    const isRecovering = open?.recoveringSince !== undefined;
    const subject = stale === 'none' && !isRecovering ? undefined : subjectAmong(holders, rule);
    if (!subject) return;
    const verdict = verdictOf(cache, rule, subject, holders);
    const volumeId = subject.volume.id;
    const isRepeat =
      stale === 'evidence' && !isRecovering && known?.volume.name === (verdict.names[0] ?? null);
    const evidence = isRepeat ? describeEvidence(verdict) : undefined;
    // A repeat can revive a failure that something later had seemed to end, or end another.
    if (known && evidence && isSameJson(textsOf(evidence), textsOf(known.evidence))) {
      if (!isSameJson(evidence, known.evidence))
        cache.findings.publish('evidence', { ...known, evidence }, volumeId);
      return;
    }
    const since = raise?.since ?? (Date.parse(known?.since ?? '') || cache.now);
    const description = describe(verdict, since);
    if (open && this.keepsWords(open, description, holders, subject)) return;
    const { severity, summary, cause, isOrdinary: _, suspects, ...details } = description;
    const causedBy = description.causedBy ?? known?.causedBy ?? null;
    const placedFor = findingId([suspects.own.key, suspects.wider?.key, causedBy]);
    const { incidents, table } = cache.findings;
    const incident =
      (placedFor === open?.placedFor ? incidents.table.get(known?.incident) : undefined) ??
      incidents.place(
        { id, incident: known?.incident, since },
        suspects,
        table.get(causedBy ?? undefined)?.finding,
      );
    const { isDated } = cache.meta;
    const shown = (at: number | undefined): string | null =>
      at !== undefined && isDated ? timeText(at) : null;
    // The node to look at, by which one dead node's findings can be grouped.
    const culprit = details.heldBy?.node ?? verdict.labels.node;
    const finding: Finding = {
      id,
      rule,
      severity: known && RULES[rule].isSeverityFixed ? known.severity : severity,
      cluster: cache.cluster,
      summary,
      cause,
      incident: incident.id,
      culprit: incident.culprit,
      status: 'open',
      resolution: null,
      certainty: known?.certainty ?? (raise?.deadline === undefined ? 'suspected' : 'confirmed'),
      since: known ? known.since : shown(since),
      raisedAt: known ? known.raisedAt : shown(raise?.deadline),
      resolvedAt: null,
      lastedSeconds: known ? known.lastedSeconds : isDated ? null : (cache.now - since) / SECOND_MS,
      labels: known?.labels ?? {
        ...verdict.labels,
        severity,
        ...(culprit && { culprit_node: culprit }),
        ...routingLabels(cache, verdict),
      },
      ...details,
      causedBy,
    };
    // A merge of incidents may have changed it.
    const current = table.get(id)?.finding;
    if (!current) cache.findings.publish('raised', finding, volumeId);
    else if (!isSameJson(finding, current, EVIDENCE))
      cache.findings.publish('updated', finding, volumeId);
    else if (!isSameJson(finding.evidence, current.evidence))
      cache.findings.publish('evidence', finding, volumeId);
    if (isRecovering || placedFor !== open?.placedFor) table.put({ finding, placedFor });
  }
}
