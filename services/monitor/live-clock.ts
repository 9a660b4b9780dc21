// The clock of a live cluster. Facts wait in an inbox until no source can still deliver an earlier one.
import TinyQueue from 'tinyqueue';
import { ALWAYS, NEVER } from '../../machines/evidence.js';
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import type { CaughtUp, Fact } from '../../schemas/fact.js';
import { raiseSilence, resolveFinding } from './findings.js';
import type { InboxRecord, SourceRecord } from './records.js';
import type { Sources } from './sources.js';
import type { ClusterState } from './state.js';

/** Past this many waiting facts the oldest are taken in early, without moving the clock. */
const MAX_INBOX = 100_000;

/** A collector beats every 10 s while it is in step, so a longer gap means that it was not. */
const MAX_HEARTBEAT_GAP_MS = 25 * SECOND_MS;

/** A collector that has sent records for this long, but no heartbeat, is never going to be in step. */
const MAX_FIRST_LIST_MS = 10 * MINUTE_MS;

export class LiveClock {
  private readonly inbox: TinyQueue<InboxRecord>;

  constructor(
    private readonly state: ClusterState,
    private readonly sources: Sources,
  ) {
    const order = (a: InboxRecord, b: InboxRecord): number =>
      a.fact.at - b.fact.at || a.sequence - b.sequence;
    this.inbox = new TinyQueue([...state.tables.inbox.values()], order);
  }

  receive(received: Fact, receivedAt: number, offset: number | undefined): void {
    const { state } = this;
    if (received.kind === 'CaughtUp') {
      this.caughtUp(received);
      return;
    }
    const fact = received.at > receivedAt ? { ...received, at: receivedAt } : received;
    state.meta.firstReceivedAt ??= receivedAt;
    const source = state.tables.sources.put(this.sources.named(fact.source));
    const { lateness } = state.config.time;
    if (fact.kind === 'Heartbeat') this.beat(source, fact.at, receivedAt);
    else if (fact.kind === 'List' && fact.phase === 'start')
      source.heartbeat ??= { at: 0, receivedAt, listedAt: receivedAt };
    else if (!source.heartbeat) {
      source.deliveredUntil = Math.max(
        source.deliveredUntil ?? 0,
        Math.min(fact.at, receivedAt - lateness),
      );
      if (fact.at < receivedAt - lateness) source.backlogAt = receivedAt;
    }
    // A first list can take longer than a silence, and sends no heartbeat.
    if (
      source.heartbeat &&
      receivedAt - (source.heartbeat.listedAt ?? NEVER) <= MAX_FIRST_LIST_MS
    ) {
      source.heartbeat.receivedAt = receivedAt;
    }
    this.inbox.push(state.tables.inbox.put({ sequence: state.newId(), fact, offset }));
  }

  private beat(source: SourceRecord, at: number, receivedAt: number): void {
    const previousAt = source.heartbeat?.at ?? at;
    // A redelivered heartbeat is no sign of life.
    if (at < previousAt || (source.heartbeat && at === previousAt)) return;
    if (at - previousAt > MAX_HEARTBEAT_GAP_MS) this.sources.loseTouch(source, previousAt);
    source.heartbeat = { at, receivedAt };
    source.deliveredUntil = at;
    if (source.silence === undefined) return;
    resolveFinding(this.state, source.silence, 'recovered', at);
    source.silence = undefined;
  }

  private caughtUp(mark: CaughtUp): void {
    const { state } = this;
    state.meta.inputs = mark.inputs;
    for (const name of mark.caughtUp) {
      const source = state.tables.sources.put(this.sources.named(name));
      source.caughtUpAt = Math.max(source.caughtUpAt ?? 0, mark.at);
    }
    const readUntil = this.everyInputReadUntil();
    for (const source of state.tables.sources.values()) {
      const { heartbeat } = source;
      if (!heartbeat || source.silence !== undefined) continue;
      if (readUntil - heartbeat.receivedAt <= state.config.time.silence) continue;
      const lastAt = heartbeat.at || heartbeat.receivedAt;
      source.silence = raiseSilence(state, source.name, lastAt);
      source.listing = undefined;
      this.sources.loseTouch(source, heartbeat.at);
    }
  }

  private everyInputReadUntil(): number {
    const { meta, tables } = this.state;
    if (!meta.inputs?.length) return NEVER;
    return Math.min(...meta.inputs.map((name) => tables.sources.get(name)?.caughtUpAt ?? NEVER));
  }

  /** Wall time stands in for an idle source, but not until its backlog has stopped coming. */
  private progressOf(source: SourceRecord | undefined): number {
    const { meta, config } = this.state;
    const isInput = source === undefined || meta.inputs?.includes(source.name);
    const readUntil = isInput ? (source?.caughtUpAt ?? NEVER) : this.everyInputReadUntil();
    const idleUntil = readUntil - config.time.lateness;
    const isQuiet = idleUntil >= (source?.backlogAt ?? meta.firstReceivedAt ?? ALWAYS);
    return Math.max(source?.deliveredUntil ?? NEVER, isQuiet ? idleUntil : NEVER);
  }

  /** The time up to which the slowest source that could clear a timer has delivered. */
  get watermark(): number {
    const { meta, tables } = this.state;
    let until = ALWAYS;
    let beats = false;
    for (const source of tables.sources.values()) {
      if (source.heartbeat && source.silence === undefined) {
        beats = true;
        until = Math.min(until, source.heartbeat.at);
      } else if (!source.heartbeat && source.deliveredUntil !== undefined) {
        until = Math.min(until, this.progressOf(source));
      }
    }
    if (beats) return until;
    // With no collector to vouch for the cluster, any partition may hold its next record.
    if (!meta.inputs?.length) return NEVER;
    return Math.min(until, ...meta.inputs.map((name) => this.progressOf(tables.sources.get(name))));
  }

  /** The oldest waiting fact, if it is due by `until` or the inbox is over its limit. */
  take(until: number): InboxRecord | undefined {
    const next = this.inbox.peek();
    if (!next || (next.fact.at > until && this.inbox.length <= MAX_INBOX)) return undefined;
    this.inbox.pop();
    this.state.tables.inbox.delete(next.sequence);
    return next;
  }
}
