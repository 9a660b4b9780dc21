// What a user brings to the inspector: pastes, files, and a cluster's own words.
import { readFileSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect } from '@jest/globals';
import { MAX_PASTE_BYTES } from '../../schemas/inspector.js';
import { recordingPath, scratch, serve, volstate } from '../pipeline/program.js';
import {
  browserTest,
  eventually,
  findingRows,
  headline,
  litStates,
  volumeRows,
} from './browser.js';

const PV = 'pvc-0a1b2c3d-1111-2222-3333-444455556666';
const DESCRIBED = `Events:
  Type     Reason              Age   From                     Message
  ----     ------              ----  ----                     -------
  Warning  FailedAttachVolume  14m   attachdetach-controller  Multi-Attach error for volume "${PV}" Volume is already exclusively attached to one node and can't be attached to another
`;

const servedPage = async (path: string, link = '') =>
  new URL(`/${link}`, (await serve(path)).url).href;

async function drop(page, files: Record<string, Buffer>) {
  const dataTransfer = await page.evaluateHandle(
    (entries) => {
      const transfer = new DataTransfer();
      for (const [name, base64] of entries) {
        const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
        transfer.items.add(new File([bytes], name));
      }
      return transfer;
    },
    Object.entries(files).map(([name, bytes]) => [name, bytes.toString('base64')]),
  );
  await page.dispatchEvent('main', 'dragover', { dataTransfer });
  await page.getByText('Drop the file to diagnose it').waitFor();
  await page.dispatchEvent('main', 'drop', { dataTransfer });
}

async function paste(page, text: string) {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await page.getByRole('textbox', { name: 'Text to diagnose' }).press('ControlOrMeta+V');
}
const WITH_CLIPBOARD = { permissions: ['clipboard-read', 'clipboard-write'] };

browserTest('a paste and dropped files are diagnosed, and not stored', async ({ open }) => {
  const page = await open(
    await servedPage(recordingPath('healthy-move'), '#/paste'),
    WITH_CLIPBOARD,
  );
  await paste(page, DESCRIBED);
  await page.keyboard.press('Control+Enter');
  await headline(page, '1 open finding');
  await page.getByRole('heading', { name: 'Not judged' }).waitFor();
  await findingRows(page).click();
  await headline(page, PV);
  expect(await litStates(page)).toContain('attachment.controller.waitingForDetach.stalled');

  const recording = readFileSync(recordingPath('detach-never-completes'));
  await drop(page, { 'watch.jsonl.gz': gzipSync(recording) });
  await page.getByText('diagnosis of watch.jsonl.gz').waitFor();
  await headline(page, '2 open findings');

  // As PowerShell's > writes it.
  await drop(page, {
    'describe.txt': Buffer.from(`\ufeff${DESCRIBED.replaceAll('\n', '\r\n')}`, 'utf16le'),
  });
  await page.getByText('diagnosis of describe.txt').waitFor();
  expect(await findingRows(page).innerText()).toContain(PV);

  await page.getByRole('link', { name: /^Back to/ }).click();
  await headline(page, 'No open findings');
  await eventually(async () => expect(await volumeRows(page).count()).toBe(1));
  await page.reload();
  await page.goBack();
  await headline(page, 'This diagnosis is gone');
});

browserTest('input that cannot be diagnosed is refused with the reason', async (visit) => {
  visit.excuseFailedRequests(/422/);
  const page = await visit.open(
    await servedPage(recordingPath('healthy-move'), '#/paste'),
    WITH_CLIPBOARD,
  );
  const posts = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
  const refused = (reason: string | RegExp) => page.getByRole('alert').getByText(reason).waitFor();
  const box = page.getByRole('textbox', { name: 'Text to diagnose' });

  await page.getByRole('button', { name: 'Diagnose' }).click();
  await refused('the pasted text is empty');
  await paste(page, 'x'.repeat(MAX_PASTE_BYTES + 1));
  await refused('the pasted text is over 8 MiB');
  expect(await box.inputValue()).toBe('');
  const big = scratch('big.log');
  writeFileSync(big, Buffer.alloc(MAX_PASTE_BYTES + 1, 'x'));
  const chooser = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Choose a file' }).click();
  await (await chooser).setFiles(big);
  await refused('big.log is over 8 MiB');
  await drop(page, { a: Buffer.from(DESCRIBED), b: Buffer.from(DESCRIBED) });
  await refused('one file at a time');
  expect(posts).toEqual([]);

  await box.fill('Two eggs, flour and a pinch of salt.');
  await page.getByRole('button', { name: 'Diagnose' }).click();
  await refused(/^Nothing was recognised in the paste\.$/);
  expect(await box.inputValue()).toContain('Two eggs');
  await drop(page, { 'cut.gz': gzipSync(DESCRIBED).subarray(0, 30) });
  await refused('in the paste; skipped: the gzip data is cut short.');
  await drop(page, { 'cut.json': Buffer.from('{"kind":') });
  await refused('in the paste; line 1: skipped: not valid JSON');
});

