// A volume's page: its address, what it leads with, and what is in view and in reach.
import { expect } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { recordingPath, serve } from '../pipeline/program.js';
import { accessibilityFaults, browserTest, eventually, litStates, volumeRows } from './browser.js';

const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };

async function served(recording: string) {
  const { url, findings } = await serve(recordingPath(recording));
  const home = new URL('/', url).href;
  const linkTo = async (rule: string) =>
    `${home}#/findings/${(await findings(`?rule=${rule}`))[0].id}`;
  return { home, volume: `${home}#/volume?cluster=default&id=1`, linkTo };
}

const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const banner = (page: Page) => region(page, 'Finding');
const currentFacts = (page: Page) => region(page, 'Facts').locator('[aria-current=step]');
const pick = (page: Page, name: RegExp) =>
  region(page, 'Charts of this volume').getByRole('button', { name }).click();

const shows = (page: Page, time: RegExp, chart = /./) =>
  eventually(async () => {
    expect(await region(page, 'Time travel').innerText()).toMatch(time);
    expect(await region(page, 'Statechart').getByRole('heading').innerText()).toMatch(chart);
  });
const addressHas = (page: Page, text: string) =>
  eventually(async () => expect(page.url()).toContain(text));

/** Whether its top and bottom are in the window, and neither clipped nor covered. */
const isInView = (locator: Locator) =>
  locator.evaluate((element) => {
    const { x, width, top, bottom } = element.getBoundingClientRect();
    return [top + 3, bottom - 3].every((y) =>
      element.contains(document.elementFromPoint(x + width / 2, y)),
    );
  });
const comesIntoView = (locator: Locator) =>
  eventually(async () => expect(await isInView(locator)).toBe(true));

browserTest(
  'the address keeps the moment and the chart, and leaves Back alone',
  async ({ open }) => {
    const { home } = await served('detach-never-completes');
    const page = await open(home);
    await volumeRows(page).click();
    await shows(page, /Present\s+2026/);
    const note = banner(page).getByText('This header describes the present, 08:05:11');
    expect(await note.count()).toBe(0);

    await pick(page, /node-b-11/);
    await page.getByRole('slider').fill('10');
    await page.keyboard.press('ArrowLeft');
    await shows(page, /step 10 of/);
    const time = /\d\d:\d\d:\d\d/.exec(await region(page, 'Time travel').innerText())[0];
    await addressHas(page, `at=2026-12-25T${time}.000Z`);
    await addressHas(page, 'chart=attachment:node-b-11');
    await note.waitFor();
    const states = await litStates(page);

    const elsewhere = await open(page.url());
    await page.reload();
    for (const each of [elsewhere, page]) {
      await shows(each, new RegExp(`Past.*${time}`, 's'), /node-b-11/);
      expect(await litStates(each)).toEqual(states);
    }
    await page.keyboard.press('End');
    await eventually(async () => expect(page.url()).not.toContain('at='));
    await page.goBack();
    await volumeRows(page).waitFor();
  },
);

browserTest('an address may name any time, or one that is lost or damaged', async ({ open }) => {
  const { volume } = await served('detach-never-completes');
  const page = await open(`${volume}&at=2026-12-25T08:04:00Z&chart=volume`);
  await shows(page, /Past.*08:04:00/s, /claim/);
  await page.goto(`${volume}&at=2026-12-24T00:00:00Z`);
  await page.getByText('The moment that was asked for is not kept').waitFor();
  await shows(page, /step 1 of/);
  await page.goto(`${volume}&at=yesterday&nth=-1&chart=<b>`);
  await shows(page, /Present\s+2026/, /node-a-11/);
});

browserTest('a critical finding that is over opens at its tripped guard', async ({ open }) => {
  const link = await (await served('node-dies-force-detach')).linkTo('detach-while-in-use');
  const page = await open(link);
  await shows(page, /Past.*07:55:13/s, /node-a-14/);
  expect(await banner(page).getAttribute('data-tone')).toBe('critical');
  expect(await banner(page).innerText()).toMatch(/critical, resolved.*Began at 07:55:03/s);
  const order = page.locator('[data-region="attachment.order"]');
  const guard = order.locator('[data-mark=tripped] text');
  expect(await guard.textContent()).toBe('detached under mount');
  await comesIntoView(guard);
  await comesIntoView(order.locator('[data-state="attachment.order.broken"].is-passed'));
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    expect(await accessibilityFaults(page)).toEqual([]);
  }

  await page.getByRole('button', { name: 'Present' }).click();
  await addressHas(page, 'at=now');
  await page.reload();
  await shows(page, /Present\s+2026/);

  const phone = await open(link, PHONE);
  await phone.getByRole('button', { name: "Scroll to the finding's state" }).click();
  await comesIntoView(phone.locator('[data-region] [data-mark=tripped] text'));
});

browserTest('a volume leads with the cause, and names its symptom', async ({ open }) => {
  const page = await open((await served('detach-never-completes')).volume);
  expect(await banner(page).getByRole('heading').innerText()).toContain('does not detach');
  await banner(page)
    .getByRole('link', { name: /attached-elsewhere.*follows from this/ })
    .waitFor();
  expect(await litStates(page)).toContain('attachment.controller.detaching.stalled');
});

