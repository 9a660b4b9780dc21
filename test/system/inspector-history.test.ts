// The History page and the export, as someone who writes a postmortem uses them.
import { readFileSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect } from '@jest/globals';
import { incidentPath, recordingPath, scratch, serve, volstate } from '../pipeline/program.js';
import { accessibilityFaults, browserTest, eventually, headline } from './browser.js';

const INPUTS = [
  ...['node-dies-force-detach', 'missing-secret-then-deleted', 'stage-fails'].map(recordingPath),
  incidentPath('attacher-down'),
];

const region = (page, name) => page.getByRole('region', { name, exact: true });
const rows = (page) => region(page, 'Incidents, newest first').locator('[data-row]');
const counted = (page, text) => page.getByRole('main').getByText(text, { exact: true }).waitFor();
const historyAt = ({ url }, query = '') => new URL(`/#/history${query}`, url).href;

async function exported(page) {
  const saving = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export as Markdown' }).press('Enter');
  const download = await saving;
  return { name: download.suggestedFilename(), text: readFileSync(await download.path(), 'utf8') };
}

async function reportOf(...inputs) {
  const path = scratch('report.html');
  await volstate('check', '--html', path, ...inputs);
  return pathToFileURL(path).href;
}

browserTest(
  'the figures count only recoveries, and filters are part of the link',
  async ({ open }) => {
    const page = await open(historyAt(await serve(...INPUTS)), { timezoneId: 'Asia/Tokyo' });
    await counted(page, '4 incidents');
    expect(await region(page, 'Time to recover').innerText()).toMatch(
      /Longest\s+6m 10s.*in 2 of 4 incidents.*Still open\s+1\s+Recovered\s+2\s+Its subject was deleted\s+1/s,
    );

    await page.getByLabel('From (UTC)').fill('2026-12-25T07:54');
    await page.getByLabel('To (UTC)').fill('2026-12-25T07:53');
    await page.getByRole('button', { name: 'Apply' }).click();
    await page.getByRole('alert').getByText('no later than').waitFor();
    await page.getByLabel('To (UTC)').fill('2026-12-25T08:00:30');
    await page.getByLabel('Namespace').fill('app-14');
    await page.keyboard.press('Enter');
    await counted(page, '1 matching incident');
    expect(await page.locator(':focus').getAttribute('name')).toBe('namespace');
    await counted(page, 'Not drawn: 1 incident that began before this range.');
    expect(decodeURIComponent(new URL(page.url()).hash)).toBe(
      '#/history?namespace=app-14&from=2026-12-25T07:54:00.000Z&to=2026-12-25T08:00:30.000Z',
    );

    await page.reload();
    await counted(page, '1 matching incident');
    expect(await page.getByLabel('From (UTC)').inputValue()).toBe('2026-12-25T07:54');
    await page.getByLabel('Cluster').selectOption('default');
    await page.getByLabel('Namespace').fill('app-15');
    await page.getByRole('button', { name: 'Apply' }).click();
    await counted(page, 'No incident matches.');
    expect(page.url()).toContain('cluster=default');
    await page.getByRole('link', { name: 'Clear filters' }).click();
    await counted(page, '4 incidents');
    expect(await page.getByLabel('Namespace').inputValue()).toBe('');

    await region(page, 'Repeat offenders')
      .getByRole('link', { name: 'disk.csi.example.com' })
      .click();
    await counted(page, '3 matching incidents');
    await page.getByText('Show as a table').press('Enter');
    await region(page, 'Incidents over time').getByRole('link').last().press('Enter');
    await counted(page, '2 matching incidents');
    await page.getByRole('link', { name: 'Any time' }).click();
    await counted(page, '3 matching incidents');
  },
);

browserTest(
  'the keys lead through the pages to an incident, and back to its row',
  async ({ open }) => {
    const input = scratch('simulated.jsonl');
    writeFileSync(
      input,
      (await volstate('simulate', '--volumes', '80', '--fault-share', '1')).stdout,
    );
    const page = await open(historyAt(await serve(input)));
    await rows(page).nth(19).waitFor();
    const links = () => rows(page).evaluateAll((all) => all.map((row) => row.getAttribute('href')));
    const firstPage = await links();
    await page.getByRole('link', { name: 'Next' }).press('Enter');
    await page.getByText(/^Page 2 of/).waitFor();
    const secondPage = await links();
    expect(secondPage.filter((link) => firstPage.includes(link))).toEqual([]);
    await page.keyboard.press('j');
    await page.keyboard.press('Enter');
    await headline(page, /^\d+ matching (open|resolved) findings?$/);
    await page.goBack();
    await eventually(async () =>
      expect(await page.locator(':focus').getAttribute('href')).toBe(secondPage[0]),
    );
  },
);

browserTest('a server with a token, a file and a paste tell and export the same', async (visit) => {
  visit.excuseFailedRequests(/401|503/);
  const input = incidentPath('attacher-down');
  const token = 'for-this-test-only';
  const config = scratch('volstate.yaml');
  writeFileSync(config, JSON.stringify({ http: { token } }));
  const page = await visit.open(historyAt(await serve(input, '--config', config)));
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');

  async function readOut(from) {
    await counted(from, '1 incident');
    const history = await from.locator('.history-figures, .list-groups').allInnerTexts();
    await rows(from).click();
    return { history, ...(await exported(from)) };
  }
  const served = await readOut(page);
  expect(served.name).toMatch(/^incident-[0-9a-f]+\.md$/);
  expect(served.text).toMatch(/^# Driver .*\n## Timeline\n/s);
  expect(await readOut(await visit.open(`${await reportOf(input)}#/history`))).toEqual(served);

  await page.route('**/postmortem', (route) =>
    route.fulfill({ status: 503, json: { error: 'it is down' } }),
  );
  await page.getByRole('button', { name: 'Export as Markdown' }).click();
  await page.getByRole('alert').getByText('It is down.').waitFor();

  await page.getByRole('link', { name: 'Diagnose a paste' }).click();
  await page.locator('input[type=file]').setInputFiles(input);
  await page.waitForURL(/#\/pasted\//);
  await page.evaluate('location.hash = "#/pasted/history"');
  expect(await readOut(page)).toEqual(served);
  expect(page.url()).toContain('#/pasted/?incident=');
});

for (const [colorScheme, viewport] of [
  ['light', { width: 1366, height: 768 }],
  ['dark', { width: 320, height: 640 }],
]) {
  browserTest(
    `it is accessible and fits ${viewport.width}px in ${colorScheme}`,
    async ({ open }) => {
      const server = await serve(...INPUTS);
      const page = await open(historyAt(server, '?driver=disk.csi.example.com'), {
        colorScheme,
        viewport,
      });
      async function examine() {
        expect(await accessibilityFaults(page)).toEqual([]);
        expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(viewport.width);
      }
      await page.getByText('Show as a table').click();
      await examine();
      await rows(page).first().click();
      await page.getByRole('button', { name: 'Export as Markdown' }).waitFor();
      await examine();
      await page.goto(historyAt(server, '?namespace=none'));
      await counted(page, 'No incident matches.');
      await examine();
    },
  );
}
