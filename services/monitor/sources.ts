// Which sources are heard, and what their silence covers.
import { ALWAYS, exists, NEVER } from '../../machines/evidence.js';
import type { Hearing } from '../../machines/knowledge.js';
import type { Fact, Heartbeat, ListMark, ObjectFact, ObjectKind } from '../../schemas/fact.js';
import { inputOf } from './not-judged.js';
import { applyObject, objectsOfKind } from './objects.js';
import type { NamespaceRecord, SourceRecord } from './records.js';
import type { ClusterState } from './state.js';

type UntilByKind = Partial<Record<ObjectKind, number>>;

interface Coverage {
  heardUntil: Record<string, number>;
  /** From sources that list the whole cluster. */
  listed: UntilByKind;
  /** From watches, which may be limited to some namespaces. */
  watched: UntilByKind;
  isListing: boolean;
}

const NAMESPACED: ObjectKind[] = ['Pod', 'PersistentVolumeClaim'];

export class Sources {
  private cached: Coverage | undefined;

  constructor(private readonly state: ClusterState) {}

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
    };
    for (const source of this.state.tables.sources.values()) {
      const until = source.heardUntil ?? ALWAYS;
      coverage.heardUntil[source.name] = until;
      const byKind = source.listed ? coverage.listed : coverage.watched;
      for (const kind of source.listed ?? source.watches)
        byKind[kind] = Math.max(byKind[kind] ?? NEVER, until);
      if (Object.keys(source.listing ?? {}).length > 0) coverage.isListing = true;
    }
    this.cached = coverage;
    return coverage;
  }

  /** Half a list is no picture of the cluster, so nothing is judged while one is under way. */
  get isListing(): boolean {
    return this.coverage.isListing;
  }

  hearing(now: number): Hearing {
    const { heardUntil, listed, watched } = this.coverage;
    const eventsHeardUntil = Math.max(listed.Event ?? NEVER, watched.Event ?? NEVER);
    return { now, settleMs: this.state.config.time.settle, heardUntil, eventsHeardUntil };
  }

  /** Up to when an object of this kind that has not been seen is known not to exist. */
  coveredUntil(kind: ObjectKind, namespace: string | undefined): number {
    const { listed, watched } = this.coverage;
    const isNamespaced = NAMESPACED.includes(kind);
    const known = this.state.tables.namespaces.get(isNamespaced ? namespace : '');
    const watchedUntil = !isNamespaced || known?.watched ? watched[kind] : undefined;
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

  private regainTouch(source: SourceRecord): void {
    if (source.heardUntil === undefined || Object.keys(source.listing ?? {}).length > 0) return;
    source.heardUntil = undefined;
    this.changed(source);
    this.state.meta.wakeAll = true;
  }

  heartbeat(fact: Heartbeat): void {
    const source = this.named(fact.source);
    if (source.forbidden?.join() !== fact.forbidden?.join()) {
      source.forbidden = fact.forbidden;
      this.changed(source);
    }
    for (const kind of fact.forbidden ?? []) {
      if (!source.listed?.includes(kind) && source.listing?.[kind] === undefined) continue;
      source.listed = source.listed?.filter((each) => each !== kind);
      delete source.listing?.[kind];
      this.changed(source);
      for (const object of this.objectsFrom(source, kind))
        applyObject(this.state, { ...object, via: 'snapshot' });
    }
    this.regainTouch(source);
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
    source.listed ??= [];
    if (mark.phase === 'start') {
      source.listing = { ...source.listing, [kind]: at };
      this.changed(source);
      return;
    }
    const startedAt = source.listing?.[kind];
    // Without its start, the list may have begun before this log did.
    if (startedAt === undefined) return;
    for (const object of this.objectsFrom(source, kind)) {
      if (object.at < startedAt)
        applyObject(state, { ...object, deleted: true, at, line: mark.line });
    }
    delete source.listing?.[kind];
    if (!source.listed.includes(kind)) source.listed.push(kind);
    state.meta.wakeAll = true;
    this.changed(source);
    this.regainTouch(source);
  }

  private objectsFrom(source: SourceRecord, kind: ObjectKind): ObjectFact[] {
    return [...objectsOfKind(this.state, kind)].filter(
      (object) => exists(object) && object.source === source.name,
    );
  }
}
