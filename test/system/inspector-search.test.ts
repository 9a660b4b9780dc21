// Searching and filtering, which must answer alike on a server and in a file.
import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect } from '@jest/globals';
import { sharedFindingRecords } from '../inspector/shared-finding.js';
import { readRecording, scratch, serve, volstate } from '../pipeline/program.js';
import {
  accessibilityFaults,
  browserTest,
  eventually,
  findingRows,
  headline,
  volumeRows,
} from './browser.js';

const ALL = '3 open findings';
const ONE = '1 matching open finding';

/** Beside the shared finding, two pods that cannot mount. The name of the one is part of the other's. */
function input() {
  const failing = (cluster: string, namespace: string, pod: string) =>
    readRecording('stage-fails').map((record) =>
      JSON.stringify({ ...record, cluster })
        .replaceAll('app-19', namespace)
        .replaceAll('"web"', `"${pod}"`),
    );
  const path = scratch('input.jsonl');
  const shared = sharedFindingRecords().map((record) => JSON.stringify(record));
  const lines = [
    ...shared,
    ...failing('east', 'shop', 'db-10'),
    ...failing('west', 'bank', 'db-1'),
  ];
  const timeOf = (line: string) => Date.parse(JSON.parse(line).observedAt);
  writeFileSync(path, lines.sort((a, b) => timeOf(a) - timeOf(b)).join('\n'));
  return path;
}

const served = async () => new URL('/', (await serve(input())).url).href;

async function saved() {
  const file = scratch('report.html');
  await volstate('check', '--html', file, input());
  return pathToFileURL(file).href;
}

const searchBox = (page) => page.getByRole('searchbox', { name: 'Search' });
const claims = (page) => volumeRows(page).locator('.list-title > strong').allTextContents();

/** Starts from the whole list, so that the answer cannot be that of the search before. */
async function search(page, text: string, expectedHeadline: string) {
  await searchBox(page).fill('');
  await headline(page, ALL);
  await searchBox(page).fill(text);
  await headline(page, expectedHeadline);
}

describe.each([
  ['on a server', served],
  ['in a file', saved],
])('%s', (_, address) => {
  browserTest('both volumes that share a finding lead to it, by any name', async ({ open }) => {
    const page = await open(await address());
    for (const [text, claim] of [
      ['app-16/data', 'app-16/data'],
      ['pvc/logs', 'app-16/logs'],
      ['va/csi-2674', 'app-16/data'],
      ['volumeattachment/csi-ffff', 'app-16/logs'],
      ['volumeattachment.storage.k8s.io "csi-ffff"', 'app-16/logs'],
      ['"app-16/logs"', 'app-16/logs'],
    ]) {
      await search(page, text, ONE);
      expect(await findingRows(page).innerText()).toContain('teardown-stalled');
      await eventually(async () => expect(await claims(page)).toEqual([claim]));
    }
  });

  browserTest('an exact match comes first in both lists', async ({ open }) => {
    const page = await open(await address());
    for (const [text, expected] of [
      ['db-', ['shop/data', 'bank/data']],
      ['pods/db-1', ['bank/data', 'shop/data']],
    ]) {
      await search(page, text, '2 matching open findings');
      await eventually(async () => expect(await claims(page)).toEqual(expected));
    }
    expect(await findingRows(page).first().innerText()).toContain('bank/db-1 ');
  });

  browserTest("the namespace filter offers the chosen cluster's namespaces", async ({ open }) => {
    const page = await open(await address());
    const field = page.getByRole('combobox', { name: 'Namespace' });
    const offers = (expected: string[]) =>
      eventually(async () =>
        expect(
          await field.evaluate((box) => [...box.list.options].map(({ value }) => value)),
        ).toEqual(expected),
      );
    await offers(['app-16', 'bank', 'shop']);
    expect(await accessibilityFaults(page)).toEqual([]);
    await field.fill('shop');
    await headline(page, ONE);
    await page.getByRole('link', { name: 'Clear filters' }).click();
    await page.getByRole('combobox', { name: 'Cluster' }).selectOption('west');
    await offers(['bank']);
  });
});

browserTest(
  'Back returns to each search, but not to each pause in typing one',
  async ({ open }) => {
    const page = await open(await served());
    const box = searchBox(page);
    async function type(...texts: string[]) {
      for (const text of texts) {
        await box.fill(text);
        await page.waitForURL(({ hash }) => hash === (text ? `#/?search=${text}` : '#/'));
      }
    }
    await type('s', 'sh', 'shop');
    await type('bank');
    await type('ban', 'b', '', 'db', 'db-1');
    await box.press('Enter');
    await type('db-10');
    for (const text of ['db-1', 'bank', 'shop', '']) {
      await page.goBack();
      await eventually(async () => expect(await box.inputValue()).toBe(text));
    }
    await headline(page, ALL);
  },
);
