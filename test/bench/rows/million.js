// One `serve` that holds a million volumes, of 100 clusters.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { withBroker } from '../broker.js';
import { assertFindingsOfEach, linesFrom } from '../clusters.js';
import { mountedVolumes } from '../inputs/mounted.js';
import { grouped, megabytes, seconds } from '../measure.js';
import { withSite } from '../site.js';

const CLUSTERS = Array.from({ length: 100 }, (_, index) => `cluster-${index}`);
const PROBE_INTERVAL_MS = 100;
/** Node's own limit is 4 GB at most, whatever the machine has. */
const HEAP_LIMIT = '--max-old-space-size=5120';
/** The input's heartbeats end, which must not turn into a silence during the run. */
const CONFIG = { time: { silence: '12h' } };

/** Asks for `/healthz` for as long as `work` runs, and gives the longest wait. No request may fail. */
async function longestWaitDuring(served, work) {
  let isWorking = true;
  const probe = async () => {
    let longestMs = 0;
    for (; isWorking; await sleep(PROBE_INTERVAL_MS)) {
      const askedAt = performance.now();
      await served.get('healthz');
      longestMs = Math.max(longestMs, performance.now() - askedAt);
    }
    return longestMs;
  };
  const working = work().finally(() => {
    isWorking = false;
  });
  const [longestMs] = await Promise.all([probe(), working]);
  return longestMs;
}

/** The collectors list one after another, and at most two lists wait at a time. */
async function feed(broker, served, input) {
  for (const [index, cluster] of CLUSTERS.entries()) {
    await broker.produce(served.topic, linesFrom(cluster, input));
    if (index > 0) await served.committed(index * input.records - 1);
  }
  return served.committed(CLUSTERS.length * input.records - 1);
}

function hold(options, mountedInEach) {
  const input = mountedVolumes(mountedInEach);
  const nodeArgs = [...options.nodeArgs, HEAP_LIMIT];
  return withBroker((broker) =>
    withSite({ ...options, nodeArgs }, broker, CONFIG, async ({ serve }) => {
      const served = serve(await broker.newTopic());
      const startAt = await served.ready();
      let loadMs;
      const waitMs = await longestWaitDuring(served, async () => {
        loadMs = (await feed(broker, served, input)) - startAt;
        const findings = await served.findingsAfter(CLUSTERS.length * input.records);
        assertFindingsOfEach(CLUSTERS, findings, input);
        const { total } = JSON.parse(await served.get('api/volumes?stage=mounted'));
        assert.equal(total, CLUSTERS.length * mountedInEach);
      });
      return { loadMs, waitMs, ...(await served.memory()) };
    }),
  );
}

/** It runs once, since a run takes many minutes. */
export async function* million(options) {
  const mountedInEach = Math.max(50, options.scaled(10_000));
  const { peakBytes, heapBytes, loadMs, waitMs, blockedMs } = await hold(options, mountedInEach);
  const what = `${grouped(CLUSTERS.length * mountedInEach)} volumes of ${CLUSTERS.length} clusters`;
  yield {
    work: `${what}, peak memory`,
    figure: peakBytes / 1e9,
    unit: 'GB resident',
    atMost: 6,
    detail: `${megabytes(heapBytes)} of heap at the end; taken in within ${seconds(loadMs)}`,
  };
  yield {
    work: `${what}, /healthz`,
    figure: waitMs / 1000,
    unit: 's for the slowest answer',
    detail: `the event loop was blocked for ${seconds(blockedMs)} at most`,
  };
}
