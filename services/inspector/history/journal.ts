// Notes what each fact did to each volume, as the monitor works through the log.
//
// A verdict also depends on the rest of the cluster: its clock, its sources, a pod's other volumes.
// So a volume's own facts cannot be replayed alone, and the whole log is too long to replay for a
// page. This history is the replay's result. Like the state, it can be rebuilt from the log.
import { crc32 } from 'node:zlib';
import type { VolumeSummary } from '../../../schemas/inspector.js';
import {
  type Cache,
  type Instance,
  instancesOf,
  type Observer,
  type Reconciled,
  type VolumeRecord,
} from '../../monitor/index.js';
import { MAX_INSTANCES, pictureOf, shownOf, summaryOf, transitionName } from './picture.js';

/** What happened to one volume since the journal was last emptied. */
export interface VolumeUpdate {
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
  /** By cluster and id. A list merges away a record for each volume, which must not be kept. */
  private readonly updates = new Map<string, Map<number, VolumeUpdate>>();
  /** A checksum of what was last noted of each volume, so that no change writes nothing. */
  private readonly noted = new Map<VolumeRecord, number>();
  /** For a volume with too many instances to show: those that were, and its unsummarised picture. */
  private readonly shown = new Map<VolumeRecord, Instance[]>();
  private readonly unsummarised = new Map<VolumeRecord, [VolumeUpdate, picture: string]>();

  changed(cache: Cache, volume: VolumeRecord, offset: number): void {
    const { entries } = this.updateOf(cache, volume);
    if (entries.at(-1) !== offset) entries.push(offset);
  }

  reconciled(reconciled: Reconciled): void {
    const { cache, volume, steps, hadFacts } = reconciled;
    const omitted = Math.max(
      0,
      1 +
        volume.attachments.length +
        volume.mounts.length +
        volume.snapshots.length -
        MAX_INSTANCES,
    );
    const shownBefore = this.shown.get(volume)?.filter((instance) => cache.has(instance));
    const shown = omitted ? shownOf(reconciled, shownBefore) : instancesOf(volume);
    if (omitted) this.shown.set(volume, shown);
    else if (shownBefore) this.shown.delete(volume);
    const instances = JSON.stringify(shown.map(pictureOf));
    const checksum = crc32(`${instances}${omitted}${volume.names}${volume.namespace}`) | 0;
    let taken: Record<number, string[]> | undefined;
    for (const [index, instance] of shown.entries()) {
      const transitions = steps.get(instance)?.transitions;
      if (transitions?.length) taken = { ...taken, [index]: transitions.map(transitionName) };
    }
    const { now } = cache;
    if (!taken && checksum === this.noted.get(volume)) {
      if (hadFacts) this.updateOf(cache, volume).entries.push(`{"at":${now}}`);
      return;
    }
    this.noted.set(volume, checksum);
    const head = JSON.stringify({ at: now, omitted: omitted || undefined, taken });
    // A template would keep its pieces, which take twice the memory of the text.
    const picture = [head.slice(0, -1), ',"instances":', instances, '}'].join('');
    const update = this.updateOf(cache, volume);
    update.entries.push(picture);
    // A summary reads every instance, so that of a large volume waits until it is taken.
    if (omitted) this.unsummarised.set(volume, [update, picture]);
    else this.summarise(volume, update, picture);
  }

  merged(cache: Cache, from: Instance, into: Instance): void {
    if (from.chart !== 'volume') return;
    this.updateOf(cache, from).mergedInto = into.id;
    this.updateOf(cache, into.volume).entries.push(`{"merged":${from.id}}`);
    this.noted.delete(from);
    this.shown.delete(from);
  }

  dropped(cache: Cache, instance: Instance): void {
    if (instance.chart !== 'volume') return;
    this.updateOf(cache, instance).isForgotten = true;
    this.noted.delete(instance);
    this.shown.delete(instance);
  }

  /** Empties the journal. */
  take(): VolumeUpdate[] {
    for (const [volume, waiting] of this.unsummarised) this.summarise(volume, ...waiting);
    const updates = [...this.updates.values()].flatMap((byId) => [...byId.values()]);
    this.updates.clear();
    return updates;
  }

  private summarise(volume: VolumeRecord, update: VolumeUpdate, picture: string): void {
    this.unsummarised.delete(volume);
    update.present = { summary: summaryOf(update.cluster, volume), picture };
  }

  private updateOf({ cluster }: Cache, { id }: VolumeRecord): VolumeUpdate {
    const byId = this.updates.get(cluster) ?? new Map<number, VolumeUpdate>();
    let update = byId.get(id);
    if (!update) {
      update = { cluster, id, entries: [] };
      this.updates.set(cluster, byId.set(id, update));
    }
    return update;
  }
}
