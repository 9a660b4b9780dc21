// Which sources are heard, and what their silence covers.
import { ALWAYS, NEVER } from '../../machines/evidence.js';
import type { Hearing } from '../../machines/knowledge.js';
import { MINUTE_MS } from '../../schemas/duration.js';
import type {
  Fact,
  Gap,
  Heartbeat,
  ListMark,
  ObjectFact,
  ObjectKind,
  UnreadableMark,
} from '../../schemas/fact.js';
import { EVERY_SOURCE } from '../../schemas/fact.js';
import { inputOf } from './not-judged.js';
import { applyObject } from './objects.js';
import type { NamespaceRecord, SourceRecord } from './records.js';
import {
  adoptListing,
  closeList,
  endList,
  isRedelivered,
  LIST_IDLE_MS,
  listsOf,
  noteArrival,
  noteDamage,
  noteGap,
  objectsFrom,
  startList,
} from './relists.js';
import type { ClusterState } from './state.js';

type UntilByKind = Partial<Record<ObjectKind, number>>;

interface Coverage {
  heardUntil: Record<string, number>;
  /** From sources that list the whole cluster. */
  listed: UntilByKind;
  /** From watches, which may be limited to some namespaces. */
  watched: UntilByKind;
  isListing: boolean;
  /** The sources that have lost records, and the newest such loss of one that marks no lists. */
  gaps: Map<string, number>;
  watchGapAt: number;
}

/** Judging waits no longer for a list, whose continue token lasts half as long. */
const MAX_LIST_MS = 10 * MINUTE_MS;
const COLLECTOR = 'collector/';

const isListing = ({ listing = {} }: SourceRecord): boolean => Object.keys(listing).length > 0;

const isAwaitingList = (source: SourceRecord): boolean =>
  listsOf(source).some(([, { open }]) => open && !open.isAbandoned);

const haveListsStopped = ({ listActiveAt = NEVER }: SourceRecord, now: number): boolean =>
  now - listActiveAt > LIST_IDLE_MS;

/** A named collector may be on any input partition, unless its heartbeats say which. */
function isFedBy({ name, input }: SourceRecord, origin: string): boolean {
  if (name === origin || origin === EVERY_SOURCE) return true;
  return (
    name.startsWith(COLLECTOR) && !origin.startsWith(COLLECTOR) && (input ?? origin) === origin
  );
}

const NAMESPACED: ObjectKind[] = ['Pod', 'PersistentVolumeClaim'];

export class Sources {
  private cached: Coverage | undefined;

  constructor(private readonly state: ClusterState) {
    for (const source of state.tables.sources.values()) adoptListing(source);
  }

  named(name: string): SourceRecord {
    return this.state.tables.sources.get(name) ?? this.changed({ name, watches: [] });
  }

  changed(source: SourceRecord): SourceRecord {
    this.cached = undefined;
    return this.state.tables.sources.put(source);
  }

  private get coverage(): Coverage {
    if (this.cached) return this.cached;
    const coverage: Coverage = {
      heardUntil: Object.create(null),
      listed: {},
      watched: {},
      isListing: false,
      gaps: new Map(),
      watchGapAt: NEVER,
    };
    for (const source of this.state.tables.sources.values()) {
      const until = source.heardUntil ?? ALWAYS;
      coverage.heardUntil[source.name] = until;
      const byKind = source.listed ? coverage.listed : coverage.watched;
      for (const kind of source.listed ?? source.watches)
        byKind[kind] = Math.max(byKind[kind] ?? NEVER, until);
      if (isListing(source)) coverage.isListing = true;
      if (source.gapAt === undefined) continue;
      coverage.gaps.set(source.name, source.gapAt);
      if (!source.listed && source.watches.some((kind) => kind !== 'Event'))
        coverage.watchGapAt = Math.max(coverage.watchGapAt, source.gapAt);
    }
    this.cached = coverage;
    return coverage;
  }

  /** Half a list is no picture of the cluster, so nothing is judged while one is under way. */
  get isListing(): boolean {
    return this.coverage.isListing;
  }

