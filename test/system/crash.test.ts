import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import type { Finding } from '../../schemas/finding.js';
import { openStoreReadOnly } from '../../services/store/open.js';
import { Random } from '../../services/verify/simulator/random.js';
import { receiver } from '../alerts/outbox.js';
import { recordingNames, type Served, volstate } from '../pipeline/program.js';
import { open } from '../store/commits.js';
import { startAlertmanager } from './alertmanager.js';
import { PARTITIONS, sharedBroker, startOwnBroker } from './broker.js';
import { createSite, get, logged, partitionsOf, type Site, untilServed } from './crash-site.js';
import { freeze } from './kafka-support.js';
import { type Postgres, startPostgres } from './postgres.js';

const TIMEOUT_MS = 600_000;
const KILLS = 20;
const RECORDINGS = recordingNames();

const broker = sharedBroker();
let postgres: Postgres;
let undisturbed: string[];

const verdicts = (findings: Finding[]) =>
  findings.map(({ id, cluster, rule, status }) => `${cluster} ${rule} ${id} ${status}`).sort();

/** Every `of`th recording, so that each share has some that go wrong. */
const share = (index: number, of: number) => RECORDINGS.filter((_, at) => at % of === index);

beforeAll(async () => {
  postgres = await startPostgres();
  const site = await createSite(broker);
  site.produce(RECORDINGS);
  const served = await site.start();
  await site.settle(served);
  undisturbed = verdicts(await served.findings());
  await served.stop();
  for (const status of ['open', 'resolved'])
    expect(undisturbed).toContainEqual(expect.stringMatching(` ${status}$`));
}, TIMEOUT_MS);
afterAll(() => postgres?.stop());

const started: { stop(): Promise<void> }[] = [];
afterEach(() => Promise.all(started.splice(0).map((each) => each.stop())));

/** The findings as a reader of these CloudEvents has them, having dropped repeats by their id. */
function afterEvents(events: { id: string; type: string; finding: Finding }[]) {
  const seen = new Set<string>();
  const newest = new Map<string, Finding>();
  for (const { id, type, finding } of events) {
    if (seen.has(id)) continue;
    seen.add(id);
    expect(type).toMatch(newest.has(finding.id) ? /\.(updated|resolved)$/ : /\.raised$/);
    newest.set(finding.id, finding);
  }
  return verdicts([...newest.values()]);
}

const published = ({ broker, findingsTopic }: Site) =>
  afterEvents(
    broker.consume(findingsTopic).map(({ value, headers }) => ({
      id: headers.ce_id,
      type: headers.ce_type,
      finding: JSON.parse(value),
    })),
  );

async function expectReplayToMatch({ store }: Site, served: Served) {
  const body = await served.body();
  expect((await served.stop()).code).toBe(0);
  expect((await volstate('replay', '--store', store, '--json')).stdout).toBe(body);
}

/** A failure also says how far the records of each cluster that differs had got. */
function expectSameVerdicts(site: Site, actual: string[]) {
  const differing = [...actual, ...undisturbed].filter(
    (verdict) => actual.includes(verdict) !== undisturbed.includes(verdict),
  );
  const clusters = new Set(differing.map((verdict) => verdict.split(' ')[0]));
  expect([...actual, ...[...clusters].map(site.trace)]).toEqual(undisturbed);
}

async function expectUndisturbed(site: Site, served: Served) {
  await site.settle(served);
  expectSameVerdicts(site, verdicts(await served.findings()));
  expect(published(site)).toEqual(undisturbed);
  expect(logged(served, 'gap')).toEqual([]);
  await expectReplayToMatch(site, served);
}

const joined = (served: Served) =>
  untilServed(
    served,
    'both groups',
    () => new Set(logged(served, 'joined the group').map(({ groupId }) => groupId)).size === 2,
  );

const split = (first: Served, second: Served) =>
  untilServed(second, 'a split', () =>
    [first, second].every((served) => partitionsOf(served).length === PARTITIONS / 2),
  );

