// Whether each live collector is reporting, and `source-silent` for one that is not.
import { NEVER } from '../../../machines/evidence.js';
import { MINUTE_MS, SECOND_MS } from '../../../schemas/duration.js';
import type { Fact, Heartbeat } from '../../../schemas/fact.js';
import { describeSilence } from '../../diagnosis/blind-spots.js';
import type { Cache } from '../cache/cache.js';
import { findingId, timeText } from '../cache/open-findings.js';
import type { SourceRecord } from '../cache/records.js';
import type { Sources } from './sources.js';

/** A collector beats every 10 s while it is in step, so a longer gap means that it was not. */
const MAX_HEARTBEAT_GAP_MS = 25 * SECOND_MS;

/** A collector that has sent records for this long, but no heartbeat, is never going to be in step. */
const MAX_FIRST_LIST_MS = 10 * MINUTE_MS;

export class Heartbeats {
  constructor(
    private readonly cache: Cache,
    private readonly sources: Sources,
  ) {}

  /** Takes in any fact of any source. `statedAt` is its time by the source's own clock. */
  receive(source: SourceRecord, fact: Fact, statedAt: number, receivedAt: number): void {
    if (this.showsPastSilence(source, fact.at, statedAt)) this.raiseSilence(source);
    if (fact.kind === 'Heartbeat') this.beat(source, fact, statedAt, receivedAt);
    else if (fact.kind === 'List' && fact.phase === 'start')
      source.heartbeat ??= { at: 0, receivedAt, listedAt: receivedAt };
    // A first list can take longer than a silence, and sends no heartbeat.
    const { heartbeat } = source;
    if (heartbeat && receivedAt - (heartbeat.listedAt ?? NEVER) <= MAX_FIRST_LIST_MS)
      Object.assign(heartbeat, { receivedAt, recordAt: fact.at });
  }

  /** Nobody may have been able to write to the input, so its collectors get a full silence anew. */
  noteBreak(input: string, at: number): void {
    for (const source of this.cache.tables.sources.values()) {
      if (!source.heartbeat || (source.input ?? input) !== input) continue;
      source.heartbeat.receivedAt = at;
      this.cache.tables.sources.noteChange(source);
    }
  }

  /** Raises a finding for each collector whose input has been read for a silence past its last heartbeat. */
  findSilences(): void {
    const { tables, config } = this.cache;
    for (const source of tables.sources.values()) {
      const { heartbeat } = source;
      if (heartbeat && this.readUntil(source) - heartbeat.receivedAt > config.time.silence)
        this.raiseSilence(source);
    }
  }

  /** Up to when the partitions that the collector may write to have been read, by ingest's clock. */
  private readUntil({ input }: SourceRecord): number {
    const { inputs = [] } = this.cache.meta;
    const marked = (input && inputs.includes(input) ? [input] : inputs).map(
      (name) => this.cache.tables.sources.get(name)?.marks?.lastAt ?? NEVER,
    );
    return marked.length > 0 ? Math.min(...marked) : NEVER;
  }

  /** No mark shows a silence within a backlog, but the records of one partition do. */
  private showsPastSilence(source: SourceRecord, at: number, statedAt: number): boolean {
    const { heartbeat, input, gapAt } = source;
    if (!heartbeat?.at || !input || gapAt !== undefined) return false;
    const gapMs = Math.min(at - heartbeat.at, statedAt - heartbeat.at - (heartbeat.aheadMs ?? 0));
    return gapMs > this.cache.config.time.silence;
  }

  private raiseSilence(source: SourceRecord): void {
    const { heartbeat } = source;
    if (!heartbeat || source.silence !== undefined) return;
    const lastAt = heartbeat.at || (heartbeat.recordAt ?? heartbeat.receivedAt);
    const { cluster, config, findings } = this.cache;
    const id = findingId([cluster, 'source-silent', source.name, lastAt]);
    const [since, raisedAt] = [timeText(lastAt), timeText(lastAt + config.time.silence)];
    if (!config.ignore.rules.includes('source-silent'))
      findings.publish(
        'raised',
        describeSilence({ id, cluster, source: source.name, since, raisedAt }),
      );
    source.silence = id;
    source.listing = undefined;
    this.sources.loseTouch(source, heartbeat.at);
  }

  private beat(source: SourceRecord, beat: Heartbeat, statedAt: number, receivedAt: number): void {
    const { at, input = source.input } = beat;
    source.input = source.input === undefined || source.input === input ? input : null;
    const previousAt = source.heartbeat?.at ?? at;
    // A redelivered heartbeat is no sign of life.
    if (at < previousAt || (source.heartbeat && at === previousAt)) return;
    if (at - previousAt > MAX_HEARTBEAT_GAP_MS) this.sources.loseTouch(source, previousAt);
    source.deliveredUntil = at;
    // It follows the last mark in the log, even if ingest's clock has just been put back.
    const seenAt = Math.max(receivedAt, this.readUntil(source));
    source.heartbeat = { at, receivedAt: seenAt, aheadMs: statedAt - at || undefined };
    if (source.silence === undefined) return;
    this.cache.findings.resolve(source.silence, 'recovered', at);
    source.silence = undefined;
  }
}
