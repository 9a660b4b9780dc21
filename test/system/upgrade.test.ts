// This version takes over the store and the topics of the release, as a user would see it.
import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { scratch, serve, until, volstate } from '../pipeline/program.js';
import { timestamp } from '../scenarios/feed.js';
import { sharedBroker } from './broker.js';
import { type Postgres, startPostgres } from './postgres.js';
import { buildRelease, serveRelease } from './release.js';
import { type Part, story } from './upgrade-story.js';

/** By claim: the rule, and the story's seconds of `since`, `raisedAt` and `resolvedAt`. */
const STALLS = {
  recovered: ['attach-stalled', 10, 130, 150],
  logs: ['mount-stalled', 10, 130, 480],
  forced: ['detach-while-in-use', 200, 210, 500],
  queue: ['attached-elsewhere', 100, 220, 485],
  'in-tree': ['detach-stalled', 120, 240, 612],
  // The upgrade comes at second 300.
  'just-forced': ['detach-while-in-use', 295, 305, 500],
  'in-tree-later': ['detach-stalled', 220, 340, 612],
  silent: ['attach-stalled', 240, 360, 520],
  shared: ['mount-stalled', 250, 370, 470],
  pending: ['provision-stalled', 90, 390, 620],
  unstepped: ['attach-stalled', 300, 420, 530],
} as const;

/** The claims whose deadlines the release shows. */
const WAITING = ['just-forced', 'in-tree-later', 'silent', 'shared', 'pending'];

const broker = sharedBroker();
let postgres: Postgres;
let release: string;
beforeAll(async () => {
  release = buildRelease();
  postgres = await startPostgres();
}, 900_000);
afterAll(() => postgres?.stop());

type Server = Awaited<ReturnType<typeof serveRelease>>;

async function get(server: Server, path: string) {
  const response = await fetch(new URL(path, server.url));
  if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
  return response.json();
}

const waitFor = (server: Server, what: string, probe: () => unknown) =>
  until(
    () => `${what}:\n${server.output.stderr}`,
    () => {
      server.assertRunning();
      return probe();
    },
  );

const waitForClock = (server: Server, { clock }: Part) =>
  waitFor(server, `the clock to reach ${clock}`, async () => {
    const { clusters } = await get(server, '/api/status');
    return clusters[0]?.clock === clock;
  });

async function stop(server: Server) {
  expect((await server.stop()).code).toBe(0);
}

const byClaim = (a, b) => a.claim.localeCompare(b.claim);

/** What no upgrade may change. The wording of a finding may improve. */
const identitiesOf = (findings) =>
  findings
    .map(({ id, labels, rule, claim, status, resolution, since, raisedAt, resolvedAt }) => {
      return { id, labels, rule, claim, status, resolution, since, raisedAt, resolvedAt };
    })
    .sort(byClaim);

const findingsOf = async (server: Server) =>
  identitiesOf((await get(server, '/api/findings')).findings);

const openOf = (findings) => findings.filter(({ status }) => status === 'open');

/** The findings that the story has had by the end of a part. */
const expectedAfter = ({ clock }: Part) =>
  Object.entries(STALLS)
    .map(([claim, [rule, ...seconds]]) => {
      const [since, raisedAt, resolvedAt] = seconds.map(timestamp);
      const end =
        resolvedAt < clock
          ? { status: 'resolved', resolution: 'recovered', resolvedAt }
          : { status: 'open', resolution: null, resolvedAt: null };
      return { claim: `shop/${claim}`, rule, since, raisedAt, ...end };
    })
    .filter(({ raisedAt }) => raisedAt < clock)
    .sort(byClaim);

/** Each volume's frames, by its claim. */
async function historiesOf(server: Server) {
  const histories = {};
  for (const { id, claim } of (await get(server, '/api/volumes?limit=100')).volumes) {
    histories[claim] = (await get(server, `/api/volume?cluster=default&id=${id}`)).frames;
  }
  return histories;
}

const waitForPruning = (server: Server) =>
  waitFor(server, 'the history to be pruned', async () =>
    Object.values(await historiesOf(server)).every(
      ([{ facts, omittedFacts }, ...later]) => facts.length + omittedFacts + later.length === 0,
    ),
  );

/** Each history begins with the release's frames, to which a new region may add its state. */
async function expectHistoriesKept(server: Server, released) {
  const histories = await historiesOf(server);
  for (const [claim, frames] of Object.entries(released)) {
    const kept = frames.map(({ facts, instances, ...frame }) => ({
      ...frame,
      facts: facts.map(({ offset, fact }) => ({ offset, fact })),
      instances: instances.map((instance) => ({
        ...instance,
        states: expect.arrayContaining(instance.states),
      })),
    }));
    expect({ [claim]: histories[claim]?.slice(0, frames.length) }).toMatchObject({ [claim]: kept });
  }
}

