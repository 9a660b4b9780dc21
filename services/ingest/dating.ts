import { newest } from '../../schemas/known.js';
import type { FileCalendar } from './calendar.js';
import type { Reading } from './reading.js';
import type { Origin } from './record.js';

const MAX_LIST_RECORDS = 500_000;

export interface Placed {
  reading: Reading;
  origin: Origin;
}

export function clusterOf({ reading, origin }: Placed): string {
  return reading.cluster ?? origin.cluster;
}

/**
 * Gives the records of one finite input their times. Without a stated time, a watch's opening run
 * of ADDED records is a list, all true at once; after that, time never goes back.
 */
export class Dating {
  /** The newest time so far in each cluster. */
  readonly latestAt = new Map<string, number | undefined>();
  private list: Placed[] | undefined = [];

  constructor(
    private readonly calendar: FileCalendar,
    private readonly onDated: (record: Placed, at: number | undefined) => void,
  ) {}

  add(record: Placed): void {
    const { reading } = record;
    const cluster = clusterOf(record);
    const statedAt = this.calendar.statedAt(reading);
    const ownAt = statedAt ?? reading.contentAt();
    const previousAt = this.latestAt.get(cluster);
    const latestAt = newest([previousAt, ownAt]);
    if (this.list) {
      const listed = !statedAt && (reading.added || ownAt === undefined);
      if (listed && this.list.length < MAX_LIST_RECORDS) {
        this.latestAt.set(cluster, latestAt);
        this.list.push(record);
        return;
      }
      // A list with no time of its own takes that of the record after it.
      this.latestAt.set(cluster, previousAt ?? ownAt);
      this.endList();
    }
    this.latestAt.set(cluster, latestAt);
    this.onDated(record, statedAt ?? latestAt);
  }

  endList(): void {
    for (const record of this.list ?? [])
      this.onDated(record, this.latestAt.get(clusterOf(record)));
    this.list = undefined;
  }
}
