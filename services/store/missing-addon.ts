import { createRequire } from 'node:module';
import { join } from 'node:path';

/** The addon was never built, because install scripts were off, or was built for another Node. */
const ADDON_FAILURE = /better_sqlite3\.node/;

/** What to do, if this message says that SQLite's native addon did not load. */
export function explainMissingAddon(message: string): string | undefined {
  if (!ADDON_FAILURE.test(message)) return undefined;
  const manifest = createRequire(import.meta.url).resolve('better-sqlite3/package.json');
  const installedIn = join(manifest, '../../..');
  return (
    `the SQLite addon is not built for Node ${process.version}: in ${installedIn}, run ` +
    '"npm rebuild better-sqlite3 --ignore-scripts=false" (if npm blocks its script, ' +
    '"npm approve-scripts better-sqlite3" first)'
  );
}