/** Topics, a consumer group and a config, which both versions use. */
async function createSite() {
  const { group, inputs, facts, findings, deadLetters } = await broker.names();
  await broker.createTopics([facts, findings, deadLetters], { numPartitions: 1 });

  function flags(store: string, retention: string) {
    const config = scratch('volstate.yaml');
    const kafka = {
      brokers: broker.address.split(','),
      topics: [inputs[0]],
      factsTopic: facts,
      findingsTopic: findings,
      deadLetterTopic: deadLetters,
      group,
    };
    // The heartbeats come in bursts, and the pauses between them must not count as a silence.
    const time = { silence: '1h' };
    writeFileSync(config, JSON.stringify({ kafka, time, store: { url: store, retention } }));
    return ['--config', config];
  }

  const published = (change: string) =>
    identitiesOf(
      broker
        .consume(findings)
        .filter(({ headers }) => headers.ce_type === `volstate.finding.${change}`)
        .map(({ value }) => JSON.parse(value)),
    );

  return {
    startRelease: (store: string, retention: string) =>
      serveRelease(release, ...flags(store, retention)),
    async start(store: string, retention: string) {
      const server = await serve(...flags(store, retention));
      await waitFor(
        server,
        'readiness',
        async () => (await fetch(new URL('/readyz', server.url))).ok,
      );
      return server;
    },
    published,
    /** Sends a part of the story, and waits until its findings are stored and published. */
    async play(server: Server, part: Part) {
      const lines = part.records.map((record) => JSON.stringify(record));
      broker.produce(inputs[0], lines, 0);
      await waitForClock(server, part);
      const stored = await findingsOf(server);
      await waitFor(server, 'the findings topic', () =>
        stored.every(({ id, status }) =>
          published(status === 'open' ? 'raised' : 'resolved').some((each) => each.id === id),
        ),
      );
    },
  };
}
type Site = Awaited<ReturnType<typeof createSite>>;

/** Lets the release read the story up to the upgrade, and returns what it showed last. */
async function runRelease(site: Site, store: string, { prunes = false } = {}) {
  const server = await site.startRelease(store, prunes ? '1s' : '7d');
  await site.play(server, story.beforeUpgrade);
  if (prunes) {
    await waitForPruning(server);
    await waitFor(server, 'the resolved finding to be pruned', async () =>
      (await findingsOf(server)).every(({ status }) => status === 'open'),
    );
  }
  const shown = { findings: await findingsOf(server), histories: await historiesOf(server) };
  await stop(server);
  const expected = expectedAfter(story.beforeUpgrade);
  expect(shown.findings).toMatchObject(prunes ? openOf(expected) : expected);
  return shown;
}

/** Plays on until every wait has stalled, and returns the open findings. */
async function expectStalls(site: Site, server: Server, released) {
  await site.play(server, story.stalls);
  const findings = await findingsOf(server);
  expect(findings).toEqual(expect.arrayContaining(released.findings));
  expect(openOf(findings)).toMatchObject(openOf(expectedAfter(story.stalls)));

  for (const claim of WAITING.map((name) => `shop/${name}`)) {
    const { since, raisedAt } = findings.find((finding) => finding.claim === claim);
    const timeouts = released.histories[claim].at(-1).instances.flatMap((each) => each.timeouts);
    expect(timeouts).toContainEqual(expect.objectContaining({ since, deadline: raisedAt }));
  }
  return openOf(findings);
}

/** Plays the story to its end. Both versions together have raised and resolved each finding once. */
async function expectRecovery(site: Site, server: Server, open) {
  await site.play(server, story.recovery);
  const expected = expectedAfter(story.recovery);
  await waitFor(
    server,
    'the resolutions',
    () => site.published('resolved').length >= expected.length,
  );
  const resolved = site.published('resolved');
  const idsOf = (findings) => findings.map(({ id }) => id);
  expect(resolved).toMatchObject(expected);
  expect(idsOf(resolved)).toEqual(expect.arrayContaining(idsOf(open)));
  expect(idsOf(site.published('raised'))).toEqual(idsOf(resolved));
}

async function replay(store: string) {
  const { stdout, stderr } = await volstate('replay', '--store', store, '--json');
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

describe.each([
  ['SQLite', async () => scratch('volstate.db')],
  ['PostgreSQL', () => postgres.newDatabase()],
])("on the release's %s store", (_, newStore) => {
  test('findings, timers and history carry on', async () => {
    const [site, store] = [await createSite(), await newStore()];
    const released = await runRelease(site, store);
    for (const claim of ['shop/shared', 'shop/logs', 'shop/queue', 'shop/forced', 'shop/in-tree']) {
      const frames = released.histories[claim];
      expect(frames.flatMap(({ facts }) => facts)).not.toEqual([]);
      expect(
        frames.flatMap(({ instances }) => instances.flatMap(({ taken }) => taken)),
      ).not.toEqual([]);
    }

    const server = await site.start(store, '7d');
    expect(await findingsOf(server)).toEqual(released.findings);
    await expectHistoriesKept(server, released.histories);

    await expectRecovery(site, server, await expectStalls(site, server, released));
    await expectHistoriesKept(server, released.histories);
    expect(identitiesOf((await replay(store)).findings)).toEqual(await findingsOf(server));
  });

  test('they carry on when both versions prune, and replay agrees', async () => {
    const [site, store] = [await createSite(), await newStore()];
    const released = await runRelease(site, store, { prunes: true });

    // With a long retention, replay starts from the release's checkpoint.
    const server = await site.start(store, '7d');
    expect(await findingsOf(server)).toEqual(released.findings);
    await expectHistoriesKept(server, released.histories);
    const open = await expectStalls(site, server, released);
    expect(await replay(store)).toEqual(await get(server, '/api/findings'));
    await stop(server);

    const pruning = await site.start(store, '1s');
    await waitForPruning(pruning);
    expect(await findingsOf(pruning)).toEqual(open);
    expect(await replay(store)).toEqual(await get(pruning, '/api/findings'));
    await expectRecovery(site, pruning, open);
  });
});

test("an empty store on the release's facts topic gives the same findings", async () => {
  const site = await createSite();
  const released = await runRelease(site, scratch('released.db'));

  const server = await site.start(scratch('empty.db'), '7d');
  await waitForClock(server, story.beforeUpgrade);
  expect(await findingsOf(server)).toEqual(released.findings);
  await expectStalls(site, server, released);
});
