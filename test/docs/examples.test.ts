import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { load } from 'js-yaml';
import { configSchema } from '../../schemas/config.js';

/** The YAML blocks of a page, without Alertmanager's routes. Helm's values hold theirs in `config`. */
function configsIn(page: string): unknown[] {
  const blocks = readFileSync(page, 'utf8').matchAll(/^ *```yaml\n(.*?)^ *```/gms);
  return Array.from(blocks, ([, text = '']) => load(text) as Record<string, unknown>)
    .filter(({ routes }) => !routes)
    .map((block) => block.config ?? block);
}

test.each([
  'docs/alerts.md',
  'docs/configuration.md',
  'docs/deploying.md',
  'docs/kafka-security.md',
  'docs/guides/extend.md',
  'docs/guides/fleet.md',
  'docs/guides/one-cluster.md',
])('each config in %s is valid', (page) => {
  const configs = configsIn(page);
  expect(configs.length).toBeGreaterThan(0);
  for (const config of configs) expect(configSchema.safeParse(config).error).toBeUndefined();
});
