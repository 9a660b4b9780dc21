// Keeps one Alertmanager replica, which forgets on restart and ends what is not renewed, up to date.
import { MINUTE_MS } from '../../../schemas/duration.js';
import { isWorse } from '../../../schemas/finding.js';
import { noticeOf } from '../../diagnosis/incident-notice.js';
import { byIncident } from '../../diagnosis/incidents.js';
import { isFinding, subjectOf } from '../../store/outbox.js';
import type { OutboxEntry } from '../../store/store.js';
import { type Alert, labelsOf, type Subject, toAlert } from './alert.js';
import type { Post } from './endpoint.js';
import { ENTRIES_PER_ROUND, type OutputService, type Sink } from './sink.js';

/** By default five minutes, which is also how long Alertmanager lets a group wait for its next notice. */
const RESENDS_PER_LEASE = 5;
/** Long enough for volstate to restart without its alerts ending. */
const MIN_LEASE_MS = 5 * MINUTE_MS;
const REPEAT_RESOLUTION_MS = 5 * MINUTE_MS;
const ALERTS_PER_POST = 100;

/** Forgetting costs a repeat of a resolution, or one notice too many; never a finding. */
const MAX_REMEMBERED = 10_000;

function forgetOldest(memory: Map<string, unknown>): void {
  for (const id of memory.keys()) {
    if (memory.size <= MAX_REMEMBERED) return;
    memory.delete(id);
  }
}

const isConfirmed = ({ certainty }: Subject): boolean => certainty === 'confirmed';

/** An incident and its first finding have the same id. */
const idOf = (subject: Subject): string =>
  isFinding(subject) ? subject.id : `incident ${subject.id}`;

/** What a person is to hear of once: a subject, at one severity. */
const newsOf = (subject: Subject): string => `${idOf(subject)} ${labelsOf(subject).severity}`;

/** What tells alerts apart. */
const identityOf = (subject: Subject): string =>
  JSON.stringify(Object.entries(labelsOf(subject)).sort());

interface Ending {
  subject: Subject;
  endsAt: number;
}

export class AlertmanagerSink implements Sink {
  /** By id, as last read from the store. Leases are renewed from this while it cannot be read. */
  private open = new Map<string, Subject>();
  /** By identity. */
  private readonly endings = new Map<string, Ending>();
  /** The news since the outbox was last empty, with its subject's id. Its end may be right behind. */
  private readonly justRaised = new Map<string, string>();
  private resendAt = 0;

  constructor(
    readonly name: string,
    private readonly post: Post,
    private readonly service: OutputService,
    /** Shared by the replicas: when one of them was first given each piece of news while it held. */
    private readonly announcedAt: Map<string, number>,
  ) {}

  async deliver(entries: OutboxEntry[]): Promise<void> {
    if (entries.length > 0) {
      await this.sendChanges(entries);
      await this.service.store.markDelivered(entries);
    }
    if (entries.length < ENTRIES_PER_ROUND) {
      for (const [news, id] of this.justRaised) {
        const open = this.open.get(id);
        if (open && newsOf(open) === news && !this.announcedAt.has(news))
          this.announcedAt.set(news, Date.now());
      }
      this.justRaised.clear();
      forgetOldest(this.announcedAt);
    }
    if (Date.now() < this.resendAt) return;
    const open = await this.readOpen();
    for (const subject of open) this.keepOpen(subject, Date.now());
    this.open = new Map(open.map((subject) => [idOf(subject), subject]));
    await this.resend();
  }

  private async readOpen(): Promise<Subject[]> {
    const { store, config } = this.service;
    const findings = await store.findings({ status: 'open' });
    const subjects: Subject[] = config.alerts.perIncident
      ? [...byIncident(findings).values()].map(noticeOf)
      : findings;
    return subjects.filter(isConfirmed);
  }

  /**
   * Alertmanager takes JSON at this path and never asks for a wait, so such an answer is a proxy's.
   * Staying away for longer would let the leases run out, which reads as a recovery.
   */
  boundWait(waitMs: number): number {
    return Math.min(waitMs, MIN_LEASE_MS / RESENDS_PER_LEASE);
  }

  /** A lease that ran out because the store is down would read as a recovery. */
  async withoutStore(): Promise<void> {
    if (Date.now() >= this.resendAt && this.open.size > 0) await this.resend();
  }

