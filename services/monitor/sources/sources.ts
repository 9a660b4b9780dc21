// Follows what each source watches and lists, and whether it is reporting.
import { NEVER } from '../../../machines/evidence.js';
import { MINUTE_MS } from '../../../schemas/duration.js';
import type {
  Fact,
  Gap,
  Heartbeat,
  ListMark,
  ObjectFact,
  ObjectKind,
  ReportFact,
  Step,
  UnreadableMark,
} from '../../../schemas/fact.js';
import { EVERY_SOURCE, objectKindSchema } from '../../../schemas/fact.js';
import { isOptional } from '../../../schemas/kinds/index.js';
import type { Cache } from '../cache/cache.js';
import { isListing } from '../cache/coverage.js';
import type { CachedObject, NamespaceRecord, SourceRecord } from '../cache/records.js';
import { lastSeenAt } from '../cache/versions.js';
import { isSameJson } from '../same-json.js';
import {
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

/** Reconciling waits no longer for a list, whose continue token lasts half as long. */
const MAX_LIST_MS = 10 * MINUTE_MS;
const COLLECTOR = 'collector/';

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

const KUBELET_STEPS: Step[] = [
  'mount',
  'sandbox',
  'run',
  'stop',
  'remove',
  'unmount',
  'teardown',
  'unstage',
  'health',
];

/** The sort of input that a fact shows to be there. */
function inputOf(fact: ObjectFact | ReportFact): string {
  if (fact.kind !== 'Report') return fact.kind;
  if (fact.via !== 'log') return fact.via;
  return KUBELET_STEPS.includes(fact.step) ? 'kubeletLog' : 'controllerLog';
}

/** The kinds that a heartbeat does not vouch for. */
function kindsLeftOut(
  source: SourceRecord,
  { forbidden = [], unavailable }: Heartbeat,
): ObjectKind[] {
  if (unavailable)
    return [...forbidden, ...objectKindSchema.options.filter((kind) => unavailable[kind])];
  if (!source.unavailable) return forbidden;
  // It has been rolled back to a collector without optional kinds, if that has listed all the others.
  const lists = listsOf(source);
  const starts = lists.flatMap(([kind, { startedAt = NEVER }]) =>
    isOptional(kind) ? [] : startedAt,
  );
  const relistedAt = starts.length > 0 ? Math.min(...starts) : NEVER;
  const dropped = lists.filter(([, { startedAt = relistedAt }]) => startedAt < relistedAt);
  return [...forbidden, ...dropped.map(([kind]) => kind)];
}

export class Sources {
  /** Objects that a list or a heartbeat has shown to be other than cached. The monitor writes them. */
  readonly inferred: CachedObject[][] = [];

  constructor(private readonly cache: Cache) {}

  named(name: string): SourceRecord {
    return this.cache.tables.sources.get(name) ?? this.cache.writeSource(name);
  }

  /** Learns from a fact what its source follows. */
  learnFrom(fact: ObjectFact | ReportFact): void {
    const { meta } = this.cache;
    const source = this.named(fact.source);
    const seen = inputOf(fact);
    const isWhole = !(fact.kind === 'Node' && fact.listsAreUnknown);
    if (isWhole && !meta.seen.includes(seen)) meta.seen.push(seen);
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
      this.cache.writeSource(source.name);
      meta.wakeAll = true;
    }
    const isNamespaced = fact.kind === 'Pod' || fact.kind === 'PersistentVolumeClaim';
    const namespace = isNamespaced ? fact.namespace : undefined;
    if (namespace !== undefined && !this.cache.tables.namespaces.get(namespace)?.watched) {
      this.cover(namespace, fact.at).watched = true;
    }
  }

  private cover(name: string, at: number): NamespaceRecord {
    const { tables, index, meta } = this.cache;
    if (name === '') meta.wakeAll = true;
    for (const volume of index.volumesInNamespace.get(name))
      this.cache.mark(volume, { type: 'cluster.sourceChanged', at, isHistory: false });
    return tables.namespaces.put(tables.namespaces.get(name) ?? { name });
  }

  /** From now on the source's silence proves nothing. */
  loseTouch(source: SourceRecord, reportedUntil: number): void {
    source.reportedUntil ??= reportedUntil;
    this.cache.writeSource(source.name);
  }

  /** A finite source has reported up to its last record, even if that was in the middle of a list. */
  end({ source: name, at }: Fact): void {
    const source = this.named(name);
    source.listing = undefined;
    this.loseTouch(source, at);
  }

  /** Gives up the lists that have not ended, and trusts the source from here on. */
  private resume(source: SourceRecord, fact: Fact): void {
    const { cache } = this;
    const { listActiveAt = NEVER } = source;
    const isOld = fact.at < listActiveAt && listActiveAt <= cache.meta.clock;
    if (source.reportedUntil === undefined || isOld) return;
    for (const [kind, { open }] of listsOf(source))
      if (open && !open.isAbandoned) this.inferred.push(closeList(cache, source, kind, fact));
    source.reportedUntil = undefined;
    this.cache.writeSource(source.name);
    cache.meta.wakeAll = true;
  }

  /** Notes a fact in the order of the log. A live one is taken in later, in the order of time. */
  arrive(fact: Fact): void {
    if (fact.kind === 'Unreadable') this.unreadable(fact);
    if (fact.kind !== 'List' || fact.phase === 'snapshot') return;
    noteArrival(this.cache.tables.sources.put(this.named(fact.source)), fact);
  }

  private unreadable(fact: UnreadableMark): void {
    const { sources } = this.cache.tables;
    for (const source of sources.values())
      if (isFedBy(source, fact.source) && noteDamage(source, fact)) sources.noteChange(source);
  }

  /** The sources whose records may have been in the gap. */
  hitBy({ source: input }: Gap): SourceRecord[] {
    return [...this.cache.tables.sources.values()].filter(
      (source) =>
        (source.heartbeat ?? source.deliveredUntil) !== undefined && isFedBy(source, input),
    );
  }

  gap(gap: Gap): void {
    for (const source of this.hitBy(gap)) {
      noteGap(this.cache, source, gap.receivedAt ?? gap.at);
      this.cache.writeSource(source.name);
    }
  }

  /** Notes what a fact says of the time that led up to it, before the clock passes that time. */
  leadUpTo(fact: Fact): void {
    const { cache } = this;
    if (fact.kind === 'List' && fact.phase === 'start') {
      // Nobody was watching between the last fact and this list.
      const source = this.named(fact.source);
      if (!isRedelivered(cache, source, fact)) this.loseTouch(source, cache.meta.clock);
      return;
    }
    const source = cache.tables.sources.get(fact.source);
    // A live collector vouches for itself with heartbeats alone.
    if (source?.reportedUntil === undefined || source.heartbeat?.at) return;
    if (fact.kind === 'List' || fact.kind === 'Heartbeat') return;
    if (isAwaitingList(source) && haveListsStopped(source, fact.at)) this.resume(source, fact);
  }

  /** Lets reconciling go on, though a source whose list has stopped is not trusted until it speaks. */
  stopWaitingForLists(now: number): void {
    if (!this.cache.coverage.isListing) return;
    for (const source of this.cache.tables.sources.values()) {
      if (!isListing(source)) continue;
      const startedAt = Math.min(...Object.values(source.listing ?? {}));
      if (!haveListsStopped(source, now) && now - startedAt <= MAX_LIST_MS) continue;
      source.listing = undefined;
      this.cache.writeSource(source.name);
    }
  }

  heartbeat(fact: Heartbeat): void {
    const source = this.named(fact.source);
    // One that is delivered again says nothing of the time since.
    if (fact.at <= (source.vouchedAt ?? NEVER)) return;
    const { forbidden, unavailable } = fact;
    const leftOut = kindsLeftOut(source, fact);
    if (!isSameJson([source.forbidden, source.unavailable], [forbidden, unavailable])) {
      Object.assign(source, { forbidden, unavailable });
      this.cache.writeSource(source.name);
    }
    for (const kind of leftOut) {
      if (!source.listed?.includes(kind) && !source.lists?.[kind]?.startedAt) continue;
      const unwatched = objectsFrom(this.cache, source, kind).map(
        ([object]): CachedObject => ({
          ...object,
          via: 'snapshot',
          at: lastSeenAt(this.cache, object),
        }),
      );
      this.inferred.push(unwatched);
      this.cache.listItems.drop(source.name, kind);
      source.listed = source.listed?.filter((each) => each !== kind);
      delete source.listing?.[kind];
      delete source.lists?.[kind];
      this.cache.writeSource(source.name);
    }
    // A collector sends none while it lists, so the end was lost, or another replica is listing.
    const idleMs = fact.at - (source.listActiveAt ?? NEVER);
    if (!isListing(source) || idleMs > this.cache.config.time.settle) this.resume(source, fact);
    source.vouchedAt = fact.at;
    this.cache.tables.sources.noteChange(source);
  }

  list(mark: ListMark): void {
    const { cache } = this;
    const { of: kind, at } = mark;
    const source = this.named(mark.source);
    const seen = kind === 'Event' ? 'event' : kind;
    if (mark.phase !== 'start' && !cache.meta.seen.includes(seen)) cache.meta.seen.push(seen);
    if (mark.phase === 'snapshot') {
      const namespace = this.cover(mark.namespace ?? '', at);
      namespace.snapshots = { ...namespace.snapshots, [kind]: at };
      return;
    }
    if (isRedelivered(cache, source, mark)) return;
    source.listed ??= [];
    if (mark.phase === 'start') startList(source, mark);
    else this.inferred.push(endList(cache, source, mark));
    this.cache.writeSource(source.name);
    if (!isAwaitingList(source)) this.resume(source, mark);
  }
}
