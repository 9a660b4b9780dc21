import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { load } from 'js-yaml';
import { configSchema } from '../../schemas/config.js';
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

test('its example is a valid config', () => {
  const [, example = ''] = /```yaml\n(.*?)```/s.exec(configurationPage()) ?? [];
  expect(configSchema.parse(load(example)).cluster).toBe('east');
});
