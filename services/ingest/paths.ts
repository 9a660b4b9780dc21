import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { cannotRead, UserError } from '../cli/user-error.js';

export const STDIN = '-';
const MAX_FILES = 10_000;

/** The files that each path stands for: folders are walked in order, and no file comes twice. */
export function expandPaths(paths: string[]): { path: string; files: string[] }[] {
  const seen = new Set<string>();
  let fileCount = 0;

  function expand(path: string, named: boolean): string[] {
    try {
      const stats = path === STDIN ? undefined : statSync(path, { bigint: true });
      const identity = stats ? `${stats.dev}:${stats.ino}` : STDIN;
      if (seen.has(identity)) return [];
      seen.add(identity);
      if (stats?.isDirectory()) {
        return readdirSync(path)
          .filter((name) => !name.startsWith('.'))
          .sort()
          .flatMap((name) => expand(join(path, name), false));
      }
      // A pipe is read only when asked for by name: one met in a folder might never end.
      if (!named && !stats?.isFile()) return [];
      if (stats) accessSync(path, constants.R_OK);
      fileCount += 1;
      if (fileCount > MAX_FILES) throw new UserError(`more than the limit of ${MAX_FILES} files`);
      return [path];
    } catch (error) {
      throw error instanceof UserError ? error : cannotRead(path, error);
    }
  }

  return paths.map((path) => ({ path, files: expand(path, true) }));
}
