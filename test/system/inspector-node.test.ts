// The node page, as someone who is about to drain a node uses it.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from '@jest/globals';
import { incidentPath, ROOT, scratch, serve, volstate } from '../pipeline/program.js';
import { accessibilityFaults, browserTest, headline, volumeRows } from './browser.js';

const before = (name) => join(ROOT, 'test/fixtures/drains', name, 'before.json');
const region = (page, name) => page.getByRole('region', { name, exact: true });
const home = async (input) => new URL('/', (await serve(input)).url).href;

async function fileOf(input) {
  const path = scratch('report.html');
  await volstate('check', '--html', path, input);
  return pathToFileURL(path).href;
}

for (const [where, addressOf] of Object.entries({ server: home, file: fileOf })) {
  browserTest(
    `a search leads to a node's slots, volumes and preflight, in a ${where}`,
    async ({ open }) => {
      const page = await open(await addressOf(before('too-few-slots')));
      await page.getByRole('searchbox', { name: 'Search' }).fill('node/node-a');
      await region(page, 'Nodes').getByRole('link', { name: 'node-a-106' }).click();
      await headline(page, 'Node node-a-106');
      expect(await region(page, 'Plugins and attach slots').innerText()).toMatch(
        /disk\.csi\.example\.com\s+registered\s+2 of 2 attach slots in use\s+full/,
      );
      expect(await region(page, 'Before a drain').innerText()).toMatch(
        /at risk.*blocked\s+app-106\/one.*1 on node-b-106.*persistent volumes only/s,
      );
      expect(await volumeRows(page).count()).toBe(2);
      expect(await accessibilityFaults(page)).toEqual([]);

      await volumeRows(page).first().click();
      await page.getByRole('link', { name: 'node-a-106', exact: true }).click();
      await headline(page, 'Node node-a-106');
    },
  );
}

browserTest(
  "an incident leads to its dead node, whose page has the node's findings",
  async ({ open }) => {
    const phone = { viewport: { width: 320, height: 640 }, colorScheme: 'dark' };
    const page = await open(await home(incidentPath('node-dies-three-volumes')), phone);
    await page.getByRole('link', { name: 'Open node node-a-73' }).click();
    await page.getByText('not Ready', { exact: true }).waitFor();
    expect(await region(page, 'Open findings').getByRole('link').count()).toBe(4);
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(320);
    const linesOf = (link) => {
      const range = document.createRange();
      range.selectNodeContents(link);
      return range.getClientRects().length;
    };
    expect(await page.getByRole('link', { name: 'Overview' }).evaluate(linesOf)).toBe(1);
  },
);

browserTest(
  'a node with no volume is found by its kind, and an unknown one says so',
  async (visit) => {
    visit.excuseFailedRequests(/404/);
    const page = await visit.open(await home(before('clear')));
    for (const [name, title] of [
      ['node-b-101', 'Node node-b-101'],
      ['node-z', 'No such node'],
    ]) {
      await page.getByRole('searchbox', { name: 'Search' }).fill(`node/${name}`);
      await region(page, 'Nodes').getByRole('link', { name }).click();
      await headline(page, title);
    }
  },
);
