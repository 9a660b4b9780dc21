// The checks that every browser test relies on must be able to fail.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, expect, test } from '@jest/globals';
import { accessibilityFaults, inBrowser } from './browser.js';

const servers = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close();
});

async function site(html: string, headers = {}, status = 200) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    response.writeHead(status, { 'content-type': 'text/html', ...headers });
    response.end(`<link rel="icon" href="data:,">${html}`);
  }).listen(0, '127.0.0.1');
  servers.push(server);
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/`, asked };
}

const visit = (url: string, excuse?: RegExp) =>
  inBrowser(async ({ open, excuseFailedRequests }) => {
    if (excuse) excuseFailedRequests(excuse);
    const page = await open(url);
    await page.evaluate('new Promise(requestAnimationFrame)');
  });

test('a console error and a page error fail a test, and have no excuse', async () => {
  const { url } = await site('<script>console.error("logged"); throw new Error("thrown")</script>');
  await expect(visit(url, /./)).rejects.toThrow('console error: logged\npage error: thrown');
});

test('a CSP violation fails a test, even one that the page catches', async () => {
  const { url } = await site('<script>try { new Function("") } catch {}</script>', {
    'content-security-policy': "script-src 'unsafe-inline'",
  });
  await expect(visit(url)).rejects.toThrow('CSP violation: script-src eval');
});

test('a request to another origin fails a test, and is not sent', async () => {
  const other = await site('');
  const { url } = await site(`<img src="${other.url}pixel">`);
  await expect(visit(url, /./)).rejects.toThrow(`outside request: ${other.url}pixel`);
  expect(other.asked).toEqual([]);
});

test('a failed request fails a test, unless its very reason is excused', async () => {
  const { url } = await site('gone', {}, 404);
  await expect(visit(url, /401/)).rejects.toThrow('404');
  await expect(visit(url, /404/)).resolves.toBeUndefined();
});

test('axe-core reports faint text', async () => {
  const { url } = await site('<p style="color: #ddd">Hard to read</p>');
  await inBrowser(async ({ open }) => {
    expect((await accessibilityFaults(await open(url))).join()).toContain('color-contrast at p');
  });
});