browserTest('a file that is dropped during a diagnosis takes its place', async ({ open }) => {
  const page = await open(await servedPage(recordingPath('healthy-move')));
  await headline(page, 'No open findings');
  await page.route('**/api/diagnosis', () => {}, { times: 1 });
  await drop(page, { 'wrong.txt': Buffer.from(DESCRIBED) });
  await page.getByText('Reading').waitFor();
  await drop(page, { 'right.jsonl': readFileSync(recordingPath('stage-fails')) });
  await page.getByText('diagnosis of right.jsonl').waitFor();
  expect(await findingRows(page).innerText()).toContain('mount-stalled');
});

browserTest('check --html opens from disk, with no network', async ({ open }) => {
  const file = scratch('ticket #1.html');
  expect((await volstate('check', '--html', file, 'examples')).code).toBe(1);
  const page = await open(pathToFileURL(file).href, { offline: true });
  await headline(page, '5 open findings');
  expect(await page.getByRole('link', { name: 'Diagnose a paste' }).count()).toBe(0);
  await page.getByRole('searchbox', { name: 'Search' }).fill('app-11');
  await headline(page, '2 matching open findings');
  await findingRows(page).filter({ hasText: 'does not detach' }).click();
  await page.reload();
  expect(await litStates(page)).toContain('attachment.controller.detaching.stalled');
  await page.keyboard.press('Home');
  await page
    .locator('[data-state$="detaching.stalled"][aria-current]')
    .waitFor({ state: 'detached' });

  writeFileSync(file, readFileSync(file, 'utf8').replace('id="report">{', 'id="report">'));
  await page.reload();
  await headline(page, 'This file is damaged');
});

const MESSAGE = `</script><!--<script><img data-injected src=x onerror=alert(1)> $& $' end`;
const NAMES = {
  cluster: '<i data-injected>east</i>#?&%',
  node: '<b/data-injected>node-a',
  pod: '<u/data-injected>web',
};

function recordingWithMarkup() {
  const path = scratch('<s data-injected>.jsonl');
  const text = readFileSync(recordingPath('stage-fails'), 'utf8')
    .replaceAll('bad superblock', () => JSON.stringify(MESSAGE).slice(1, -1))
    .replaceAll('node-a-19', NAMES.node)
    .replaceAll('"web"', `"${NAMES.pod}"`)
    .replace(/^\{/gm, `{"cluster":"${NAMES.cluster}",`);
  writeFileSync(path, text);
  return path;
}

async function savedPage(path: string) {
  const file = scratch('report.html');
  await volstate('check', '--html', file, path);
  return pathToFileURL(file).href;
}

for (const [where, pageOf] of [
  ['served', servedPage],
  ['in the HTML file', savedPage],
]) {
  browserTest(`markup in names and messages stays text ${where}`, async ({ open }) => {
    const page = await open(await pageOf(recordingWithMarkup()));
    async function expectAsText(within, ...texts: string[]) {
      const shown = await within.textContent();
      for (const text of texts) expect(shown).toContain(text);
      expect(await page.locator('[data-injected]').count()).toBe(0);
    }
    await headline(page, '1 open finding');
    await expectAsText(page.getByRole('main'), ...Object.values(NAMES), '<s data-injected>.jsonl');
    await volumeRows(page).click();
    await litStates(page);
    await expectAsText(page.getByRole('main'), ...Object.values(NAMES));
    await page.getByRole('button', { name: 'Next steps and evidence' }).click();
    await expectAsText(page.getByRole('dialog'), MESSAGE);
  });
}
