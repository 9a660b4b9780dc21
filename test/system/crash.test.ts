import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Finding } from '../../schemas/finding.js';
import { Random } from '../../services/simulator/random.js';
import { openStoreReadOnly } from '../../services/store/open.js';
import { recordingNames, type Served, volstate } from '../pipeline/program.js';
import { open } from '../store/commits.js';
import { type Broker, GIVEN_BROKERS, PARTITIONS, startBroker } from './broker.js';
import { type CrashableBroker, startCrashableBroker } from './crash-broker.js';
import { createSite, get, logged, partitionsOf, type Site, untilServed } from './crash-site.js';
import { type Postgres, startPostgres } from './postgres.js';

const TIMEOUT_MS = 600_000;
const KILLS = 20;
const RECORDINGS = recordingNames();

let broker: Broker;
/** For the tests that take the broker down, or rely on the mock's retention. */
let mock: CrashableBroker;
let postgres: Postgres;
let undisturbed: string[];

const verdicts = (findings: Finding[]) =>
  findings.map(({ id, cluster, rule, status }) => `${cluster} ${rule} ${id} ${status}`).sort();

/** Every `of`th recording, so that each share has some that go wrong. */
const share = (index: number, of: number) => RECORDINGS.filter((_, at) => at % of === index);

beforeAll(async () => {
  mock = await startCrashableBroker();
  broker = GIVEN_BROKERS ? await startBroker() : mock;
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
afterAll(() => Promise.all([mock?.stop(), postgres?.stop()]));

/** The findings as a reader of the topic has them, having dropped repeats by `ce_id`. */
function published({ broker, findingsTopic }: Site) {
  const seen = new Set<string>();
  const newest = new Map<string, Finding>();
  for (const { key, value, headers } of broker.consume(findingsTopic)) {
    if (seen.has(headers.ce_id)) continue;
    seen.add(headers.ce_id);
    expect(headers.ce_type).toMatch(newest.has(key) ? /\.(updated|resolved)$/ : /\.raised$/);
    newest.set(key, JSON.parse(value));
  }
  return verdicts([...newest.values()]);
}

async function expectReplayToMatch({ store }: Site, served: Served) {
  const body = await served.body();
  expect((await served.stop()).code).toBe(0);
  expect((await volstate('replay', '--store', store, '--json')).stdout).toBe(body);
}

async function expectUndisturbed(site: Site, served: Served) {
  await site.settle(served);
  expect(verdicts(await served.findings())).toEqual(undisturbed);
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

const readiness = (served: Served, status: number) =>
  untilServed(
    served,
    `/readyz to give ${status}`,
    async () => (await get(served, '/readyz')).status === status,
  );

test(
  `${KILLS} kills at random points change no finding`,
  async () => {
    const site = await createSite(broker);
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
  'nor does a restart of the broker',
  async () => {
    const site = await createSite(mock);
    const served = await site.start();
    await joined(served);
    site.produce(share(0, 2));
    await sleep(300);
    await mock.down();
    await untilServed(
      served,
      'the outage to show',
      () => logged(served, 'will retry').length > 0,
    ).finally(mock.up);
    site.produce(share(1, 2));
    await expectUndisturbed(site, served);
  },
  TIMEOUT_MS,
);

test(
  'two instances share the clusters, and one takes over when the other is killed',
  async () => {
    const site = await createSite(broker, await postgres.newDatabase());
    const first = await site.start();
    site.produce(share(0, 3));
    await site.settle(first);

    const second = await site.start();
    await untilServed(second, 'a split', () =>
      [first, second].every((served) => partitionsOf(served).length === PARTITIONS / 2),
    );
    site.produce(share(1, 3));
    await site.settle(second);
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
  'serve waits out a crash of the database, and loses nothing',
  async () => {
    const site = await createSite(broker, await postgres.newDatabase());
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
    const site = await createSite(mock, undefined, '2s');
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

    // The mock keeps 5 MiB of each partition.
    const mark = mock.consume(site.factsTopic).findLast(({ value }) => value.includes('CaughtUp'));
    mock.produce(site.factsTopic, Array(12).fill(`${mark?.value}${' '.repeat(600_000)}`), 0);
    const from = (await (await open(site.store, openStoreReadOnly)).offsets()).get(0);
    const second = await site.start();
    await site.settle(second);
    const gaps = logged(second, 'passed a gap');
    expect(gaps).toMatchObject([{ level: 'error', source: `${site.factsTopic}/0`, from }]);
    expect(await (await get(second, '/metrics')).text()).toContain(
      `volstate_gap_records_total{topic="${site.factsTopic}"} ${gaps[0].to - gaps[0].from}\n`,
    );
    expect(verdicts(await second.findings())).toEqual(stillOpen);
  },
  TIMEOUT_MS,
);
