// Groups findings into incidents by their suspects. Incidents merge as evidence comes, and never split.
import { ALWAYS } from '../../../machines/evidence.js';
import { HOUR_MS } from '../../../schemas/duration.js';
import { CULPRIT_KINDS, type Culprit, type Finding, rankOf } from '../../../schemas/finding.js';
import type { Suspect, Suspects } from '../../diagnosis/suspects.js';
import type { IncidentRecord } from './records.js';
import { SetIndex, Table } from './table.js';

/**
 * A likeness between two faults counts only this long. An old incident that took in a new outage
 * would keep anybody from being told of it.
 */
export const LIKENESS_MS = HOUR_MS;

/** It is blamed on one volume or its pods only because no more is known. */
const isNarrow = ({ culprit }: Pick<IncidentRecord, 'culprit'>): boolean =>
  rankOf(culprit) <= CULPRIT_KINDS.indexOf('Workload');

const oldestFirst = (a: IncidentRecord, b: IncidentRecord): number =>
  a.openedAt - b.openedAt || a.since - b.since || (a.id < b.id ? -1 : 1);

/** What `Incidents` needs of the open findings. */
interface Members {
  now(): number;
  /** Gives the findings of `from` the id and culprit of `into`. */
  move(from: IncidentRecord, into: IncidentRecord): void;
}

export class Incidents {
  readonly table = new Table<string, IncidentRecord>((row) => row.id);
  private readonly byKey = new SetIndex<IncidentRecord>();
  private readonly byWiderKey = new SetIndex<IncidentRecord>();

  constructor(private readonly members: Members) {}

  /** Stores a new or restored record, and indexes it. */
  add(incident: IncidentRecord): IncidentRecord {
    for (const key of incident.keys) this.byKey.add(key, incident);
    this.byWiderKey.add(incident.widerKey, incident);
    return this.table.put(incident);
  }

  delete(incident: IncidentRecord): void {
    this.unindex(incident);
    this.table.delete(incident.id);
  }

  /** The incident of this id, which is made if need be. */
  named(id: string, culprit: Culprit | null, since: number): IncidentRecord {
    const now = this.members.now();
    return (
      this.table.get(id) ?? this.add({ id, culprit, keys: [], since, openedAt: now, grewAt: now })
    );
  }

  /** The incident that a finding belongs to. `cause` is the open finding that it follows from. */
  place(
    finding: Pick<Finding, 'id'> & { incident: string | undefined; since: number },
    { own, wider }: Suspects,
    cause: Finding | undefined,
  ): IncidentRecord {
    const now = this.members.now();
    const { id, since } = finding;
    const incident = this.named(finding.incident ?? id, own.culprit, since);
    const isSettled = !isNarrow(incident) || now - incident.grewAt > LIKENESS_MS;
    if (finding.incident !== undefined && isSettled) return incident;

    // An incident that has ended still explains a fault that began while it lasted.
    const overlaps = (other: IncidentRecord): boolean =>
      other !== incident &&
      since <= (other.endedAt ?? ALWAYS) &&
      now - (other.endedAt ?? now) <= LIKENESS_MS;
    const isFresh = (other: IncidentRecord): boolean =>
      overlaps(other) && now - other.grewAt <= LIKENESS_MS;
    const pointingAt = ({ key }: Suspect): IncidentRecord[] =>
      this.byWiderKey
        .get(key)
        .filter((other) => isFresh(other) && Math.abs(other.since - since) <= LIKENESS_MS);

    const causing = this.table.get(cause?.incident);
    const alike = [
      ...(causing && causing !== incident ? [causing] : []),
      ...this.byKey.get(own.key).filter(overlaps),
      ...pointingAt(own),
    ];
    const blamed = [wider?.key, wider?.partOf]
      .flatMap((key) => (key ? this.byKey.get(key) : []))
      .filter(isFresh);
    const pointing = wider ? pointingAt(wider).filter((other) => !alike.includes(other)) : [];
    const isWider = wider && (blamed.length > 0 || pointing.length + 1 >= wider.quorum);
    const others = isWider ? [...alike, ...blamed, ...pointing] : alike;
    const into = this.merge([...new Set([incident, ...others])], isWider ? [own, wider] : [own]);
    if (wider && !isWider && into.widerKey !== wider.key) {
      this.byWiderKey.delete(into.widerKey, into);
      into.widerKey = wider.key;
      this.byWiderKey.add(wider.key, into);
    }
    return into;
  }

  /** The oldest goes on, and is blamed on the suspect that explains most. */
  private merge(all: IncidentRecord[], suspects: Suspect[]): IncidentRecord {
    const [into, ...others] = all.sort(oldestFirst) as [IncidentRecord, ...IncidentRecord[]];
    const before = into.culprit;
    for (const { culprit } of [...others, ...suspects])
      if (rankOf(culprit) > rankOf(into.culprit)) into.culprit = culprit;
    // A wide incident finds its findings by its wide keys, however many volumes it has.
    const keys = [...others, ...suspects.map(({ culprit, key }) => ({ culprit, keys: [key] }))]
      .filter((each) => isNarrow(into) || !isNarrow(each))
      .flatMap((each) => each.keys);
    if (isNarrow({ culprit: before }) && !isNarrow(into)) {
      this.unindex(into);
      Object.assign(into, { keys: [], widerKey: undefined });
    }
    for (const key of keys) {
      if (this.byKey.get(key).includes(into)) continue;
      into.keys = [...into.keys, key];
      this.byKey.add(key, into);
    }
    if (into.culprit !== before) this.members.move(into, into);
    for (const other of others) {
      into.since = Math.max(into.since, other.since);
      into.grewAt = Math.max(into.grewAt, other.grewAt);
      this.unindex(other);
      Object.assign(other, { keys: [], widerKey: undefined });
      this.members.move(other, into);
    }
    this.table.noteChange(into);
    return into;
  }

  private unindex(incident: IncidentRecord): void {
    for (const key of incident.keys) this.byKey.delete(key, incident);
    this.byWiderKey.delete(incident.widerKey, incident);
  }
}