browserTest(
  'a retry within its timeout is neutral, and one that stalls is red',
  async ({ open }) => {
    const multiAttach = async (recording: string) => {
      const page = await open((await served(recording)).volume);
      const fact = region(page, 'Facts').getByText('Multi-Attach error');
      const isPlain = await fact.evaluate(
        (text) => getComputedStyle(text).color === getComputedStyle(document.body).color,
      );
      const marks = region(page, 'Timeline').getByRole('img', { name: 'Multi-Attach error' });
      return { isPlain, mark: await marks.getAttribute('data-kind') };
    };
    expect(await multiAttach('healthy-move')).toEqual({ isPlain: true, mark: 'retry' });
    expect(await multiAttach('rollout-waits-on-itself')).toEqual({
      isPlain: false,
      mark: 'failure',
    });
  },
);

browserTest(
  "a laptop's first screen has whole labels, the facts and the lit state",
  async ({ open }) => {
    const page = await open((await served('detach-never-completes')).volume);
    await comesIntoView(currentFacts(page));
    const unnamed = await page.locator('.timeline-track').evaluateAll((tracks) =>
      tracks.flatMap((track) =>
        [...track.querySelectorAll('.timeline-bar')]
          .filter((bar) => {
            const name = bar.title.split(/[,:]/)[0];
            return bar.scrollWidth > bar.clientWidth || !track.textContent.includes(name);
          })
          .map(({ title }) => title),
      ),
    );
    expect(unnamed).toEqual([]);

    await page.keyboard.press('ArrowLeft');
    await currentFacts(page)
      .getByText(/detach on node-a-11: rpc error/)
      .waitFor();
    await comesIntoView(currentFacts(page));
    await pick(page, /ended or deleted/);
    await comesIntoView(page.locator('[data-state="mount.lifecycle.done"][aria-current]'));
    expect(await page.evaluate('scrollY')).toBe(0);
  },
);

browserTest('the keys scroll a chart that has the focus, and not the time', async ({ open }) => {
  const page = await open((await served('detach-never-completes')).volume);
  const body = page.locator('.chart-panel-body');
  const scrolled = (box: Locator, side: string) => box.evaluate((each, key) => each[key], side);
  await eventually(async () => expect(await scrolled(body, 'scrollTop')).toBeGreaterThan(0));
  await body.press('Home');
  await eventually(async () => expect(await scrolled(body, 'scrollTop')).toBe(0));

  await page.setViewportSize(PHONE.viewport);
  const drawing = page.locator('.chart-scroller[tabindex="0"]').first();
  const before = await scrolled(drawing, 'scrollLeft');
  await drawing.press('ArrowLeft');
  await eventually(async () => expect(await scrolled(drawing, 'scrollLeft')).toBeLessThan(before));
  await shows(page, /Present\s+2026/);
});

browserTest(
  'Tab skips the other steps, and the focus is never under the time bar',
  async ({ open }) => {
    const page = await open((await served('detach-never-completes')).volume, PHONE);
    const stops = region(page, 'Facts').locator(':is(button, summary):not([tabindex="-1"])');
    await currentFacts(page).getByRole('button').press('ArrowUp');
    await eventually(async () => expect(await page.locator(':focus').innerText()).toBe('08:02:21'));
    expect(await stops.count()).toBe(2);

    const bar = region(page, 'Time travel');
    const lanes = region(page, 'Timeline').getByRole('button');
    await lanes.last().focus();
    await lanes.nth(-2).evaluate((lane) => scrollBy(0, lane.getBoundingClientRect().top - 10));
    await page.keyboard.press('Shift+Tab');
    const { y, height } = await bar.boundingBox();
    expect((await page.locator(':focus').boundingBox()).y).toBeGreaterThanOrEqual(y + height);
  },
);

browserTest('on a phone, every control of every page is 44 px high', async ({ open }) => {
  const { home, volume } = await served('detach-never-completes');
  const page = await open(home, PHONE);
  for (const [link, last] of [
    [home, volumeRows(page)],
    [`${home}#/paste`, page.getByRole('button', { name: 'Diagnose' })],
    [volume, currentFacts(page)],
  ] as const) {
    await page.goto(link);
    await last.waitFor();
    const low = await page
      .locator(':is(button, input, select, summary, .button, nav a):visible')
      .evaluateAll((all) =>
        all.filter((each) => each.offsetHeight < 44).map((each) => each.outerHTML),
      );
    expect(low).toEqual([]);
  }
});

browserTest('Back returns the focus to the row, also after time travel', async ({ open }) => {
  const page = await open((await served('detach-never-completes')).home);
  await volumeRows(page).click();
  await page.getByRole('button', { name: 'Previous step' }).click();
  await addressHas(page, 'at=');
  await page.goBack();
  await volumeRows(page).and(page.locator(':focus')).waitFor();
});
