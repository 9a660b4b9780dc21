// The served inspector, as someone who was paged uses it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect } from '@jest/globals';
import { receiver } from '../alerts/outbox.js';
import { incidentPath, ROOT, scratch, serve, until } from '../pipeline/program.js';
import {
  accessibilityFaults,
  browserTest,
  eventually,
  findingRows,
  headline,
  litStates,
  marked,
  volumeRows,
} from './browser.js';
import { claim, storageClass } from './kafka-support.js';

const STUCK_PV = 'pvc-74e840e0-8fac-4527-a739-643cfaaa9abe';
const STUCK_LINK = '#/volume?cluster=detach-never-completes&name=app-11/data';
const DETACH_STALLED = 'attachment.controller.detaching.stalled';

let home: string;
let stopNpm: () => Promise<unknown>;

beforeAll(async () => {
  // In a process group of its own, since a signal to npm need not reach the server.
  const npm = spawn('npm', ['start', '--', '--port', '0'], { cwd: ROOT, detached: true });
  const closed = once(npm, 'close');
  stopNpm = async () => npm.exitCode === null && process.kill(-npm.pid, 'SIGKILL') && closed;
  let output = '';
  for (const stream of [npm.stdout, npm.stderr]) stream.on('data', (text) => (output += text));
  home = await until(
    () => `npm start to name the inspector: ${output}`,
    () => {
      if (npm.exitCode !== null) throw new Error(`npm start exited: ${output}`);
      return /(http:\/\/127\.0\.0\.1:\d+\/)\s/.exec(output)?.[1];
    },
  );
});
afterAll(() => stopNpm?.());

const banner = (page) => page.getByRole('region', { name: 'Finding', exact: true });
const rules = (page) => findingRows(page).locator('strong').allTextContents();
const claims = (page) => volumeRows(page).locator('strong').allTextContents();

browserTest('npm start leads to the stuck volume, its state and its holder', async ({ open }) => {
  const page = await open(home);
  await headline(page, '5 open findings');
  expect((await rules(page))[0]).toBe('double-attach');
  await findingRows(page).filter({ hasText: 'does not detach from node node-a-11' }).click();

  await headline(page, STUCK_PV);
  expect(await litStates(page)).toEqual([
    DETACH_STALLED,
    'attachment.kubelet.released',
    'attachment.order.kept',
  ]);
  const controller = page.locator('[data-region="attachment.controller"]');
  const lit = await controller.locator('.is-leaf[aria-current]').boundingBox();
  expect(lit.y + lit.height).toBeLessThan(page.viewportSize().height);
  expect(await marked(controller, 'expired')).toEqual(['afterdetachtimeout']);
  const guards = controller.getByRole('listitem');
  expect(await guards.allTextContents()).toEqual([
    '1 detach has begun → detaching',
    '2 nothing needs it → detaching',
    '3 another node holds it → waiting for detach',
    '4 attach is done → attached',
    '5 attach is wanted → attaching',
    '6 not attached → detached',
  ]);
  expect(await guards.evaluateAll((all) => all.map(({ dataset }) => dataset.mark))).toEqual([
    'entered',
    'idle',
    ...Array(4).fill('outranked'),
  ]);
  expect(await controller.locator('[data-taken]').allTextContents()).toEqual(['1', '4', '5']);
  expect(await controller.locator('.chart-rank[data-mark=entered]').textContent()).toBe('1');
  expect(await banner(page).innerText()).toMatch(/Held by\s+node node-a-11/);
  expect(
    await page
      .getByRole('button', { name: /holds it/ })
      .first()
      .innerText(),
  ).toContain('node-a-11');

  await page.goBack();
  await findingRows(page).filter({ hasText: 'is for one node' }).click();
  await headline(page, /^pvc-6a7039dd/);
  expect(await litStates(page)).toContain('volume.access.overlapping.confirmed');
  expect(await marked(page.locator('[data-region]'), 'tripped')).toEqual(['attachedtotwonodes']);
  expect(await banner(page).innerText()).toContain('node-a-30 and node-b-30');
});

browserTest("an alert's links open its finding and its volume", async ({ open }) => {
  const alertmanager = await receiver();
  await serve('examples/detach-never-completes.jsonl', '--alertmanager', alertmanager.url);
  const { annotations } = await until(
    () => 'the alert',
    () => alertmanager.accepted().find(({ labels }) => labels.rule === 'attached-elsewhere'),
  );
  const page = await open(annotations.finding_url);
  await headline(page, STUCK_PV);
  expect(await banner(page).getByRole('heading').innerText()).toBe(annotations.summary);
  expect(await litStates(page)).toContain('attachment.controller.waitingForDetach.stalled');

  await page.goto('about:blank');
  await page.goto(annotations.volume_url);
  await headline(page, STUCK_PV);
});

