// No findings is an all-clear only when every rule is evaluated: on the page, in the API and in a metric.
import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect } from '@jest/globals';
import { configSchema } from '../../schemas/config.js';
import { VOLUME_RULES } from '../../schemas/rules.js';
import { createApi } from '../../services/server/http/api.js';
import { Metrics } from '../../services/server/metrics.js';
import { openStoreReadOnly } from '../../services/store/open.js';
import { startFakeApiServer } from '../collector/fake-api-server.js';
import { readRecording, scratch, serve, volstate } from '../pipeline/program.js';
import { sharedBroker } from './broker.js';
import { accessibilityFaults, browserTest, eventually, headline } from './browser.js';
import { deploy } from './deployment.js';
import { metric, storageClass } from './kafka-support.js';

const PARTLY = 'No open findings in what could be checked';
const ALL_CLEAR = 'No volume is stuck';

const home = ({ url }) => new URL('/', url).href;
const statusOf = async ({ url }) => (await fetch(new URL('/api/status', url))).json();
const notice = (page, text) =>
  page.getByRole('region', { name: 'Not judged' }).getByText(text).first().waitFor();
const notJudged = (served, reason) => metric(served, 'volstate_not_judged', `reason="${reason}"`);

function fileOf(records) {
  const path = scratch('input.jsonl');
  writeFileSync(path, records.map((record) => JSON.stringify(record)).join('\n'));
  return path;
}

/** The metrics of an API that shares the store, and runs no monitor. */
async function scrapeAsAnotherInstance(path) {
  const store = await openStoreReadOnly(path);
  const service = { config: configSchema.parse({}), store, metrics: new Metrics(store) };
  const { body } = await createApi(service, () => true).inject('/metrics');
  await store.close();
  return body;
}

const healthy = (kind) =>
  readRecording('healthy-move').filter(({ object }) => object.kind === kind);

browserTest('forbidden kinds are named until they are allowed', async ({ open }) => {
  const api = await startFakeApiServer();
  const lacksSnapshots = (plural) => plural === 'volumesnapshots' && 404;
  api.refuse = (plural) =>
    ['nodes', 'volumeattachments'].includes(plural) ? 403 : lacksSnapshots(plural);
  const flags = ['--kubeconfig', api.kubeconfig, '--store', scratch('volstate.db')];
  const served = await serve('--kube', ...flags);
  const page = await open(home(served));
  await headline(page, PARTLY);
  await notice(page, 'Nodes and VolumeAttachments are forbidden');
  await notice(page, 'unmount-stalled, detach-stalled, double-attach, detach-while-in-use');
  expect(await page.getByText(ALL_CLEAR).count()).toBe(0);
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await notJudged(served, 'forbidden')).toBe(5);

  api.refuse = lacksSnapshots;
  await page.getByText(ALL_CLEAR).waitFor();
  await page.getByText('sources show. Not judged: snapshot-stalled.').waitFor();
  await notice(page, 'The cluster does not serve VolumeSnapshots');
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await metric(served, 'volstate_not_collected', 'reason="not-served"')).toBe(1);
  expect(await notJudged(served, 'not-served')).toBe(0);
  expect(await notJudged(served, 'forbidden')).toBe(0);
});

browserTest('served files lack the rules that check says they lack', async ({ open }) => {
  for (const [kind, verdict] of [
    ['Event', PARTLY],
    ['StorageClass', 'Nothing could be checked'],
  ]) {
    const path = fileOf(healthy(kind));
    const served = await serve(path);
    const checked = JSON.parse((await volstate('check', '--json', path)).stdout);
    expect((await statusOf(served)).clusters[0].notJudged).toEqual(checked.notJudged);
    expect(await notJudged(served, 'missing-input')).toBe(checked.notJudged.length);
    const page = await open(home(served));
    await headline(page, verdict);
    await notice(page, /The input lacks .*Nodes, .*Pods/);
  }
});

browserTest('a report tells of kinds that were forbidden later', async ({ open }) => {
  const records = readRecording('healthy-move');
  const { observedAt } = records.at(-1);
  const html = scratch('report.html');
  const refusal = { type: 'HEARTBEAT', forbidden: ['Pod'], observedAt };
  await volstate('check', '--html', html, fileOf([...records, refusal]));
  const page = await open(pathToFileURL(html).href);
  await headline(page, PARTLY);
  await notice(page, 'Pods are forbidden');
});

browserTest('on Kafka, the reason follows the input and outlives a restart', async (visit) => {
  const broker = sharedBroker();
  const deployment = await deploy(broker);
  const produce = (record) => broker.produce(deployment.inputs[0], [record], 0);
  const first = await deployment.start();
  const page = await visit.open(home(first));
  await notice(page, 'No cluster has reported: the input is empty');
  await produce('{"kind":');
  await notice(page, "1 of the input's records could not be read");
  await produce(storageClass(Date.now()));
  await headline(page, 'Nothing could be checked');
  expect(await scrapeAsAnotherInstance(deployment.store)).toContain('reason="missing-input"} 1');
  await page.close();
  await first.stop();

  const second = await deployment.start();
  expect(await notJudged(second, 'missing-input')).toBe(VOLUME_RULES.length);
  await eventually(async () =>
    expect(await statusOf(second)).toMatchObject({
      blindSpots: [],
      clusters: [{ blindSpots: [{ reason: 'missing-input' }] }],
    }),
  );
});

browserTest('a Warning that is not understood is listed', async ({ open }) => {
  const path = scratch('events.txt');
  writeFileSync(path, '1m  Warning  ReplicaDrift  persistentvolumeclaim/data  <b>two</b> disagree');
  const page = await open(home(await serve(path)));
  const list = page.getByRole('region', { name: 'Warnings that volstate does not understand' });
  await list.getByText('ReplicaDrift: <b>two</b> disagree').waitFor();
  expect(await page.getByText(ALL_CLEAR).count()).toBe(0);
  expect(await accessibilityFaults(page)).toEqual([]);
});

browserTest("a finding links to the user's runbook", async ({ open }) => {
  const [path, config] = [scratch('events.txt'), scratch('config.json')];
  const runbook = 'https://wiki.example.com/mount';
  writeFileSync(config, JSON.stringify({ runbooks: { 'mount-stalled': runbook } }));
  writeFileSync(
    path,
    '1m (x9 over 9m)  Warning  FailedMount  pod/web-0  MountVolume.SetUp failed for volume "data" : no',
  );
  const served = await serve('--config', config, path);
  const [{ id }] = await served.findings();
  const page = await open(`${home(served)}#/findings/${id}`);
  await page.getByText('Next steps and evidence').click();
  expect(await page.getByRole('link', { name: runbook }).getAttribute('href')).toBe(runbook);
});
