// The inspector while its server gets new facts, goes away and comes back.
import { afterAll, beforeAll, expect } from '@jest/globals';
import { recordingPath, serve } from '../pipeline/program.js';
import { type Broker, startBroker } from './broker.js';
import {
  accessibilityFaults,
  browserTest,
  findingRows,
  headline,
  litStates,
  volumeRows,
} from './browser.js';
import { deploy } from './deployment.js';
import { claim, storageClass } from './kafka-support.js';

const SERVER_GONE = /net::ERR_(CONNECTION_|INCOMPLETE_CHUNKED|EMPTY_RESPONSE)/;

let broker: Broker;
beforeAll(async () => {
  broker = await startBroker();
}, 600_000);
afterAll(() => broker?.stop());

const connection = (page, word: string) =>
  page.getByRole('banner').getByRole('status').getByText(word, { exact: true }).waitFor();

browserTest('a finding from Kafka comes and goes without a reload', async (visit) => {
  visit.excuseFailedRequests(SERVER_GONE);
  const deployment = await deploy(broker, {
    timeouts: { 'provision-stalled': '1s' },
    time: { lateness: '1s', settle: '1s' },
  });
  const produce = (...records: string[]) => broker.produce(deployment.inputs[0], records, 0);
  const served = await deployment.start();
  const page = await visit.open(new URL('/', served.url).href);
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