browserTest('a link to nothing says so, and leads on', async ({ open, excuseFailedRequests }) => {
  excuseFailedRequests(/404|414/);
  const page = await open(`${home}#/findings/0000000000000000`);
  await headline(page, 'No such finding');
  for (const [link, title] of [
    ['#/volume?cluster=stage-fails&name=app-11/data', 'No such volume'],
    ['#/findings/%E0%A4', 'No such page'],
    ['#/findings/a%2Fb', 'No such finding'],
    ['#/volume?name=app-11/data', 'No such page'],
    [`#/findings/${'0'.repeat(300)}`, 'No such finding'],
    ['#/?rule=no-such-rule', 'No such page'],
    ['#/pasted/', 'This diagnosis is gone'],
    ['#/nowhere', 'No such page'],
  ]) {
    await page.goto(home + link);
    await headline(page, title);
  }
  await page.getByRole('link', { name: 'See the open findings' }).click();
  await headline(page, '5 open findings');
});

browserTest('the slider and the keys move the charts through time', async ({ open }) => {
  const page = await open(home + STUCK_LINK);
  await page
    .getByRole('region', { name: 'Charts of this volume' })
    .getByRole('button', { name: /node-a-11/ })
    .click();
  const slider = page.getByRole('slider', { name: 'Step shown' });
  const last = Number(await slider.getAttribute('max'));
  const atStep = (step) =>
    eventually(async () => expect(await slider.inputValue()).toBe(`${step}`));
  const controller = async () =>
    (
      await page
        .locator('[data-region$=controller] .is-leaf[aria-current="true"]')
        .evaluateAll((states) => states.map((state) => state.dataset.state))
    )[0];

  await page.keyboard.press('Home');
  const states = [];
  for (let step = 0; step <= last; step++) {
    await atStep(step);
    states.push(await controller());
    await page.keyboard.press('ArrowRight');
  }
  expect([...new Set(states.filter(Boolean))].slice(-3)).toEqual([
    'attachment.controller.attached',
    'attachment.controller.detaching.requested',
    DETACH_STALLED,
  ]);

  const stalledAt = states.indexOf(DETACH_STALLED);
  await slider.fill(`${stalledAt}`);
  await page.keyboard.press('ArrowLeft');
  await atStep(stalledAt - 1);
  expect(await controller()).toBe('attachment.controller.detaching.requested');
  expect(await page.locator('[data-region$=controller]').textContent()).toMatch(
    /timeout is at .* of 2m/,
  );
  expect(await marked(page.locator('[data-region]'), 'expired')).toEqual([]);

  const { x, y, width, height } = await slider.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x, y + height / 2);
  await atStep(0);
  expect(await controller()).toBe(states[0]);
  await page.mouse.move(x + width, y + height / 2);
  await page.mouse.up();
  await atStep(last);
  expect(await controller()).toBe(DETACH_STALLED);
});

browserTest('the keyboard alone finds a volume, opens it and comes back', async ({ open }) => {
  const page = await open(home);
  const focusedText = () => page.locator(':focus').innerText();
  await headline(page, '5 open findings');
  await page.keyboard.press('?');
  await page.getByRole('dialog', { name: 'Keys' }).waitFor();
  await page.keyboard.press('Escape');

  await page.keyboard.press('/');
  await page.keyboard.type('node-b-11');
  await headline(page, '1 matching open finding');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('j');
  await page.keyboard.press('k');
  expect(await focusedText()).toContain('attached-elsewhere');
  await page.keyboard.press('Enter');
  await headline(page, STUCK_PV);
  await page.goBack();
  await eventually(async () => expect(await focusedText()).toContain('attached-elsewhere'));
  await page.keyboard.press('o');
  await headline(page, '5 open findings');
  expect(await page.getByRole('searchbox', { name: 'Search' }).inputValue()).toBe('');
});

