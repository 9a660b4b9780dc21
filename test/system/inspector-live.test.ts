// The inspector while its server gets new facts, goes away and comes back.
import { afterAll, beforeAll, expect } from '@jest/globals';
import { recordingPath, type Served, serve } from '../pipeline/program.js';
import { PARTITIONS, sharedBroker } from './broker.js';
import {
  accessibilityFaults,
  browserTest,
  eventually,
  findingRows,
  headline,
  litStates,
  volumeRows,
} from './browser.js';
import { partitionsOf, untilServed } from './crash-site.js';
import { deploy } from './deployment.js';
import { claim, storageClass } from './kafka-support.js';
import { type Postgres, startPostgres } from './postgres.js';

const SERVER_GONE = /net::ERR_(CONNECTION_|INCOMPLETE_CHUNKED|EMPTY_RESPONSE)/;

const HURRIED = {
  timeouts: { 'provision-stalled': '1s' },
  time: { lateness: '1s', settle: '1s' },
};

const broker = sharedBroker();
let postgres: Postgres;
beforeAll(async () => {
  postgres = await startPostgres();
}, 600_000);
afterAll(() => postgres?.stop());

const pageOf = ({ url }: Served) => new URL('/', url).href;

const connection = (page, word: string) =>
  page.getByRole('banner').getByRole('status').getByText(word, { exact: true }).waitFor();

browserTest('a finding from Kafka comes and goes without a reload', async (visit) => {
  visit.excuseFailedRequests(SERVER_GONE);
  const deployment = await deploy(broker, HURRIED);
  const produce = (...records: string[]) => broker.produce(deployment.inputs[0], records, 0);
  const served = await deployment.start();
  const page = await visit.open(pageOf(served));
  let loads = 0;
  page.on('load', () => loads++);
  await headline(page, 'No data yet');

  const createdAt = Date.now();
  produce(storageClass(createdAt), claim('data', 'Pending', createdAt));
  await headline(page, '1 open finding');
  await connection(page, 'Live');
  await volumeRows(page).getByText('stuck').waitFor();
  await findingRows(page).click();
  expect(await litStates(page)).toContain('volume.lifecycle.provisioning.stalled');

  produce(claim('data', 'Bound', Date.now(), createdAt));
  await page.locator('[data-state="volume.lifecycle.bound"][aria-current="true"]').waitFor();
  await page
    .getByRole('region', { name: 'Finding', exact: true })
    .getByText(/^Recovered at/)
    .waitFor();
  await page.keyboard.press('o');
  await headline(page, 'No open findings in what could be checked');
  await page.getByRole('link', { name: 'Resolved', exact: true }).click();
  await findingRows(page).getByText('Recovered').waitFor();
  expect(loads).toBe(0);

  const reporting = page
    .getByRole('region', { name: 'Sources' })
    .getByText('reporting', { exact: true });
  expect(await reporting.count()).toBeGreaterThan(0);
  await served.stop('SIGKILL');
  await connection(page, 'Disconnected');
  expect(await reporting.count()).toBe(0);
});

browserTest('without its server the page gives no all-clear, and it reconnects', async (visit) => {
  visit.excuseFailedRequests(SERVER_GONE);
  const first = await serve(recordingPath('healthy-move'));
  const { origin, port } = new URL(first.url);
  const page = await visit.open(origin);
  await headline(page, 'No open findings');
  await volumeRows(page).waitFor();

  await first.stop('SIGKILL');
  await connection(page, 'Disconnected');
  await headline(page, 'No open findings when last connected');
  expect(await page.getByRole('alert').innerText()).toMatch(/as of .* UTC/);
  expect(await volumeRows(page).count()).toBe(1);
  expect(await accessibilityFaults(page)).toEqual([]);

  await serve(recordingPath('stage-fails'), '--port', port);
  await headline(page, '1 open finding');
  await connection(page, 'Connected');
  await page.getByRole('alert').waitFor({ state: 'detached' });
});

browserTest('on PostgreSQL every instance shows a finding, and an outage shows', async (visit) => {
  visit.excuseFailedRequests(/status of 503/);
  const deployment = await deploy(broker, HURRIED, { store: await postgres.newDatabase() });
  const produce = (...records: string[]) => broker.produce(deployment.inputs[0], records, 0);
  // Only one of them monitors the cluster, so the other knows it from the store alone.
  const instances = await Promise.all([deployment.start(), deployment.start()]);
  await untilServed(instances[0], 'a split', () =>
    instances.every((each) => partitionsOf(each).length === PARTITIONS / 2),
  );
  const pages = await Promise.all(instances.map((each) => visit.open(pageOf(each))));

  const createdAt = Date.now();
  produce(storageClass(createdAt), claim('data', 'Pending', createdAt));
  for (const page of pages) {
    await headline(page, '1 open finding');
    await findingRows(page).click();
    expect(await litStates(page)).toContain('volume.lifecycle.provisioning.stalled');
  }

  await postgres.crash();
  try {
    produce(claim('data', 'Bound', Date.now(), createdAt));
    for (const page of pages) {
      await connection(page, 'Disconnected');
      await page.getByRole('alert').getByText('the store cannot be read now').first().waitFor();
    }
  } finally {
    await postgres.start();
  }
  for (const page of pages) {
    await connection(page, 'Live');
    await page.getByText(/^Recovered at/).waitFor();
    await eventually(async () => expect(await litStates(page)).toContain('volume.lifecycle.bound'));
  }
});

/** What the time control says of the step that is shown. */
async function shownStep(page) {
  const text = await page
    .getByRole('slider', { name: 'Step shown' })
    .getAttribute('aria-valuetext');
  const [, tense, time, steps] = /^(Past|Present).*?, (.*), step \d+ of (\d+)$/.exec(text);
  return { moment: { tense, time, states: await litStates(page) }, steps: Number(steps) };
}

browserTest('the moment being looked at stays put while facts arrive', async (visit) => {
  const deployment = await deploy(broker, HURRIED);
  const produce = (...records: string[]) => broker.produce(deployment.inputs[0], records, 0);
  const createdAt = Date.now() - 60_000;
  produce(storageClass(createdAt), claim('data', 'Pending', createdAt));
  const page = await visit.open(pageOf(await deployment.start()));
  await findingRows(page).click();
  await page.getByRole('button', { name: 'Previous step' }).click();
  const before = await shownStep(page);
  expect(before.moment.tense).toBe('Past');

  produce(claim('data', 'Bound', Date.now(), createdAt));
  await eventually(async () => expect((await shownStep(page)).steps).toBeGreaterThan(before.steps));
  expect((await shownStep(page)).moment).toEqual(before.moment);

  await page.getByRole('button', { name: 'Present', exact: true }).click();
  expect((await shownStep(page)).moment).toMatchObject({
    tense: 'Present',
    states: expect.arrayContaining(['volume.lifecycle.bound']),
  });
});
