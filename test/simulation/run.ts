// One seed: an input, some faults, and what the pipeline made of them beside an undisturbed run.
import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_TIMEOUTS_MS } from '../../machines/rules/index.js';
import { encodeFindings } from '../../services/program/report.js';
import { replay } from '../../services/server/pipeline/replay.js';
import { Random } from '../../services/verify/simulator/random.js';
import { RECORDINGS } from '../monitor/support.js';
import { INPUT_FAULTS, OWN_FAULTS } from './faults.js';
import { Collector, changesOf, Shipper } from './senders.js';
import { INPUT, Site, START_AT } from './site.js';

const SECOND = 1000;
/** Both clusters have reported by then. */
const FIRST_FAULT_MS = 10 * SECOND;
const LAST_CHANGE_MS = 200 * SECOND;
/** The longest fault, a restart, the longest doubt about a clock, and a timeout. */
const HEALING_MS = 300 * SECOND;
const MAX_CLOCK_LAG_MS = 45 * SECOND;
const SEEDS_PER_INPUT = 4;
/** A longer list gives every seed other recordings, also the seeds kept for what they found. */
const LEFT_OUT = ['kubelet-restart-before-unstage', 'live-check-refuses', 'live-check-skipped'];
const INPUTS = RECORDINGS.filter((name) => !LEFT_OUT.includes(name));

/** Short timeouts make short runs. */
const SETTINGS = {
  timeouts: Object.fromEntries(Object.keys(DEFAULT_TIMEOUTS_MS).map((rule) => [rule, '1m'])),
};

/** Two clusters, one behind a collector and one behind a shipper. */
function feed(site: Site, input: number) {
  const random = new Random(`input ${input}`);
  const changes = () => {
    const startMs = random.whole(1, 5) * SECOND;
    return changesOf(random.pick(INPUTS), START_AT + startMs, LAST_CHANGE_MS - startMs);
  };
  const collector = new Collector(site, 'collected', 0, changes());
  const shipper = new Shipper(site, 'shipped', 1, changes());
  for (const sender of [collector, shipper]) sender.clockErrorMs = random.pick([0, 2000, -2000]);
  // In some inputs the collector is away for a while, whatever else happens.
  if (random.chance(0.3)) {
    const stopAt = START_AT + random.whole(30 * SECOND, 100 * SECOND);
    site.scheduler.at(stopAt, () => collector.stop());
    site.scheduler.at(stopAt + random.pick([20, 80]) * SECOND, () => collector.start());
  }
  return { collector, shipper };
}

/**
 * Plans some faults, no two of one kind, and returns them in words. Most start just before one of
 * the `busyTimes`, since a fault in a quiet minute proves little.
 */
function plan(world, faults, busyTimes: number[]) {
  const { random, site } = world;
  const names = Array.from({ length: random.whole(2, 9) }, () => random.pick(Object.keys(faults)));
  return [...new Set(names)].map((name) => {
    const nearMs = random.pick(busyTimes) - START_AT - random.whole(0, 5 * SECOND);
    const isNear = nearMs >= FIRST_FAULT_MS && nearMs <= LAST_CHANGE_MS && random.chance(0.8);
    const startMs = isNear ? nearMs : random.whole(FIRST_FAULT_MS, LAST_CHANGE_MS);
    const durationMs = random.whole(SECOND, faults[name].maxMs);
    site.scheduler.at(START_AT + startMs, () => {
      const end = faults[name].start(world, durationMs);
      if (end) site.scheduler.after(durationMs, end);
    });
    return `${name} at ${startMs / SECOND}s for ${durationMs / SECOND}s`;
  });
}

/** When records are sent and findings published, each second once. */
function busyTimesOf({ kafka, config }: Site) {
  const records = [INPUT, config.kafka.findingsTopic]
    .flatMap((topic) => kafka.partitions(topic))
    .flatMap((partition) => partition.records)
    .filter(({ value }) => !value.includes('"HEARTBEAT"'));
  return [...new Set(records.map(({ timestamp }) => timestamp - (timestamp % SECOND)))];
}

const byId = (findings) => findings.toSorted((a, b) => a.id.localeCompare(b.id));

/** The input records that have reached the store's log, each once. */
async function recordsIn(store) {
  const records = new Set<string>();
  for (const partition of (await store.offsets()).keys()) {
    for await (const { body } of store.facts(partition)) {
      const { kind, source, line } = JSON.parse(body);
      // The last heartbeats of an idle cluster are not written yet.
      if (line !== undefined && kind !== 'Heartbeat') records.add(`${source}:${line}`);
    }
  }
  return records;
}

