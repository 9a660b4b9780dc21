import type { Fact } from '../../schemas/fact.js';
import { newest } from '../../schemas/fact-base.js';
import { inYear, SOME_YEAR, TimeClues } from './calendar.js';
import { clusterOf, type Placed } from './dating.js';
import type { Reading } from './reading.js';
import { stamp } from './record.js';

/** Whether a reading yields facts does not depend on its time, as long as no age reaches past it. */
const TRIAL_AT = Date.UTC(2100, 0);

function roughlyAt({ observedAt, localTime }: Reading): number | undefined {
  return observedAt ?? (localTime && inYear(localTime, SOME_YEAR));
}

const nothing = (): undefined => undefined;
const noFacts = (): [] => [];

function settled(cluster: Reading['cluster'], observedAt: number, facts: Fact[]): Reading {
  return { cluster, observedAt, contentAt: nothing, facts: () => facts };
}

/** The first readings of a file, held until every input has had its say on the date. */
export class Opening {
  readonly clues = new TimeClues();
  /** In the file's order. Of a run that yields no facts, only the newest times are here. */
  readonly records: Placed[] = [];
  readonly snapshots: Placed[] = [];
  /** For each cluster with a snapshot reading, the newest timestamp in those readings. */
  readonly contentAt = new Map<string, number | undefined>();
  /** How many readings are held whole. */
  size = 0;
  private readonly run = new Map<string, Placed>();
  private previousAt = 0;
  /** Steps back in time, less steps forward. */
  private descent = 0;

  /** A sort window cannot put a snapshot, or `journalctl -r`, in order. */
  get needsWholeFile(): boolean {
    return this.contentAt.size > 0 || this.descent > 0;
  }

  /** Says whether the reading is held whole. */
  add(record: Placed): boolean {
    const { reading, origin } = record;
    this.clues.note(reading);
    const at = roughlyAt(reading);
    const isSnapshot = reading.snapshot && at === undefined;
    if (isSnapshot) {
      const cluster = clusterOf(record);
      this.contentAt.set(cluster, newest([this.contentAt.get(cluster), reading.contentAt()]));
    }
    const { cluster, observedAt } = reading;
    const facts =
      isSnapshot || at ? stamp(reading, origin, observedAt ?? TRIAL_AT).facts : undefined;
    if (facts?.length === 0) {
      if (at) this.keepTime(record, at);
      return false;
    }
    // With an exact time these facts are final, and the parsed record can go.
    if (observedAt && facts) record.reading = settled(cluster, observedAt, facts);
    this.size += 1;
    (isSnapshot ? this.snapshots : this.records).push(record);
    if (this.run.size > 0) this.run.clear();
    if (at) {
      this.descent += Math.sign(this.previousAt - at);
      this.previousAt = at;
    }
    return true;
  }

  private keepTime(record: Placed, at: number): void {
    const { cluster, observedAt, localTime: local } = record.reading;
    // Which of two klog days is the newer is not known yet.
    const key = `${local?.month} ${local?.day} ${local?.year} ${local?.utcOffsetMinutes} ${cluster}`;
    const kept = this.run.get(key);
    if (kept && (roughlyAt(kept.reading) ?? 0) >= at) return;
    const reading = { cluster, observedAt, localTime: local, contentAt: nothing, facts: noFacts };
    if (kept) kept.reading = reading;
    else {
      const time = { reading, origin: record.origin };
      this.run.set(key, time);
      this.records.push(time);
    }
  }
}
