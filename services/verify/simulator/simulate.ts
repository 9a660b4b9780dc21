// Many volumes, each on a random walk of the model, as one stream in time order.
import TinyQueue from 'tinyqueue';
import { BOTH, PROFILES } from '../../../machines/model/cluster.js';
import type { FaultName } from '../../../machines/model/faults.js';
import {
  configurationOf,
  type Json,
  type Setting,
  wordsOf,
} from '../../../machines/model/manifests.js';
import { type ApiObjects, objectsOf } from '../../../machines/model/objects.js';
import { firstWorld, situationOf, type World } from '../../../machines/model/scenario.js';
import { apiNameOf, nodeName } from '../../../machines/model/step.js';
import { SECOND_MS } from '../../../schemas/duration.js';
import type { VolumeRule } from '../../../schemas/rules.js';
import { type Delivered, Feed } from '../feed.js';
import { Random } from './random.js';
import { type Walk, walk } from './walk.js';

const HEARTBEAT_MS = 10 * SECOND_MS;

export interface SimulationOptions {
  seed: number;
  volumes: number;
  /** The chance that a volume has a fault, from 0 to 1. */
  faultShare: number;
  /** When the stream starts. */
  startAt?: number;
  /** The mean time between two volumes' starts. Memory follows how many are under way at once. */
  staggerMs?: number;
}

/** A finding that the monitor owes. It comes from the model's true state. */
interface TrueFault {
  rule: VolumeRule;
  /** The PV's name, which it would have had if it was never provisioned. */
  volume: string;
  claim: string;
  /** A node, a pod as `namespace/name`, or null for the volume as a whole. */
  subject: string | null;
  fault: FaultName;
}

/** Both are lazy, and can be read in any order, any number of times. */
export interface Simulation {
  /** Watch records, and kubelet's log lines as journal entries. */
  records: Iterable<Json>;
  faults: Iterable<TrueFault>;
}

type Options = Required<SimulationOptions>;

interface Volume extends Walk {
  setting: Setting;
  startAt: number;
}

/** In the order in which they start. */
function* volumesOf({
  seed,
  volumes,
  faultShare,
  startAt,
  staggerMs,
}: Options): Generator<Volume, undefined> {
  for (let serial = 1; serial <= volumes; serial += 1) {
    const random = new Random(`${seed}/${serial}`);
    const { scenario, moves, truth } = walk(random, faultShare);
    const setting = { profile: scenario.profile, graceMs: scenario.graceMs, serial };
    yield {
      scenario,
      moves,
      truth,
      setting,
      startAt: startAt + random.whole((serial - 1) * staggerMs, serial * staggerMs),
    };
  }
}

function* faultsOf(options: Options): Generator<TrueFault> {
  for (const { scenario, setting, truth } of volumesOf(options)) {
    const { fault } = scenario;
    if (fault === undefined) continue;
    const { pv, namespace } = wordsOf(setting);
    const names = new Map<string, string>();
    for (const index of BOTH) {
      const { pod, node } = wordsOf(setting, index, index);
      names
        .set(apiNameOf(setting.profile, index), `${namespace}/${pod}`)
        .set(nodeName(index), node);
    }
    for (const { rule, subject } of truth) {
      yield {
        rule,
        volume: pv,
        claim: `${namespace}/data`,
        subject: names.get(subject) ?? null,
        fault,
      };
    }
  }
}

/** Heartbeats included: the last one says when the volume's last rest ends. */
function* recordsOfVolume({
  scenario,
  setting,
  moves,
  startAt,
}: Volume): Generator<Delivered, undefined> {
  const feed = new Feed(setting, scenario.delivery, startAt);
  const objectsIn = (world: World): ApiObjects => objectsOf(situationOf(scenario, world));
  // The stream has one configuration for all volumes, so this stands in for `Feed.start`.
  yield* feed.step({ objects: objectsIn(firstWorld()) }).flat();
  for (const { next, says, passMs, retries } of moves) {
    yield* feed.step({ objects: objectsIn(next), says, passMs, retries }).flat();
  }
}

interface Cursor {
  head: Delivered;
  rest: Iterator<Delivered, undefined>;
  serial: number;
}

function* merged(options: Options): Generator<Delivered> {
  const queue = new TinyQueue<Cursor>([], (a, b) => a.head.at - b.head.at || a.serial - b.serial);
  const advance = (rest: Cursor['rest'], serial: number): void => {
    const head = rest.next().value;
    if (head) queue.push({ head, rest, serial });
  };
  function* until(at: number): Generator<Delivered> {
    for (let cursor = queue.peek(); cursor && cursor.head.at <= at; cursor = queue.peek()) {
      queue.pop();
      yield cursor.head;
      advance(cursor.rest, cursor.serial);
    }
  }
  for (const volume of volumesOf(options)) {
    yield* until(volume.startAt);
    advance(recordsOfVolume(volume), volume.setting.serial);
  }
  yield* until(Number.POSITIVE_INFINITY);
}

function* recordsOf(options: Options): Generator<Json> {
  const observed = (at: number, record: Json): Json => ({
    observedAt: new Date(at).toISOString(),
    ...record,
  });
  const configuration = PROFILES.flatMap((profile) => configurationOf(profile, options.startAt));
  for (const object of new Map(
    configuration.map((each) => [(each.metadata as Json).uid, each]),
  ).values()) {
    yield observed(options.startAt, { type: 'ADDED', object });
  }
  let beatAt = options.startAt + HEARTBEAT_MS;
  for (const { at, record } of merged(options)) {
    for (; beatAt <= at; beatAt += HEARTBEAT_MS) yield observed(beatAt, { type: 'HEARTBEAT' });
    if (record.type !== 'HEARTBEAT') yield record;
  }
  yield observed(beatAt, { type: 'HEARTBEAT' });
}

/** The same options give the same stream. Its faults are those of the default timeouts. */
export function simulate({
  startAt = Date.UTC(2025, 0, 6),
  staggerMs = SECOND_MS,
  ...given
}: SimulationOptions): Simulation {
  const options = { ...given, startAt, staggerMs };
  return {
    records: { [Symbol.iterator]: () => recordsOf(options) },
    faults: { [Symbol.iterator]: () => faultsOf(options) },
  };
}