  get gaps(): ReadonlyMap<string, number> {
    return this.coverage.gaps;
  }

  hearing(now: number): Hearing {
    const { heardUntil, listed, watched } = this.coverage;
    const eventsHeardUntil = Math.max(listed.Event ?? NEVER, watched.Event ?? NEVER);
    return { now, settleMs: this.state.config.time.settle, heardUntil, eventsHeardUntil };
  }

  /**
   * Up to when an object of this kind that has not been seen is known not to exist. A watch that
   * has lost records never lists again, so it speaks only of what was `renewedAt` a later time.
   */
  coveredUntil(kind: ObjectKind, namespace: string | undefined, renewedAt: () => number): number {
    const { listed, watched, watchGapAt } = this.coverage;
    const isNamespaced = NAMESPACED.includes(kind);
    const known = this.state.tables.namespaces.get(isNamespaced ? namespace : '');
    const isWhole = watchGapAt === NEVER || renewedAt() > watchGapAt;
    const watchedUntil = isWhole && (!isNamespaced || known?.watched) ? watched[kind] : undefined;
    return Math.max(
      listed[kind] ?? NEVER,
      watchedUntil ?? NEVER,
      known?.snapshots?.[kind] ?? NEVER,
    );
  }

  /** Learns from a fact what its source follows. */
  hear(fact: ObjectFact | Extract<Fact, { kind: 'Report' }>): void {
    const { meta } = this.state;
    const source = this.named(fact.source);
    const seen = inputOf(fact);
    if (!meta.seen.includes(seen)) meta.seen.push(seen);
    // A described claim states its pods.
    if (fact.kind === 'PersistentVolumeClaim' && fact.usedBy && !meta.seen.includes('Pod'))
      meta.seen.push('Pod');
    // A feed of warnings alone would not show a pod getting on.
    const isNormalEvent =
      fact.kind === 'Report' && fact.via === 'event' && fact.outcome === 'succeeded';
    const kind =
      fact.kind === 'Report' ? isNormalEvent && 'Event' : fact.via === 'watch' && fact.kind;
    if (!kind || source.listed) return;
    if (!source.watches.includes(kind)) {
      source.watches.push(kind);
      this.changed(source);
      meta.wakeAll = true;
    }
    const isNamespaced = fact.kind === 'Pod' || fact.kind === 'PersistentVolumeClaim';
    const namespace = isNamespaced ? fact.namespace : undefined;
    if (namespace !== undefined && !this.state.tables.namespaces.get(namespace)?.watched) {
      this.cover(namespace, fact.at).watched = true;
    }
  }

  private cover(name: string, at: number): NamespaceRecord {
    const { tables, volumesInNamespace, meta } = this.state;
    if (name === '') meta.wakeAll = true;
    else this.state.touchAll(volumesInNamespace.get(name), { at, isHistory: false });
    return tables.namespaces.put(
      tables.namespaces.get(name) ?? { name, watched: undefined, snapshots: undefined },
    );
  }

  /** From now on the source's silence proves nothing. */
  loseTouch(source: SourceRecord, heardUntil: number): void {
    source.heardUntil ??= heardUntil;
    this.changed(source);
  }

  /** A finite source is heard up to its last record, even if that was in the middle of a list. */
  end({ source: name, at }: Fact): void {
    const source = this.named(name);
    source.listing = undefined;
    this.loseTouch(source, at);
  }

  /** Gives up the lists that have not ended, and trusts the source from here on. */
  private resume(source: SourceRecord, fact: Fact): void {
    const { state } = this;
    const { listActiveAt = NEVER } = source;
    const isOld = fact.at < listActiveAt && listActiveAt <= state.meta.clock;
    if (source.heardUntil === undefined || isOld) return;
    for (const [kind, { open }] of listsOf(source))
      if (open && !open.isAbandoned) closeList(state, source, kind, fact);
    source.heardUntil = undefined;
    this.changed(source);
    state.meta.wakeAll = true;
  }