browserTest('search and filters narrow both lists, and are part of the link', async ({ open }) => {
  const page = await open(home);
  const shows = (expectedRules, expectedClaims) =>
    eventually(async () =>
      expect([await rules(page), await claims(page)]).toEqual([expectedRules, expectedClaims]),
    );
  const search = page.getByRole('searchbox', { name: 'Search' });
  const clear = async () => {
    await page.getByRole('link', { name: 'Clear filters' }).click();
    await headline(page, '5 open findings');
  };
  await search.fill('VOL-1174e840');
  await shows(['attached-elsewhere', 'detach-stalled'], ['app-11/data']);
  await search.fill('app-19/web');
  await shows(['mount-stalled'], ['app-19/data']);
  await search.fill('%');
  await headline(page, 'No open finding matches');
  await shows([], []);
  await clear();

  await page.getByRole('combobox', { name: 'Namespace' }).fill('app-02');
  await shows([], ['app-02/data']);
  await clear();

  await page.getByRole('combobox', { name: 'Rule' }).selectOption('detach-stalled');
  await shows(['detach-stalled', 'detach-stalled'], ['app-30/data', 'app-11/data']);
  await page.getByRole('combobox', { name: 'Cluster' }).selectOption('detach-never-completes');
  await shows(['detach-stalled'], ['app-11/data']);
  await page.reload();
  await shows(['detach-stalled'], ['app-11/data']);
  await clear();

  await page.getByRole('navigation', { name: 'Volumes by state' }).getByText('mounted').click();
  await eventually(async () => expect(await claims(page)).toEqual(['app-02/data']));
  await page.getByRole('link', { name: 'Resolved', exact: true }).click();
  await headline(page, 'No resolved findings');
});

browserTest(
  "an incident stands above its findings, and an alert's link opens it",
  async ({ open }) => {
    const served = await serve(incidentPath('node-dies-three-volumes'));
    const page = await open(new URL('/', served.url).href);
    await page
      .getByRole('heading', { name: /^Node node-a-73 is not Ready, which affects 3 volumes/ })
      .waitFor();
    await page.getByText('in 1 incident').waitFor();
    expect(await findingRows(page).count()).toBe(4);
    const [{ incident }] = await served.findings();
    await page.goto(new URL(`/#/?incident=${incident}`, served.url).href);
    await page.getByText('kubectl taint node node-a-73').waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
  },
);

browserTest('long lists are paged, and every row is on one page', async ({ open }) => {
  const at = Date.parse('2026-01-01T00:00:00Z');
  const names = Array.from({ length: 45 }, (_, index) => `data-${index}`);
  const input = scratch('claims.jsonl');
  const claimed = names.map((name) => claim(name, 'Pending', at));
  writeFileSync(input, [storageClass(at), ...claimed, storageClass(at + 600_000)].join('\n'));
  const page = await open(new URL('/', (await serve(input)).url).href);
  await headline(page, '45 open findings');
  expect(await findingRows(page).count()).toBe(6);
  await page.getByRole('link', { name: 'Show all 45' }).click();

  for (const [list, rows] of [
    ['findings', findingRows(page)],
    ['volumes', volumeRows(page)],
  ]) {
    const pager = page.getByRole('navigation', { name: `Pages of ${list}` });
    const seen = [];
    for (const number of [1, 2, 3]) {
      if (number > 1) await pager.getByRole('link', { name: 'Next' }).click();
      await pager.getByText(`Page ${number} of 3`).waitFor();
      seen.push(...(await rows.allInnerTexts()).map((text) => /data-\d+/.exec(text)?.[0]));
    }
    expect(seen.sort()).toEqual([...names].sort());
    expect(await pager.getByRole('link').allTextContents()).toEqual(['Previous']);
  }
  await page.getByRole('searchbox', { name: 'Search' }).fill('data-44');
  await headline(page, '1 matching open finding');
  await eventually(async () => expect(await claims(page)).toEqual(['shop/data-44']));
});

/** Serves one pod with a claim, as it stands at each of these seconds, and opens its chart. */
async function openPod(open, changes: [second: number, type: string, pod: object][]) {
  const start = Date.parse('2026-01-01T00:00:00Z');
  const records = changes.map(([second, type, { metadata, spec }], index) =>
    JSON.stringify({
      type,
      observedAt: new Date(start + second * 1000).toISOString(),
      object: {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: {
          namespace: 'shop',
          name: 'web',
          uid: 'web-1',
          resourceVersion: `${index + 1}`,
          creationTimestamp: '2026-01-01T00:00:00Z',
          ...metadata,
        },
        spec: {
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
          ...spec,
        },
        status: { phase: 'Pending' },
      },
    }),
  );
  const input = scratch('pod.jsonl');
  writeFileSync(
    input,
    [storageClass(start), claim('data', 'Pending', start), ...records].join('\n'),
  );
  const page = await open(new URL('/', (await serve(input)).url).href);
  await volumeRows(page).first().click();
  await page
    .getByRole('region', { name: 'Charts of this volume' })
    .getByRole('button', { name: /shop\/web/ })
    .click();
  return page;
}