  private async sendChanges(entries: OutboxEntry[]): Promise<void> {
    const now = Date.now();
    /** By identity, so that only the last word on each alert is sent. */
    const changed = new Map<string, Subject>();
    for (const entry of entries) {
      const subject = subjectOf(entry);
      if (!isConfirmed(subject)) continue;
      const before = this.open.get(idOf(subject));
      if (before) changed.set(identityOf(before), before);
      changed.set(identityOf(subject), subject);
      if (subject.status === 'resolved') {
        this.endReplaced(subject, now);
        this.open.delete(idOf(subject));
        // The incident that took its findings tells of them.
        const isMerged = !isFinding(subject) && subject.mergedInto !== null;
        this.end(subject, isMerged ? now : this.endOf(subject, now));
        continue;
      }
      const hasRisen = before && isWorse(subject.severity, before.severity);
      if (entry.change.endsWith('raised') || hasRisen)
        this.justRaised.set(newsOf(subject), idOf(subject));
      this.keepOpen(subject, now);
    }
    await this.send(
      [...changed].map(([identity, subject]) => {
        const ending = this.endings.get(identity);
        return ending ? this.ending(ending, now) : this.firing(subject, now);
      }),
    );
    forgetOldest(this.justRaised);
    forgetOldest(this.endings);
  }

  private keepOpen(subject: Subject, now: number): void {
    this.endReplaced(subject, now);
    this.endings.delete(identityOf(subject));
    this.open.set(idOf(subject), subject);
  }

  /** Ends the alert that the subject had under other labels. A worse one must be heard of first. */
  private endReplaced(subject: Subject, now: number): void {
    const before = this.open.get(idOf(subject));
    if (!before || identityOf(before) === identityOf(subject)) return;
    const hasEased =
      isWorse(before.severity, subject.severity) && newsOf(before) !== newsOf(subject);
    this.end(before, hasEased ? this.endOf(before, now) : now);
  }

  private end(subject: Subject, endsAt: number): void {
    this.endings.set(identityOf(subject), { subject, endsAt });
  }

  /**
   * Alertmanager tells nobody of an alert that ends before its group's next notice. So a subject
   * that no replica saw open still fires for a while, and so does a critical one, however brief.
   */
  private endOf(subject: Subject, now: number): number {
    const holdMs = RESENDS_PER_LEASE * this.resendIntervalMs;
    const news = newsOf(subject);
    const announcedAt = this.announcedAt.get(news);
    if (announcedAt === undefined) return this.justRaised.has(news) ? now + holdMs : now;
    return subject.severity === 'critical' ? Math.max(now, announcedAt + holdMs) : now;
  }

  private async resend(): Promise<void> {
    const now = Date.now();
    for (const [id, { endsAt }] of this.endings) {
      if (now > endsAt + REPEAT_RESOLUTION_MS) this.endings.delete(id);
    }
    await this.send([
      ...[...this.open.values()].map((subject) => this.firing(subject, now)),
      ...[...this.endings.values()].map((ending) => this.ending(ending, now)),
    ]);
    this.resendAt = now + this.resendIntervalMs;
  }

  /** An older start would skip `group_wait`, and page for a node's first volume alone. */
  private firing(subject: Subject, now: number): Alert {
    const leaseMs = Math.max(RESENDS_PER_LEASE * this.resendIntervalMs, MIN_LEASE_MS);
    const span = { startsAt: now, endsAt: now + leaseMs };
    return toAlert(subject, span, this.service.config.http.externalUrl);
  }

  private ending({ subject, endsAt }: Ending, now: number): Alert {
    // An alert that another replaces may share its group, whose wait an older start would skip.
    const isOver = subject.status === 'resolved';
    const raisedAt = isOver && subject.raisedAt !== null ? Date.parse(subject.raisedAt) : endsAt;
    const startsAt = endsAt > now ? now : Math.min(raisedAt, endsAt);
    return toAlert(subject, { startsAt, endsAt }, this.service.config.http.externalUrl);
  }

  private async send(alerts: Alert[]): Promise<void> {
    try {
      for (let start = 0; start < alerts.length; start += ALERTS_PER_POST) {
        await this.sendOrSplit(alerts.slice(start, start + ALERTS_PER_POST));
      }
    } catch (error) {
      // The replica may come back empty.
      this.resendAt = 0;
      throw error;
    }
  }

  /** Halves a refused batch until the alerts at fault stand alone, and gives only those up. */
  private async sendOrSplit(alerts: Alert[]): Promise<void> {
    const answer = await this.post(alerts);
    if (answer === 'accepted') return;
    if (alerts.length === 1) {
      const { finding_id: finding, incident } = alerts[0]?.labels ?? {};
      this.service.log.error(
        { sink: this.name, finding, incident, ...answer },
        'Alertmanager refused an alert',
      );
      return;
    }
    const half = Math.ceil(alerts.length / 2);
    await this.sendOrSplit(alerts.slice(0, half));
    await this.sendOrSplit(alerts.slice(half));
  }

  private get resendIntervalMs(): number {
    return this.service.config.alertmanager.resendInterval;
  }
}