  /** Notes a fact in the order of the log. A live one is taken in later, in the order of time. */
  arrive(fact: Fact): void {
    if (fact.kind === 'Unreadable') this.unreadable(fact);
    if (fact.kind !== 'List' || fact.phase === 'snapshot') return;
    noteArrival(this.state.tables.sources.put(this.named(fact.source)), fact);
  }

  private unreadable(fact: UnreadableMark): void {
    const { sources } = this.state.tables;
    for (const source of sources.values())
      if (isFedBy(source, fact.source) && noteDamage(source, fact)) sources.noteChange(source);
  }

  /** The sources whose records may have been in the gap. */
  hitBy({ source: input }: Gap): SourceRecord[] {
    return [...this.state.tables.sources.values()].filter(
      (source) =>
        (source.heartbeat ?? source.deliveredUntil) !== undefined && isFedBy(source, input),
    );
  }

  gap(gap: Gap): void {
    for (const source of this.hitBy(gap)) {
      noteGap(this.state, source, gap.receivedAt ?? gap.at);
      this.changed(source);
    }
  }

  /** Notes what a fact says of the time that led up to it, before the clock passes that time. */
  leadUpTo(fact: Fact): void {
    const { state } = this;
    if (fact.kind === 'List' && fact.phase === 'start') {
      // Nobody was watching between the last fact and this list.
      const source = this.named(fact.source);
      if (!isRedelivered(state, source, fact)) this.loseTouch(source, state.meta.clock);
      return;
    }
    const source = state.tables.sources.get(fact.source);
    // A live collector vouches for itself with heartbeats alone.
    if (source?.heardUntil === undefined || source.heartbeat?.at) return;
    if (fact.kind === 'List' || fact.kind === 'Heartbeat') return;
    if (isAwaitingList(source) && haveListsStopped(source, fact.at)) this.resume(source, fact);
  }

  /** Lets judging go on, though a source whose list has stopped is not trusted until it speaks. */
  stopWaitingForLists(now: number): void {
    if (!this.isListing) return;
    for (const source of this.state.tables.sources.values()) {
      if (!isListing(source)) continue;
      const startedAt = Math.min(...Object.values(source.listing ?? {}));
      if (!haveListsStopped(source, now) && now - startedAt <= MAX_LIST_MS) continue;
      source.listing = undefined;
      this.changed(source);
    }
  }

  heartbeat(fact: Heartbeat): void {
    const source = this.named(fact.source);
    if (source.forbidden?.join() !== fact.forbidden?.join()) {
      source.forbidden = fact.forbidden;
      this.changed(source);
    }
    for (const kind of fact.forbidden ?? []) {
      if (!source.listed?.includes(kind) && !source.lists?.[kind]?.startedAt) continue;
      source.listed = source.listed?.filter((each) => each !== kind);
      delete source.listing?.[kind];
      delete source.lists?.[kind];
      this.changed(source);
      for (const object of objectsFrom(this.state, source, kind))
        applyObject(this.state, { ...object, via: 'snapshot' });
    }
    // A collector sends none while it lists, so the end was lost, or another replica is listing.
    const idleMs = fact.at - (source.listActiveAt ?? NEVER);
    if (!isListing(source) || idleMs > this.state.config.time.settle) this.resume(source, fact);
    source.vouchedAt = Math.max(source.vouchedAt ?? NEVER, fact.at);
    this.state.tables.sources.noteChange(source);
  }

  list(mark: ListMark): void {
    const { state } = this;
    const { of: kind, at } = mark;
    const source = this.named(mark.source);
    const seen = kind === 'Event' ? 'event' : kind;
    if (mark.phase !== 'start' && !state.meta.seen.includes(seen)) state.meta.seen.push(seen);
    if (mark.phase === 'snapshot') {
      const namespace = this.cover(mark.namespace ?? '', at);
      namespace.snapshots = { ...namespace.snapshots, [kind]: at };
      return;
    }
    if (isRedelivered(state, source, mark)) return;
    source.listed ??= [];
    if (mark.phase === 'start') startList(source, mark);
    else endList(state, source, mark);
    this.changed(source);
    if (!isAwaitingList(source)) this.resume(source, mark);
  }
}
