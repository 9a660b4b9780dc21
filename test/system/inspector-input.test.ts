// What a user brings to the inspector: pastes, files, and a cluster's own words.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect } from '@jest/globals';
import { MAX_PASTE_BYTES } from '../../schemas/inspector.js';
import { ROOT, recordingPath, scratch, serve, volstate } from '../pipeline/program.js';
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
  await page.getByText('Drop the file or folder to diagnose it').waitFor();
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
  await page.getByRole('link', { name: 'Overview' }).click();
  await headline(page, 'No open findings');
  await page.goBack();
  await headline(page, 'This diagnosis is gone');
  await page.getByRole('searchbox', { name: 'Search' }).fill('app-02');
  await headline(page, 'No open finding matches');
  await volumeRows(page).getByText('app-02/data').waitFor();
});

/** As a file manager would drop it. A script can make up a file, but not a folder. */
async function dropPath(page, path: string) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await session.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data });
}

function folderOf(name: string, files: Record<string, string | Buffer>) {
  const folder = scratch(name);
  mkdirSync(folder);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

browserTest('a dropped folder is diagnosed as check reads it', async ({ open }) => {
  const recording = readFileSync(recordingPath('stage-fails'));
  const folder = folderOf('ticket 7', {
    'describe.txt': DESCRIBED,
    [`${'déjà/'.repeat(60)}watch.jsonl.gz`]: gzipSync(recording),
    // More than a browser lists at once.
    ...Object.fromEntries(Array.from({ length: 150 }, (_, index) => [`notes/${index}`, 'Hello.'])),
    'empty.log': '',
    'secrets.yaml': 'password: hunter2',
    '.git/config': 'hunter2',
  });
  const page = await open(await servedPage(recordingPath('healthy-move'), '#/paste'));
  await headline(page, 'Diagnose a paste');
  await page.evaluate(`{
    const send = fetch;
    fetch = (url, request) => ((window.sent ??= request.body), send(url, request));
  }`);
  const answer = page.waitForResponse('**/api/diagnosis*');
  await dropPath(page, folder);
  await page.getByText('diagnosis of ticket 7/').waitFor();
  await headline(page, '2 open findings');

  const { findings, read } = await (await answer).json();
  const { stdout } = await volstate('check', '--json', folder);
  const checked = JSON.parse(stdout.replaceAll(`${dirname(folder)}/`, ''));
  expect([findings.map(({ finding }) => finding), read]).toEqual([checked.findings, checked.read]);
  const sent = await page.evaluate(
    'new Response(sent.stream().pipeThrough(new DecompressionStream("gzip"))).text()',
  );
  expect(sent).toContain('Multi-Attach');
  expect(sent).not.toContain('hunter2');
});

browserTest('a folder that cannot be sent is refused with the reason', async ({ open }) => {
  const page = await open(await servedPage(recordingPath('healthy-move'), '#/paste'));
  await headline(page, 'Diagnose a paste');
  const huge = folderOf('huge', { 'a.log': '' });
  truncateSync(join(huge, 'a.log'), 33 * MAX_PASTE_BYTES);
  for (const [folder, reason] of [
    [folderOf('keys', { 'tls.key': 'x' }), 'keys/ holds no file that volstate reads'],
    [huge, 'huge/ is over 256 MiB'],
    [folderOf('noise', { a: randomBytes(MAX_PASTE_BYTES) }), 'noise/ is over 8 MiB even when'],
  ]) {
    await dropPath(page, folder);
    await page.getByRole('alert').getByText(reason).waitFor();
  }
});

browserTest(
  'a dropped file keeps its name, and its resolved findings are counted',
  async (visit) => {
    const page = await visit.open(await servedPage(recordingPath('healthy-move')));
    await headline(page, 'No open findings');
    expect(await page.getByRole('link', { name: /\d resolved/ }).count()).toBe(0);
    await dropPath(page, recordingPath('attach-error-recovers'));
    await page.getByRole('link', { name: '1 resolved' }).click();
    await headline(page, '1 resolved finding');
    await findingRows(page).click();
    await page.getByRole('button', { name: /evidence/i }).click();
    const shown = await page.getByRole('dialog').textContent();
    expect(shown).toMatch(/attach-error-recovers\.jsonl:\d+/);
    expect(shown).not.toContain('stdin');
  },
);

browserTest('a described pod that may be stuck Terminating is no all-clear', async ({ open }) => {
  const page = await open(await servedPage(recordingPath('healthy-move'), '#/paste'));
  const described = readFileSync(
    join(ROOT, 'test/fixtures/captures/unpublish-fails-terminating/snapshot/describe-pod.txt'),
    'utf8',
  );
  await page.getByRole('textbox', { name: 'Text to diagnose' }).fill(described);
  await page.keyboard.press('Control+Enter');
  await headline(page, 'No open findings in what could be checked');
  await page.getByText('teardown-stalled (needs the Terminating or finished pod as YAML').waitFor();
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
  await refused('in cut.gz; cut.gz: skipped: the gzip data is cut short.');
  await box.fill('{"kind":');
  await page.getByRole('button', { name: 'Diagnose' }).click();
  await refused('in the paste; line 1: skipped: not valid JSON');
});

browserTest('a file that is dropped during a diagnosis takes its place', async ({ open }) => {
  const page = await open(await servedPage(recordingPath('healthy-move')));
  await headline(page, 'No open findings');
  await page.route('**/api/diagnosis*', () => {}, { times: 1 });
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
