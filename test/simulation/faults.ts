// What can go wrong. Each fault starts now, and returns what ends it.
import type { Random } from '../../services/verify/simulator/random.js';
import type { Collector, Shipper } from './senders.js';
import { INPUT, type Site } from './site.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const CLOCK_ERRORS_MS = [HOUR, -HOUR, 5 * MINUTE, -5 * MINUTE, 365 * 24 * HOUR];

export interface World {
  site: Site;
  random: Random;
  collector: Collector;
  shipper: Shipper;
}

interface Fault {
  maxMs: number;
  start(world: World, durationMs: number): (() => void) | undefined;
}

/** Sets a field for as long as the fault lasts. */
function set(owner: object, field: string, value: unknown, healthy?: unknown) {
  owner[field] = value;
  return () => {
    owner[field] = healthy;
  };
}

const anyInstance = ({ site, random }: World) => random.whole(0, site.instances.length);

function wrongServeClock(maxMs: number): Fault {
  return {
    maxMs,
    start: (world) =>
      set(
        world.site.instances[anyInstance(world)].machine,
        'clockErrorMs',
        world.random.pick(CLOCK_ERRORS_MS),
        0,
      ),
  };
}

/** Faults of volstate and of what it runs on. None may change a finding. */
export const OWN_FAULTS: Record<string, Fault> = {
  kill: {
    maxMs: 100_000,
    start(world, downMs) {
      const { site, random } = world;
      const index = anyInstance(world);
      const instance = site.instances[index];
      const onDeath = () => site.scheduler.after(downMs, () => site.restart(index));
      instance.killIn ??= { awaits: random.whole(1, 150), onDeath };
      return undefined;
    },
  },
  freeze: {
    maxMs: 100_000,
    start: (world, durationMs) => world.site.instances[anyInstance(world)].freeze(durationMs),
  },
  rebalance: { maxMs: 1000, start: ({ site }) => site.kafka.rebalance() },
  'lost requests and duplicates': {
    maxMs: 100_000,
    start: ({ site }) => set(site.kafka, 'lossRate', 0.2, 0),
  },
  'broker outage': {
    maxMs: 100_000,
    start({ site: { kafka, config, scheduler } }) {
      const endOutage = set(kafka, 'isDown', true);
      return () => {
        endOutage();
        // Leaders return one by one, so the backlog may give findings that cannot be sent yet.
        scheduler.after(MINUTE, set(kafka, 'leaderlessTopic', config.kafka.findingsTopic));
      };
    },
  },
  'store outage': {
    maxMs: 100_000,
    start: ({ site, random }) => set(site, 'storeFault', random.pick(['down', 'full', 'mute'])),
  },
  'late partition': {
    maxMs: 100_000,
    start: ({ site, random }) => {
      const topic = random.pick([INPUT, site.config.kafka.factsTopic]);
      return set(random.pick(site.kafka.partitions(topic)), 'isLate', true);
    },
  },
  'wrong clock': wrongServeClock(40_000),
};

const DAMAGES = {
  'no end': (line) => (line.includes('"LIST_END"') ? [] : [line]),
  'no start': (line) => (line.includes('"LIST_START"') ? [] : [line]),
  'an item cut short': (line) => [line.includes('"ADDED"') ? line.slice(0, -40) : line],
  'an item lost': (line) => (line.includes('"ADDED"') ? [] : [line]),
};

/** Faults of the input, and wrong clocks that last. The findings must come right once they end. */
export const INPUT_FAULTS: Record<string, Fault> = {
  'collector down': {
    maxMs: 100_000,
    start({ collector }) {
      collector.stop();
      return () => collector.start();
    },
  },
  'broken list': {
    maxMs: 100_000,
    start({ collector, random }) {
      const damage = DAMAGES[random.pick(Object.keys(DAMAGES))];
      const { mangle } = collector;
      collector.mangle = (line) => (random.chance(0.3) ? damage(line) : [line]);
      collector.start();
      collector.mangle = mangle;
      return () => collector.start();
    },
  },
  'records sent again': {
    maxMs: 1000,
    start({ collector, shipper, random }) {
      const sender = random.pick([collector, shipper]);
      const from = random.whole(0, sender.sent.length);
      sender.write(sender.sent.slice(from, from + random.whole(1, 60)));
      return undefined;
    },
  },
  'sender cut off': {
    maxMs: 100_000,
    start: ({ collector, shipper, random }) =>
      set(random.pick([collector, shipper]), 'isCutOff', true),
  },
  'retention passes ingest': {
    maxMs: 100_000,
    start({ site, collector }) {
      const partition = site.kafka.partitions(INPUT)[collector.partition];
      partition.isLate = true;
      return () => {
        Object.assign(partition, { low: partition.records.length, isLate: false });
        site.scheduler.after(20_000, () => collector.start());
      };
    },
  },
  "wrong sender's clock": {
    maxMs: 100_000,
    start({ collector, shipper, random }) {
      const sender = random.pick([collector, shipper]);
      return set(sender, 'clockErrorMs', random.pick(CLOCK_ERRORS_MS), sender.clockErrorMs);
    },
  },
  'wrong clock that lasts': wrongServeClock(100_000),
};
