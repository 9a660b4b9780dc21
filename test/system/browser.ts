// Chromium for the inspector's tests. A test fails if its pages complain or reach elsewhere.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, test } from '@jest/globals';
import {
  type Browser,
  type BrowserContext,
  type BrowserContextOptions,
  chromium,
  type Locator,
  type Page,
} from 'playwright-core';
import { tool } from './tools.js';

const INSTALL_MS = 600_000;
const PATIENCE_MS = 30_000;

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: tool('chromium-headless-shell'),
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--disable-quic',
      '--no-first-run',
    ],
  });
}, INSTALL_MS);
afterAll(() => browser?.close());

export interface Visit {
  /** A tab in a profile of its own. It may ask only this URL's origin, or read only this file. */
  open(url: string, options?: BrowserContextOptions): Promise<Page>;
  /** Chromium logs every failed request. This excuses those whose status or error matches. */
  excuseFailedRequests(reason: RegExp): void;
}

const homeOf = (url: URL) => (url.protocol === 'file:' ? url.pathname : url.origin);

/** Runs `body`, then rejects if any of its tabs had an error or asked another origin. */
export async function inBrowser(body: (visit: Visit) => Promise<unknown>) {
  const contexts: BrowserContext[] = [];
  const problems: string[] = [];
  const excuses: RegExp[] = [];

  async function open(url: string, options: BrowserContextOptions = {}) {
    const context = await browser.newContext({
      viewport: { width: 1366, height: 768 },
      ...options,
    });
    contexts.push(context);
    context.setDefaultTimeout(PATIENCE_MS);
    context.on('console', (message) => {
      if (message.type() === 'error') problems.push(`console error: ${message.text()}`);
    });
    context.on('weberror', (event) => problems.push(`page error: ${event.error().message}`));
    // A violation that a script catches, such as a probe for eval, is not in the console.
    await context.addInitScript(`addEventListener('securitypolicyviolation', (event) =>
      console.error('CSP violation:', event.effectiveDirective, event.blockedURI))`);
    await context.route(
      (asked) => homeOf(asked) !== homeOf(new URL(url)),
      (route) => {
        problems.push(`outside request: ${route.request().url()}`);
        return route.abort();
      },
    );
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }

  const isExcused = (problem: string) =>
    problem.startsWith('console error: Failed to load resource') &&
    excuses.some((reason) => reason.test(problem));
  try {
    await body({ open, excuseFailedRequests: (reason) => excuses.push(reason) });
  } finally {
    await Promise.all(contexts.map((context) => context.close()));
  }
  const unexcused = problems.filter((problem) => !isExcused(problem));
  if (unexcused.length > 0) throw new Error(unexcused.join('\n'));
}

export const browserTest = (name: string, body: (visit: Visit) => Promise<unknown>) =>
  test(name, () => inBrowser(body));

/** Repeats `check` until it passes, since the page draws when its answers come. */
export async function eventually(check: () => Promise<unknown>) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Waits for a page with this main heading. */
export const headline = (page: Page, name: string | RegExp) =>
  page.getByRole('heading', { level: 1, name, exact: true }).waitFor();

export const findingRows = (page: Page) =>
  page.getByRole('region', { name: 'Findings', exact: true }).locator('[data-row]');
export const volumeRows = (page: Page) =>
  page.getByRole('region', { name: 'Volumes', exact: true }).locator('[data-row]');

/** The ids of the innermost lit states of the chart that is shown. */
export async function litStates(page: Page) {
  const lit = page.locator('.is-leaf[data-state][aria-current="true"]');
  await lit.first().waitFor();
  return lit.evaluateAll((states) => states.map((state) => state.getAttribute('data-state')));
}

/** The labels of the arrows with this mark, without the spaces that wrapping takes or leaves. */
export async function marked(within: Page | Locator, mark: string) {
  const labels = await within.locator(`.chart-edge[data-mark=${mark}]`).allTextContents();
  return labels.map((label) => label.replace(/\s/g, ''));
}

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** What axe-core finds wrong with the page as it stands, one line for each element. */
export async function accessibilityFaults(page: Page) {
  if (await page.evaluate('typeof axe === "undefined"')) await page.evaluate(AXE);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`),
  );
}
