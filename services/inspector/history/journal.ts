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

interface Pending extends VolumeUpdate {
  /** The volume has a new picture. Its summary waits, since the next picture may outdate it. */
  unsummarised?: { volume: VolumeRecord; picture: string };
}

function summarised({ unsummarised, ...update }: Pending): VolumeUpdate {
  if (!unsummarised) return update;
  const { volume, picture } = unsummarised;
  return { ...update, present: { summary: summaryOf(update.cluster, volume), picture } };
}

/** An array that grows in place keeps room for 16 more, and most updates have a few entries. */
function addEntry(update: VolumeUpdate, entry: number | string): void {
  if (update.entries.length < 16) update.entries = update.entries.concat(entry);
  else update.entries.push(entry);
}

export class Journal implements Observer {
  /** By cluster and id. A list merges away a record for each volume, which must not be kept. */
  private readonly updates = new Map<string, Map<number, Pending>>();
  /** A checksum of what was last noted of each volume, so that no change writes nothing. */
  private readonly noted = new Map<VolumeRecord, number>();
  /** For a volume with too many instances to show: those that were. */
  private readonly shown = new Map<VolumeRecord, Instance[]>();

  changed(cache: Cache, volume: VolumeRecord, offset: number): void {
    const update = this.updateOf(cache, volume);
    if (update.entries.at(-1) !== offset) addEntry(update, offset);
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
    let taken: Record<number, string[]> | undefined;
    for (const [index, instance] of shown.entries()) {
      const transitions = steps.get(instance)?.transitions;
      if (!transitions?.length) continue;
      taken ??= {};
      taken[index] = transitions.map(transitionName);
    }
    const { now: at } = cache;
    const instances = shown.map(pictureOf);
    const picture = JSON.stringify({ at, omitted: omitted || undefined, taken, instances });
    const { names, namespace, driver } = volume;
    // The instances come last, and are too costly to turn into text twice.
    const instancesText = picture.slice(picture.indexOf('"instances":'));
    const checksum = crc32(`${instancesText}${omitted}${names}${namespace}${driver}`) | 0;
    if (!taken && checksum === this.noted.get(volume)) {
      if (hadFacts) addEntry(this.updateOf(cache, volume), JSON.stringify({ at }));
      return;
    }
    this.noted.set(volume, checksum);
    const update = this.updateOf(cache, volume);
    addEntry(update, picture);
    update.unsummarised = { volume, picture };
  }

  merged(cache: Cache, from: Instance, into: Instance): void {
    if (from.chart !== 'volume') return;
    Object.assign(this.updateOf(cache, from), { mergedInto: into.id, unsummarised: undefined });
    addEntry(this.updateOf(cache, into.volume), JSON.stringify({ merged: from.id }));
    this.noted.delete(from);
    this.shown.delete(from);
  }

  dropping(cache: Cache, instance: Instance): void {
    const { volume } = instance;
    const byId = this.updates.get(cache.cluster);
    const pending = byId?.get(volume.id);
    // A volume may go with its last parts, and is still found by their pods and nodes.
    if (pending && (instance === volume || !this.shown.has(volume)))
      byId?.set(volume.id, summarised(pending));
    if (instance.chart !== 'volume') return;
    this.updateOf(cache, instance).isForgotten = true;
    this.noted.delete(instance);
    this.shown.delete(instance);
  }

  /** Empties the journal. Read all of it before the monitor takes in another fact. */
  *take(): Generator<VolumeUpdate> {
    for (const byId of this.updates.values())
      for (const pending of byId.values()) yield summarised(pending);
    this.updates.clear();
  }

  private updateOf({ cluster }: Cache, { id }: VolumeRecord): Pending {
    const byId = this.updates.get(cluster) ?? new Map<number, Pending>();
    let update = byId.get(id);
    if (!update) {
      update = { cluster, id, entries: [] };
      this.updates.set(cluster, byId.set(id, update));
    }
    return update;
  }
}
