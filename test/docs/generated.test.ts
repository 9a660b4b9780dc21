import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { commandsPage } from '../../services/manual/commands-page.js';
import { configurationPage } from '../../services/manual/configuration-page.js';

test('docs/commands.md is current; run `npm run docs`', async () => {
  const page = await commandsPage();
  expect(page).toContain('## volstate remove-cluster');
  expect(readFileSync('docs/commands.md', 'utf8')).toBe(page);
});

test('docs/configuration.md is current; run `npm run docs`', () => {
  expect(readFileSync('docs/configuration.md', 'utf8')).toBe(configurationPage());
});
