// The page of `verify --html`. Its script is found from the built code, so `RunPage` comes from dist/.
import { pathToFileURL } from 'node:url';
import { expect } from '@jest/globals';
import type { Page } from 'playwright-core';
import { RunPage } from '../../dist/services/cli/verify-html.js';
import { configSchema } from '../../schemas/config.js';
import type { ShownRun } from '../../services/cli/verify-html.js';
import { doubleAttach } from '../inspector/shown-run.js';
import { readRecording, scratch } from '../pipeline/program.js';
import {
  accessibilityFaults,
  browserTest,
  eventually,
  findingRows,
  headline,
  litStates,
} from './browser.js';

async function pageOf(change: Partial<ShownRun> = {}) {
  const file = scratch('run.html');
  await new RunPage(file).write({ ...doubleAttach(), ...change }, configSchema.parse({}));
  return pathToFileURL(file).href;
}

const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const panel = (page: Page) => region(page, 'Steps of the run');
const step = (page: Page, name: string) => panel(page).getByRole('button', { name });
const current = (page: Page) => panel(page).locator('[aria-current=step]');

/** Waits until this step is marked, and the charts are shown as of this time. */
const isAt = (page: Page, story: string, time: string) =>
  eventually(async () => {
    expect(await current(page).innerText()).toContain(story);
    expect(await region(page, 'Time travel').innerText()).toContain(`${time} UTC`);
  });

async function expectOnScreen(page: Page, locator) {
  const { y, height } = await locator.boundingBox();
  expect(y).toBeGreaterThan(0);
  expect(y + height).toBeLessThanOrEqual(page.viewportSize().height);
}

browserTest('a run opens at its violation, with the steps beside the chart', async ({ open }) => {
  const run = doubleAttach();
  const page = await open(await pageOf(), { offline: true });
  await headline(page, run.title);
  await page.getByText(run.summary).waitFor();
  expect(await page.getByRole('link', { name: /^issues/ }).getAttribute('href')).toBe(
    run.reference,
  );
  await isAt(page, 'while node-a has it', '07:58:11');
  expect(await current(page).innerText()).toMatch(/^\+36s\s+Violation\s+storage system:/);
  await eventually(() => expectOnScreen(page, current(page)));
  await expectOnScreen(page, page.locator('[data-region="volume.access"] .is-leaf[aria-current]'));

  const [steps, chart] = await Promise.all(
    [panel(page), region(page, 'Statechart')].map((each) => each.boundingBox()),
  );
  expect(steps.x).toBeGreaterThan(chart.x + chart.width);
  const lanes = await panel(page).locator('.run-lane-names span').allTextContents();
  const marks = await panel(page)
    .locator('.run-lanes')
    .evaluateAll((all) => all.map(({ style }) => style.getPropertyValue('--lane')));
  expect(marks.map((lane) => lanes[lane])).toEqual(run.steps.map(({ component }) => component));

  await page.getByRole('link', { name: 'Overview' }).click();
  await findingRows(page).filter({ hasText: 'is for one node' }).click();
  await isAt(page, 'every timeout has run out', '08:05:07');
  await page.getByRole('link', { name: 'Run', exact: true }).click();
  await isAt(page, 'while node-a has it', '07:58:11');
});

browserTest('a step moves the time, by mouse or by key', async ({ open }) => {
  const page = await open(await pageOf());
  await step(page, 'sees the first pod').click();
  await isAt(page, 'sees the first pod', '07:57:39');
  expect(await litStates(page)).toContain('attachment.controller.attaching.requested');
  await page.keyboard.press('ArrowDown');
  await isAt(page, 'creates the VolumeAttachment for node-a', '07:57:39');
  await page.keyboard.press('ArrowDown');
  await isAt(page, 'calls ControllerPublishVolume for node-a', '07:57:41');
  await page.keyboard.press('ArrowRight');
  await isAt(page, 'reports the volume in use', '07:57:48');
  await page.keyboard.press('ArrowUp');
  await isAt(page, 'reports the volume as attached to node-a', '07:57:41');

  // Neither of these left a record, and the first is older than the volume.
  await page.keyboard.press('Home');
  await isAt(page, 'writes the manifests', '07:57:35');
  await page.getByText('This chart is not in the step shown.').waitFor();
  await step(page, 'its cache catches up').click();
  await isAt(page, 'its cache catches up', '07:58:50');
  expect(await litStates(page)).toContain('volume.access.overlapping.confirmed');
});

browserTest('the time marks its step and scrolls to it, in a long run', async ({ open }) => {
  const steps = doubleAttach().steps.flatMap((each) =>
    [1, 2, 3, 4, 5].map((nth) => ({ ...each, story: `${each.story} (${nth})` })),
  );
  const page = await open(await pageOf({ steps }));
  const slider = page.getByRole('slider');
  for (const [key, story, time] of [
    ['Home', 'writes the manifests (5)', '07:57:35'],
    ['End', 'every timeout has run out (5)', '08:05:07'],
    ['ArrowLeft', 'its cache catches up (5)', '08:02:27'],
  ]) {
    await slider.press(key);
    await isAt(page, story, time);
    await eventually(() => expectOnScreen(page, current(page)));
  }
  expect(await page.evaluate('scrollY')).toBe(0);
});

browserTest('a volume with no finding is shown, and so is a run with none', async ({ open }) => {
  const records = readRecording('healthy-create-use-delete');
  const at = Date.parse(records.at(-1).observedAt);
  const markup = '</script><b data-injected>bold</b>';
  const steps = [{ at, component: markup, story: markup }];
  const page = await open(await pageOf({ title: markup, summary: markup, records, steps }));
  await headline(page, markup);
  await page.getByText('raises no finding').waitFor();
  await region(page, 'Statechart').waitFor();
  expect(await current(page).innerText()).toContain(`${markup}: ${markup}`);
  expect(await page.locator('[data-injected]').count()).toBe(0);

  const bare = await open(await pageOf({ records: [] }));
  await bare.getByText('there are no charts to show').waitFor();
  await step(bare, 'binds the claim').click();
  expect(await current(bare).innerText()).toContain('binds the claim');
  expect(await accessibilityFaults(bare)).toEqual([]);
});

browserTest('it is accessible in both themes, and stacked when narrow', async ({ open }) => {
  const url = await pageOf();
  for (const colorScheme of ['light', 'dark'] as const) {
    const page = await open(url, { colorScheme });
    await isAt(page, 'while node-a has it', '07:58:11');
    expect(await accessibilityFaults(page)).toEqual([]);

    await page.setViewportSize({ width: 390, height: 844 });
    await step(page, 'binds the claim').click();
    const steps = await panel(page).boundingBox();
    const chart = await region(page, 'Statechart').boundingBox();
    expect(steps.y + steps.height).toBeLessThan(chart.y);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
    expect(await accessibilityFaults(page)).toEqual([]);
  }
});
