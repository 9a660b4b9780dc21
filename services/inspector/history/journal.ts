// Notes what each fact did to each volume, as the monitor works through the log.
//
// A verdict also depends on the rest of the cluster: its clock, its sources, a pod's other volumes.
// So a volume's own facts cannot be replayed alone, and the whole log is too long to replay for a
// page. This history is the replay's result. Like the state, it can be rebuilt from the log.
import { crc32 } from 'node:zlib';
import type { VolumeSummary } from '../../../schemas/inspector.js';
import type { Judged, Observer } from '../../monitor/observer.js';
import type { VolumeRecord } from '../../monitor/records.js';
import type { ClusterState } from '../../monitor/state.js';
import { instancesOf } from './instances.js';
import { pictureOf, shownOf, transitionName } from './picture.js';
import { summaryOf } from './summary.js';

/** What happened to one volume since the journal was last emptied. */
export interface VolumeNews {
  cluster: string;
  id: number;
  /** Each an `Entry`: a fact's offset, or JSON. */
  entries: (number | string)[];
  /** How it stands now, if that has changed. `picture` is the newest entry that has instances. */
  present?: { summary: VolumeSummary; picture: string };
  mergedInto?: number;
  isForgotten?: boolean;
}

export class Journal implements Observer {
  private readonly news = new Map<VolumeRecord, VolumeNews>();
  /** A checksum of what was last noted of each volume, so that no change writes nothing. */
  private readonly noted = new Map<VolumeRecord, number>();

  touched(state: ClusterState, volume: VolumeRecord, offset: number): void {
    const { entries } = this.newsOf(state, volume);
    if (entries.at(-1) !== offset) entries.push(offset);
  }

  judged(judged: Judged): void {
    const { state, volume } = judged;
    const placed = instancesOf(judged);
    const shown = shownOf(placed, judged.taken);
    const instances = JSON.stringify(shown.map(pictureOf));
    const omitted = placed.length - shown.length;
    const checksum = crc32(`${instances}${omitted}${volume.names}${volume.namespace}`) | 0;
    let taken: Record<number, string[]> | undefined;
    shown.forEach(({ instance }, index) => {
      const transitions = judged.taken.get(instance);
      if (transitions) taken = { ...taken, [index]: transitions.map(transitionName) };
    });
    const { now } = state;
    if (!taken && checksum === this.noted.get(volume)) {
      if (judged.hadFacts) this.newsOf(state, volume).entries.push(`{"at":${now}}`);
      return;
    }
    this.noted.set(volume, checksum);
    const head = JSON.stringify({ at: now, omitted: omitted || undefined, taken });
    const picture = `${head.slice(0, -1)},"instances":${instances}}`;
    const news = this.newsOf(state, volume);
    news.entries.push(picture);
    news.present = { summary: summaryOf(judged, placed), picture };
  }

  merged(state: ClusterState, from: VolumeRecord, into: VolumeRecord): void {
    this.newsOf(state, from).mergedInto = into.id;
    this.newsOf(state, into).entries.push(`{"merged":${from.id}}`);
    this.noted.delete(from);
  }

  forgot(state: ClusterState, volume: VolumeRecord): void {
    this.newsOf(state, volume).isForgotten = true;
    this.noted.delete(volume);
  }

  /** Empties the journal. */
  take(): VolumeNews[] {
    const news = [...this.news.values()];
    this.news.clear();
    return news;
  }

  private newsOf({ cluster }: ClusterState, volume: VolumeRecord): VolumeNews {
    let news = this.news.get(volume);
    if (!news) {
      news = { cluster, id: volume.id, entries: [] };
      this.news.set(volume, news);
    }
    return news;
  }
}
