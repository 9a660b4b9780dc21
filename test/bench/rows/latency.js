// From a timeout's end to its finding on the topic, in wall time.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Partitioners } from 'kafkajs';
import { PROFILES } from '../../../dist/machines/model/cluster.js';
import { configurationOf, manifestOf, uidOf } from '../../../dist/machines/model/manifests.js';
import { withBroker } from '../broker.js';
import { heartbeat } from '../inputs/copies.js';
import { medians, percentile, seconds } from '../measure.js';
import { withSite } from '../site.js';

const TIMEOUT_MS = 3000;
const TICK_MS = 50;
/** Not a whole second, so that heartbeats fall at every distance from a deadline. */
const HEARTBEAT_MS = 1100;
const CONFIG = {
  timeouts: { 'provision-stalled': `${TIMEOUT_MS / 1000}s` },
  time: { settle: '1s' },
};
const [profile] = PROFILES;

const added = (object) =>
  JSON.stringify({ observedAt: new Date().toISOString(), type: 'ADDED', object });

function pendingClaim(serial, created) {
  const object = { kind: 'PersistentVolumeClaim', phase: 'pending', resize: 'none' };
  const stored = { object, uid: uidOf(serial, 1), version: 1, stamps: { created } };
  return manifestOf(stored, { profile, serial });
}

/** Creates claims that never bind, and gives how long after its deadline each was reported. */
async function delaysMs({ kafka, newTopic }, { serve, findingsTopic }, claims) {
  const served = serve(await newTopic());
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId: findingsTopic, maxWaitTimeInMs: 20 });
  const send = (value) =>
    producer.send({ topic: served.topic, messages: [{ partition: 0, value }] });
  const deadlines = new Map();
  const delays = new Map();
  try {
    await Promise.all([producer.connect(), consumer.connect()]);
    await consumer.subscribe({ topics: [findingsTopic], fromBeginning: true });
    await consumer.run({
      eachMessage: async ({ message }) => {
        const { claim } = JSON.parse(message.value);
        if (!delays.has(claim)) delays.set(claim, Date.now() - deadlines.get(claim));
      },
    });
    await served.ready();
    for (const object of configurationOf(profile, Date.now())) await send(added(object));
    const startAt = Date.now();
    for (let tick = 0; delays.size < claims; tick++) {
      assert(tick < claims + 60_000 / TICK_MS, `only ${delays.size} of ${claims} findings came`);
      await sleep(Math.max(0, startAt + tick * TICK_MS - Date.now()));
      if ((tick * TICK_MS) % HEARTBEAT_MS === 0) await send(heartbeat(Date.now()));
      if (tick >= claims) continue;
      const claim = pendingClaim(tick, Date.now());
      const { namespace, name, creationTimestamp } = claim.metadata;
      deadlines.set(`${namespace}/${name}`, Date.parse(creationTimestamp) + TIMEOUT_MS);
      await send(added(claim));
    }
  } finally {
    await Promise.all([producer.disconnect(), consumer.disconnect()]);
  }
  const all = [...delays.values()];
  assert(
    all.every((ms) => ms >= 0),
    'a finding came early, or was about no claim',
  );
  return all;
}

export async function* latency(options) {
  const claims = options.scaled(220);
  const { p50Ms, p99Ms } = await medians(options.runs, async () => {
    const delays = await withBroker((broker) =>
      withSite(options, broker, CONFIG, (site) => delaysMs(broker, site, claims)),
    );
    return { p50Ms: percentile(delays, 0.5), p99Ms: percentile(delays, 0.99) };
  });
  yield {
    work: `timeout to finding on the topic, p99 of ${claims}`,
    figure: (p99Ms - HEARTBEAT_MS) / 1000,
    unit: 's beyond the heartbeat',
    atMost: 2,
    detail: `p50 ${seconds(p50Ms)}, p99 ${seconds(p99Ms)}; heartbeat ${seconds(HEARTBEAT_MS)}`,
  };
}
