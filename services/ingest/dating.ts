import { newest } from './known.js';
import type { Reading } from './reading.js';
import { type Ingested, type Origin, stamp } from './record.js';

const MAX_LIST_RECORDS = 500_000;

/**
 * Gives the records of one finite input their times. Without `observedAt`, a watch's opening run
 * of ADDED records is a list, all true at once; after that, time never goes back.
 */
export class Dating {
  /** The newest time so far in each cluster. */
  readonly latestAt = new Map<string, number | undefined>();
  private list: { reading: Reading; origin: Origin }[] | undefined = [];

  constructor(private readonly onDated: (record: Ingested) => void) {}

  add(reading: Reading, origin: Origin): void {
    const cluster = reading.cluster ?? origin.cluster;
    const ownAt = reading.observedAt ?? reading.contentAt();
    const previousAt = this.latestAt.get(cluster);
    const latestAt = newest([previousAt, ownAt]);
    if (this.list) {
      const listed = !reading.observedAt && (reading.added || ownAt === undefined);
      if (listed && this.list.length < MAX_LIST_RECORDS) {
        this.latestAt.set(cluster, latestAt);
        this.list.push({ reading, origin });
        return;
      }
      // A list with no time of its own takes that of the record after it.
      this.latestAt.set(cluster, previousAt ?? ownAt);
      this.endList();
    }
    this.latestAt.set(cluster, latestAt);
    this.onDated(stamp(reading, origin, reading.observedAt ?? latestAt));
  }

  endList(): void {
    for (const { reading, origin } of this.list ?? []) {
      this.onDated(stamp(reading, origin, this.latestAt.get(reading.cluster ?? origin.cluster)));
    }
    this.list = undefined;
  }
}