const readiness = (served: Served, status: number) =>
  untilServed(
    served,
    `/readyz to give ${status}`,
    async () => (await get(served, '/readyz')).status === status,
  );

test(
  `${KILLS} kills at random points change no finding`,
  async () => {
    const site = await createSite(broker, { isKilledOften: true });
    const random = new Random('kills');
    for (let kill = 0; kill < KILLS; kill++) {
      const served = await site.start();
      if (random.chance(0.8)) await joined(served);
      site.produce(share(kill, KILLS));
      // Ingest and the first commits come early; findings follow once the lateness has passed.
      await sleep(2500 * random.between(0, 1) ** 2);
      served.assertRunning();
      await served.stop('SIGKILL');
    }
    await expectUndisturbed(site, await site.start());
  },
  TIMEOUT_MS,
);

test(
  'nor does a crash of the only broker',
  async () => {
    const own = await startOwnBroker();
    started.push(own);
    const site = await createSite(own);
    const served = await site.start();
    await joined(served);
    site.produce(share(0, 2));
    await sleep(300);
    await own.nodes[0].kill();
    await readiness(served, 503);
    await own.nodes[0].start();
    site.produce(share(1, 2));
    await expectUndisturbed(site, served);
  },
  TIMEOUT_MS,
);

test(
  'nor, among three brokers, a killed leader and then a rolling restart',
  async () => {
    const own = await startOwnBroker({ nodeCount: 3, properties: { 'min.insync.replicas': 2 } });
    started.push(own);
    const site = await createSite(own);
    const served = await site.start();
    await joined(served);
    const topics = [site.input, site.factsTopic, site.findingsTopic, '__consumer_offsets'];
    const inSync = () =>
      untilServed(served, 'every replica to be in sync', () =>
        topics.flatMap(own.partitionsOf).every(({ isrs }) => isrs.length === 3),
      );

    site.produce(share(0, 5));
    const leader = own.nodes[own.partitionsOf(site.factsTopic)[0].leader - 1];
    await leader.kill();
    site.produce(share(1, 5));
    // It must get on without the dead broker, and not merely wait for its return.
    await site.settle(served);
    await leader.start();

    for (const [index, node] of own.nodes.entries()) {
      await inSync();
      site.produce(share(2 + index, 5));
      await node.shutDown();
      await node.start();
    }
    await readiness(served, 200);
    await expectUndisturbed(site, served);
  },
  TIMEOUT_MS,
);

