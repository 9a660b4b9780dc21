// Watch streams of the simulator's volumes.
import { simulate } from '../../../dist/services/verify/simulator/simulate.js';
import { bystanders } from './bystanders.js';
import { cached } from './cache.js';
import { copiesOf, linesOf, START_AT, timeOf } from './copies.js';

const SECOND_MS = 1000;
const BLOCK_VOLUMES = 1000;
const BYSTANDERS_PER_RECORD = 9;
const LIFE_CYCLE_PERIOD_MS = 2 * 3600 * SECOND_MS;

/** Like `volstate simulate`: a new volume each second, and a fault in one of five. */
function simulated(volumes) {
  const count = Math.ceil(volumes / BLOCK_VOLUMES);
  const size = Math.ceil(volumes / count);
  const block = simulate({ seed: 1, volumes: size, faultShare: 0.2, startAt: START_AT });
  return copiesOf(block, { count, periodMs: size * SECOND_MS });
}

/** Every record is about a volume. A volume takes about 15.8 kB. */
export const watchStream = (volumes) =>
  cached(`watch-${volumes}.jsonl`, () => {
    const { timedLines, faults } = simulated(volumes);
    return { lines: linesOf(timedLines), faults };
  });

/** Nine records in ten say nothing of volumes. A volume takes about 310 kB. */
export const fleetStream = (volumes) =>
  cached(`fleet-${volumes}.jsonl`, () => {
    const { timedLines, faults } = simulated(volumes);
    const bystander = bystanders();
    function* lines() {
      for (const [at, line] of timedLines) {
        for (let count = 0; count < BYSTANDERS_PER_RECORD; count++) yield bystander(at);
        yield line;
      }
    }
    return { lines: lines(), faults };
  });

/** A simulated UID, or the name of a PV, holds its volume's serial number. */
const serialIn = (text) => /([0-9a-f]{8})-0000-4000/.exec(text)?.[1];

/** The volumes whose objects all end up deleted. Their nodes are then deleted too. */
function wholeLives({ records, faults }) {
  const shared = [];
  const lives = new Map();
  for (const record of records) {
    const serial = serialIn(JSON.stringify(record));
    if (serial === undefined) shared.push(record);
    else if (lives.has(serial)) lives.get(serial).push(record);
    else lives.set(serial, [record]);
  }
  for (const [serial, life] of lives) {
    const left = new Map();
    for (const { type, object } of life) {
      if (type === 'DELETED') left.delete(object.metadata.uid);
      else if (object && object.kind !== 'Event') left.set(object.metadata.uid, object);
    }
    const observedAt = new Date(timeOf(life.at(-1)) + 60 * SECOND_MS).toISOString();
    for (const object of left.values()) {
      if (object.kind === 'Node') life.push({ observedAt, type: 'DELETED', object });
      else lives.delete(serial);
    }
  }
  return {
    records: [shared, ...lives.values()].flat().sort((a, b) => timeOf(a) - timeOf(b)),
    faults: [...faults].filter(({ volume }) => lives.has(serialIn(volume))),
  };
}

/** Volumes come and go at a steady rate, so as many are alive in each period of two hours. */
export const lifeCycles = (simulatedPerPeriod, periods) =>
  cached(`life-cycles-${simulatedPerPeriod}x${periods}.jsonl`, () => {
    const block = simulate({
      seed: 1,
      volumes: simulatedPerPeriod,
      faultShare: 0.05,
      startAt: START_AT,
      staggerMs: LIFE_CYCLE_PERIOD_MS / simulatedPerPeriod,
    });
    const { timedLines, faults } = copiesOf(wholeLives(block), {
      count: periods,
      periodMs: LIFE_CYCLE_PERIOD_MS,
      keepsNodes: true,
    });
    return { lines: linesOf(timedLines), faults };
  });