browserTest(
  'a pod deleted before it was scheduled has visited no other state',
  async ({ open }) => {
    const metadata = { deletionTimestamp: '2026-01-01T00:00:20Z', deletionGracePeriodSeconds: 0 };
    const page = await openPod(open, [
      [0, 'ADDED', {}],
      [20, 'MODIFIED', { metadata }],
      [21, 'DELETED', { metadata }],
    ]);
    const visited = page.locator('[data-region="mount.lifecycle"] .is-leaf.is-visited');
    await eventually(async () =>
      expect(await visited.evaluateAll((all) => all.map(({ dataset }) => dataset.state))).toEqual([
        'mount.lifecycle.unscheduled.pending',
        'mount.lifecycle.done',
      ]),
    );
  },
);

browserTest('an unproven wait is uncertain, until the input cuts it short', async ({ open }) => {
  const input = scratch('controller.log');
  const failure = (time: string, pv: string) =>
    `E0101 ${time}.000000       1 nestedpendingoperations.go:348] AttachVolume.Attach failed for volume "${pv}" (UniqueName: "kubernetes.io/csi/disk.csi.example.com^${pv}") from node "node-a" : rpc error: code = Internal desc = busy\n`;
  writeFileSync(input, failure('00:00:00', 'pv-old') + failure('00:05:00', 'pv-new'));
  const page = await open(new URL('/', (await serve(input)).url).href);
  await volumeRows(page).filter({ hasText: 'pv-old' }).click();
  const chart = page.getByRole('region', { name: 'Statechart' });
  await chart.getByText('The input ended during the attach timeout').waitFor();
  expect(await marked(chart.locator('[data-region]'), 'expired')).toEqual(['afterattachtimeout']);
  await page.keyboard.press('ArrowLeft');
  await chart.getByText('Evidence uncertain').waitFor();
  expect(await chart.innerText()).toContain('The attach timeout is paused: no recent data');
  expect(await accessibilityFaults(page)).toEqual([]);
});

browserTest('the token is asked for, and kept for the tab', async (visit) => {
  visit.excuseFailedRequests(/401/);
  const token = 'a-token-for-this-test-only';
  const config = scratch('volstate.yaml');
  writeFileSync(config, JSON.stringify({ http: { token } }));
  const { url } = await serve('examples/detach-never-completes.jsonl', '--config', config);
  const page = await visit.open(new URL(`/${STUCK_LINK}`, url).href);
  const give = async (text) => {
    await page.getByLabel('Token').fill(text);
    await page.keyboard.press('Enter');
  };
  await headline(page, 'This volstate needs its token');
  expect(await page.getByRole('alert').count()).toBe(0);
  await give('a guess');
  await page.getByRole('alert').getByText('did not accept').waitFor();
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    expect(await accessibilityFaults(page)).toEqual([]);
  }
  await give(` ${token} `);
  await headline(page, STUCK_PV);
  await page.reload();
  await headline(page, STUCK_PV);
  expect(page.url() + JSON.stringify(await page.context().storageState())).not.toContain(token);
});

browserTest('a chosen theme beats the system and outlasts a reload', async ({ open }) => {
  const page = await open(home, { colorScheme: 'light' });
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.getByRole('combobox', { name: 'Theme' }).selectOption('Dark');
  await page.reload();
  await headline(page, '5 open findings');
  expect(await background()).not.toBe(light);
});

for (const [colorScheme, viewport] of [
  ['light', { width: 1366, height: 768 }],
  ['dark', { width: 390, height: 844 }],
]) {
  browserTest(
    `each view is accessible and fits ${viewport.width}px in ${colorScheme}`,
    async ({ open }) => {
      const page = await open(home, { colorScheme, viewport });
      const faults = [];
      async function examine() {
        faults.push(...(await accessibilityFaults(page)));
        expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(viewport.width);
      }
      await findingRows(page).first().waitFor();
      await volumeRows(page).first().waitFor();
      await examine();
      await page.keyboard.press('?');
      await examine();
      await page.keyboard.press('Escape');
      await page.getByRole('link', { name: 'Diagnose a paste' }).click();
      await page.getByRole('button', { name: 'Diagnose' }).click();
      await page.getByRole('alert').waitFor();
      await examine();
      await page.goto(home + STUCK_LINK);
      await litStates(page);
      await examine();
      await page.getByRole('button', { name: 'Next steps and evidence' }).click();
      await examine();
      expect(faults).toEqual([]);
    },
  );
}