test(
  'two instances share the clusters, and one takes over when the other is killed',
  async () => {
    const site = await createSite(broker, { store: await postgres.newDatabase() });
    const first = await site.start();
    site.produce(share(0, 3));
    await site.settle(first);

    const second = await site.start();
    await split(first, second);
    site.produce(share(1, 3));
    await site.settle(first, second);
    expect(await second.body()).toBe(await first.body());
    const metrics = await (await get(first, '/metrics')).text();
    const followed = [
      ...metrics.matchAll(/^volstate_lag_records\{stage="monitor".*partition="(\d+)"/gm),
    ];
    expect(followed.map(([, partition]) => Number(partition)).sort()).toEqual(
      partitionsOf(first).sort(),
    );

    site.produce(share(2, 3));
    await sleep(300);
    await first.stop('SIGKILL');
    await expectUndisturbed(site, second);
  },
  TIMEOUT_MS,
);

test(
  'an instance that is frozen, and wakes after the other took over, changes no finding or alert',
  async () => {
    const [alertmanager, webhook] = [await startAlertmanager(), await receiver()];
    started.push(alertmanager);
    const outputs = {
      alertmanager: { urls: [alertmanager.url], resendInterval: '1s' },
      webhook: { url: webhook.url },
    };
    const site = await createSite(broker, { store: await postgres.newDatabase(), outputs });
    const [first, second] = [await site.start(), await site.start()];
    await split(first, second);

    // It freezes with findings open, and with records in hand that the other will take in.
    site.produce(share(0, 3));
    await site.settle(first, second);
    site.produce(share(1, 3));
    await sleep(300);
    freeze(first, true);
    await untilServed(second, 'the takeover', () => partitionsOf(second).length === PARTITIONS);
    site.produce(share(2, 3));
    await site.settle(second);
    expect(verdicts(await second.findings())).toEqual(undisturbed);

    freeze(first, false);
    await untilServed(first, 'a new split', () => partitionsOf(second).length < PARTITIONS);
    await split(first, second);
    await readiness(first, 200);
    await site.settle(first, second);
    expect(await first.body()).toBe(await second.body());

    const confirmed = (await second.findings()).filter(
      ({ certainty }) => certainty === 'confirmed',
    );
    const stillOpen = confirmed.filter(({ status }) => status === 'open').map(({ id }) => id);
    await untilServed(first, 'the open findings to fire, and no others', async () => {
      const firing = (await alertmanager.alerts()).map(({ labels }) => labels.finding_id);
      return `${firing.sort()}` === `${stillOpen.sort()}`;
    });
    const events = webhook.accepted().map(({ id, type, data }) => ({ id, type, finding: data }));
    expect(afterEvents(events)).toEqual(undisturbed);
    expect((await second.stop()).code).toBe(0);
    await expectUndisturbed(site, first);
  },
  TIMEOUT_MS,
);

test(
  'serve waits out a crash of the database, and loses nothing',
  async () => {
    const site = await createSite(broker, { store: await postgres.newDatabase() });
    const served = await site.start();
    await joined(served);
    site.produce(share(0, 2));
    await sleep(500);
    await postgres.crash();
    try {
      site.produce(share(1, 2));
      await readiness(served, 503);
      await untilServed(served, 'retries that outlast the session timeout', () => {
        const times = logged(served, 'could not store facts').map(({ time }) => Date.parse(time));
        return times.length >= 5 && times.at(-1) - times[0] > site.sessionTimeoutMs;
      });
      expect((await get(served, '/healthz')).status).toBe(200);
    } finally {
      await postgres.start();
    }
    await readiness(served, 200);
    await expectUndisturbed(site, served);
    expect(served.output.stderr).not.toContain('hunter2');
  },
  TIMEOUT_MS,
);

test(
  'serve prunes down to the open findings, and reports facts that expire while it is away',
  async () => {
    const site = await createSite(broker, { retention: '2s' });
    site.produce(RECORDINGS);
    const first = await site.start();
    await site.settle(first);
    await untilServed(
      first,
      'pruning',
      async () => (await first.findings('?status=resolved')).length === 0,
    );
    const stillOpen = undisturbed.filter((verdict) => verdict.endsWith(' open'));
    expect(verdicts(await first.findings())).toEqual(stillOpen);
    expect(published(site)).toEqual(undisturbed);
    await expectReplayToMatch(site, first);

    const from = (await (await open(site.store, openStoreReadOnly)).offsets()).get(0);
    const marks = broker.consume(site.factsTopic).filter(({ value }) => value.includes('CaughtUp'));
    broker.produce(site.factsTopic, Array(12).fill(marks.at(-1).value), 0);
    await broker.deleteRecordsBefore(site.factsTopic, 0, from + 10);
    const second = await site.start();
    await site.settle(second);
    const gaps = logged(second, 'passed a gap');
    expect(gaps).toMatchObject([
      { level: 'error', source: `${site.factsTopic}/0`, from, to: from + 10 },
    ]);
    expect(await (await get(second, '/metrics')).text()).toContain(
      `volstate_gap_records_total{topic="${site.factsTopic}"} 10\n`,
    );
    expect(verdicts(await second.findings())).toEqual(stillOpen);
  },
  TIMEOUT_MS,
);