/** What must hold at the end of any run, whatever its findings. */
async function checkHealth(site: Site, collector: Collector, store, findings) {
  const problems = [];
  for (const { failure, isReady, calls } of site.instances) {
    if (failure) problems.push(`an instance ended: ${failure.message}`);
    else if (!isReady) problems.push('an instance is not ready');
    if (calls.some(([name]) => name === 'countSetAside')) problems.push('the monitor threw');
  }
  for (const partition of (await store.offsets()).keys()) {
    for await (const page of store.stateRows(partition)) {
      for (const { cluster, value } of page.filter(({ table }) => table === 'cluster')) {
        const lagMs = site.scheduler.now - JSON.parse(value).clock;
        // A collector's heartbeats carry its cluster's clock as far ahead as its own is.
        const aheadMs = cluster === collector.cluster ? Math.max(0, collector.clockErrorMs) : 0;
        if (!(lagMs >= -aheadMs && lagMs <= MAX_CLOCK_LAG_MS))
          problems.push(`the clock of ${cluster} is ${lagMs} ms behind`);
      }
    }
  }
  if (encodeFindings(await replay(store)) !== encodeFindings(findings))
    problems.push('replay differs');
  const published = site.valuesOf(site.config.kafka.findingsTopic);
  const statuses = (all) => Object.fromEntries(all.map(({ id, status }) => [id, status]));
  if (!isDeepStrictEqual(statuses(published), statuses(findings)))
    problems.push('the findings topic and the store differ');
  for (const { change, finding } of site.deliveries) {
    const sent = JSON.parse(JSON.stringify(finding));
    if (!published.some((each) => isDeepStrictEqual(each, sent)))
      problems.push(`${finding.id} was ${change}, and the findings topic was not told`);
  }
  return problems;
}

async function run(input: number, seed?: number, faults?, busyTimes?: number[]) {
  const random = new Random(`faults ${seed}`);
  const site = new Site(seed ?? 0, SETTINGS, faults ? random.pick([1, 2]) : 1);
  try {
    const senders = feed(site, input);
    const planned = faults ? plan({ site, random, ...senders }, faults, busyTimes) : [];
    await site.scheduler.runFor(LAST_CHANGE_MS + HEALING_MS);
    return await site.readStore(async (store) => {
      const findings = byId(await store.findings());
      const problems = await checkHealth(site, senders.collector, store, findings);
      const records = await recordsIn(store);
      return { findings, records, planned, problems, busyTimes: busyTimesOf(site) };
    });
  } finally {
    await site.close();
  }
}

const undisturbedRuns = new Map();

export function undisturbed(seed: number) {
  const input = Math.floor(seed / SEEDS_PER_INPUT);
  if (!undisturbedRuns.has(input)) undisturbedRuns.set(input, run(input));
  return undisturbedRuns.get(input);
}

/** Which volumes are stuck now, without the times, which a fault of the input may have blurred. */
function stuck(findings) {
  // Labels are fixed at the raise. Since then, the claim may have been seen or the pod replaced.
  const keyOf = ({ labels, claim, nodes, pods, heldBy }) =>
    JSON.stringify({
      cluster: labels.cluster,
      rule: labels.rule,
      about: labels.volume ?? labels.source,
      claim: claim ?? labels.namespace,
      nodes: labels.node && nodes,
      culpritNode: labels.culprit_node && (heldBy?.node ?? nodes),
      pods: labels.pod && pods,
    });
  const open = findings.filter(({ status }) => status === 'open').map(keyOf);
  // A clock that is believed to be an hour ahead also ages the evidence, until more of it comes.
  const expired = new Set(findings.filter(({ resolution }) => resolution === 'expired').map(keyOf));
  return [...open, ...[...expired].filter((key) => !open.includes(key))].sort();
}

/** An even seed has faults of volstate's own side only; an odd one has the input's too. */
export async function simulate(seed: number) {
  const isOwn = seed % 2 === 0;
  const faults = isOwn ? OWN_FAULTS : { ...OWN_FAULTS, ...INPUT_FAULTS };
  const reference = await undisturbed(seed);
  const { findings, records, planned, problems } = await run(
    Math.floor(seed / SEEDS_PER_INPUT),
    seed,
    faults,
    reference.busyTimes,
  );
  if (isOwn && records.size !== reference.records.size) problems.push('records were lost');
  const view = isOwn ? (all) => all : stuck;
  return {
    planned,
    actual: { problems: [...reference.problems, ...problems], findings: view(findings) },
    expected: { problems: [], findings: view(reference.findings) },
  };
}
