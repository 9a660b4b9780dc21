// The inspector behind nginx, under a path prefix and with a token.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from '@jest/globals';
import { freePort } from '../../infra/kafka/ports.js';
import { receiver } from '../alerts/outbox.js';
import { ROOT, recordingPath, scratch, serve, until } from '../pipeline/program.js';
import { browserTest, findingRows, headline, litStates, type Visit } from './browser.js';
import { startNginx } from './nginx.js';
import { tool } from './tools.js';

const TOKEN = 'correct-horse-battery';
const PREFIX = '/tools/volstate';

beforeAll(() => void tool('nginx'), 600_000);

/** The manual's block. nginx answers the prefix without its slash with a redirect. */
const documented = (upstream: string) =>
  /^```nginx\n(.*?)^```/ms
    .exec(readFileSync(join(ROOT, 'docs/deploying.md'), 'utf8'))[1]
    .replace('http://127.0.0.1:8080', upstream);

/** Returns the address that people use, without a slash. Outside it, nginx has nothing. */
async function behindProxy(locations: (upstream: string) => string, settings = {}) {
  const port = await freePort();
  const externalUrl = `http://127.0.0.1:${port}${PREFIX}`;
  const config = scratch('volstate.yaml');
  writeFileSync(config, JSON.stringify({ ...settings, http: { token: TOKEN, externalUrl } }));
  const { url } = await serve(recordingPath('stage-fails'), '--config', config);
  await startNginx(port, `location / { return 404; } ${locations(new URL(url).origin)}`);
  return externalUrl;
}

async function logIn({ open, excuseFailedRequests }: Visit, url: string) {
  excuseFailedRequests(/status of 401/);
  const page = await open(url);
  await page.getByLabel('Token', { exact: true }).fill(TOKEN);
  await page.getByRole('button', { name: 'Continue' }).click();
  return page;
}

async function expectToWork(visit: Visit, url: string) {
  const page = await logIn(visit, url);
  await headline(page, '1 open finding');

  // The token outlasts a reload. A proxy that held the stream back would give the page no bytes.
  const network = await page.context().newCDPSession(page);
  await network.send('Network.enable');
  let stream: string | undefined;
  let chunks = 0;
  network.on('Network.responseReceived', ({ requestId, response }) => {
    if (response.mimeType === 'text/event-stream') stream = requestId;
  });
  network.on('Network.dataReceived', ({ requestId }) => requestId === stream && chunks++);
  await page.reload();
  await until(
    () => 'two events of the status stream',
    () => chunks >= 2,
  );

  await findingRows(page).click();
  expect(await litStates(page)).toContainEqual(expect.stringMatching(/stalled$/));

  await page.getByRole('link', { name: /paste/i }).first().click();
  const text = readFileSync(recordingPath('detach-never-completes'), 'utf8');
  await page.getByRole('textbox', { name: 'Text to diagnose' }).fill(text);
  await page.getByRole('button', { name: 'Diagnose', exact: true }).click();
  await headline(page, '2 open findings');
  expect(new URL(page.url()).pathname.startsWith(PREFIX)).toBe(true);
}

browserTest('the page, its stream and a paste work under a prefix', async (visit) =>
  expectToWork(visit, `${await behindProxy(documented)}/`),
);

browserTest('a link without the slash keeps its view through the redirect', async (visit) => {
  const page = await logIn(visit, `${await behindProxy(documented)}#/?status=resolved`);
  await headline(page, 'No resolved findings');
});

/** As a rewrite in an Ingress does, this serves the page at the prefix without its slash too. */
const stripping = (upstream: string) =>
  `location ${PREFIX} { rewrite ^${PREFIX}/?(.*) /$1 break; proxy_pass ${upstream}; }`;

browserTest('they work without the slash where the proxy does not redirect', async (visit) =>
  expectToWork(visit, await behindProxy(stripping)),
);

for (const [perIncident, links] of [
  [false, ['finding_url', 'volume_url']],
  [true, ['incident_url']],
] as const) {
  browserTest(`an alert's ${links.join(' and ')} lead through the proxy`, async (visit) => {
    const alertmanager = await receiver();
    const settings = { alertmanager: { urls: [alertmanager.url] }, alerts: { perIncident } };
    const address = await behindProxy(documented, settings);
    const { annotations } = await until(
      () => 'an alert',
      () => alertmanager.accepted()[0],
    );
    for (const link of links) {
      expect(annotations[link].split('#')[0]).toBe(`${address}/`);
      const page = await logIn(visit, annotations[link]);
      if (perIncident) await headline(page, '1 matching open finding');
      else expect(await litStates(page)).toContainEqual(expect.stringMatching(/stalled$/));
    }
  });
}
