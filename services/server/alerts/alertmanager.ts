// Keeps one Alertmanager replica, which forgets on restart and ends what is not renewed, up to date.
import { MINUTE_MS } from '../../../schemas/duration.js';
import { type Finding, parseStoredFinding } from '../../../schemas/finding.js';
import type { OutboxEntry } from '../../store/store.js';
import { type Alert, toAlert } from './alert.js';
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

function forgetOldest(memory: Set<string> | Map<string, unknown>): void {
  for (const id of memory.keys()) {
    if (memory.size <= MAX_REMEMBERED) return;
    memory.delete(id);
  }
}

const isConfirmed = (finding: Finding): boolean => finding.certainty === 'confirmed';

interface Ending {
  finding: Finding;
  endsAt: number;
}

export class AlertmanagerSink implements Sink {
  /** As last read from the store. Leases are renewed from this while the store cannot be read. */
  private open = new Map<string, Finding>();
  private readonly endings = new Map<string, Ending>();
  /** Raised since the outbox was last empty, so the resolution may be waiting right behind. */
  private readonly justRaised = new Set<string>();
  private resendAt = 0;

  constructor(
    readonly name: string,
    private readonly post: Post,
    private readonly service: OutputService,
    /** Shared by the replicas: when one of them was first given each finding while still open. */
    private readonly announcedAt: Map<string, number>,
  ) {}

  async deliver(entries: OutboxEntry[]): Promise<void> {
    const { store } = this.service;
    if (entries.length > 0) {
      await this.sendChanges(entries);
      await store.markDelivered(entries);
    }
    if (entries.length < ENTRIES_PER_ROUND) {
      for (const id of this.justRaised) {
        if (this.open.has(id) && !this.announcedAt.has(id)) this.announcedAt.set(id, Date.now());
      }
      this.justRaised.clear();
      forgetOldest(this.announcedAt);
    }
    if (Date.now() < this.resendAt) return;
    const open = (await store.findings({ status: 'open' })).filter(isConfirmed);
    this.open = new Map(open.map((finding) => [finding.id, finding]));
    await this.resend();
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
    const alerts = new Map<string, Alert>();
    const endings: Ending[] = [];
    for (const { change, body } of entries) {
      const finding = parseStoredFinding(JSON.parse(body));
      if (!isConfirmed(finding)) continue;
      const { id } = finding;
      if (finding.status === 'open') {
        if (change === 'raised') this.justRaised.add(id);
        this.open.set(id, finding);
        alerts.set(id, this.firing(finding, now));
        continue;
      }
      const ending = { finding, endsAt: this.endOf(finding, now) };
      this.open.delete(id);
      endings.push(ending);
      alerts.set(id, this.ending(ending, now));
    }
    forgetOldest(this.justRaised);
    await this.send([...alerts.values()]);
    for (const ending of endings) this.endings.set(ending.finding.id, ending);
    forgetOldest(this.endings);
  }

  /**
   * Alertmanager tells nobody of an alert that ends before its group's next notice. So a finding
   * that no replica saw open still fires for a while, and so does a critical one, however brief.
   */
  private endOf({ id, severity }: Finding, now: number): number {
    const holdMs = RESENDS_PER_LEASE * this.resendIntervalMs;
    const announcedAt = this.announcedAt.get(id);
    if (announcedAt === undefined) return this.justRaised.has(id) ? now + holdMs : now;
    return severity === 'critical' ? Math.max(now, announcedAt + holdMs) : now;
  }

  private async resend(): Promise<void> {
    const now = Date.now();
    for (const [id, { endsAt }] of this.endings) {
      if (now > endsAt + REPEAT_RESOLUTION_MS) this.endings.delete(id);
    }
    await this.send([
      ...[...this.open.values()].map((finding) => this.firing(finding, now)),
      ...[...this.endings.values()].map((ending) => this.ending(ending, now)),
    ]);
    this.resendAt = now + this.resendIntervalMs;
  }

  /** An older start would skip `group_wait`, and page for a node's first volume alone. */
  private firing(finding: Finding, now: number): Alert {
    const leaseMs = Math.max(RESENDS_PER_LEASE * this.resendIntervalMs, MIN_LEASE_MS);
    const span = { startsAt: now, endsAt: now + leaseMs };
    return toAlert(finding, span, this.service.config.http.externalUrl);
  }

  private ending({ finding, endsAt }: Ending, now: number): Alert {
    const raisedAt = finding.raisedAt === null ? endsAt : Date.parse(finding.raisedAt);
    const startsAt = endsAt > now ? now : Math.min(raisedAt, endsAt);
    return toAlert(finding, { startsAt, endsAt }, this.service.config.http.externalUrl);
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
      const finding = alerts[0]?.labels.finding_id;
      this.service.log.error(
        { sink: this.name, finding, ...answer },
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
