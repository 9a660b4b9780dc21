import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { cannotRead, UserError } from '../program/user-error.js';
import { cannotMatter } from './unread-files.js';

export const STDIN = '-';
export const MAX_FILES = 200_000;

export function sourceOf(path: string): string {
  return path === STDIN ? 'stdin' : path;
}

export function tooManyFiles(): UserError {
  return new UserError(`more than the limit of ${MAX_FILES} files`);
}

/** One path as the user gave it. */
export interface Expanded {
  path: string;
  files: string[];
  /** Their size as stored. Missing for a pipe. */
  bytes: number | undefined;
}

/** Missing when some size is not known. */
export function totalBytes(expanded: Expanded[]): number | undefined {
  if (expanded.some(({ bytes }) => bytes === undefined)) return undefined;
  return expanded.reduce((sum, { bytes = 0 }) => sum + bytes, 0);
}

/** The files that each path stands for: folders are walked in order, and no file comes twice. */
export function expandPaths(paths: string[]): Expanded[] {
  const seen = new Set<string>();
  const sizes = new Map<string, number>();
  let fileCount = 0;

  function expand(path: string, root: string): string[] {
    const named = path === root;
    try {
      const stats =
        path === STDIN ? undefined : statSync(path, { bigint: true, throwIfNoEntry: named });
      // Captures hold links to files that stayed behind on the node.
      if (!named && !stats) return [];
      const isFolder = stats?.isDirectory();
      // A pipe is read only when asked for by name: one met in a folder might never end.
      if (!named && !isFolder && !(stats?.isFile() && mayMatterIn(root, path))) return [];
      const identity = stats ? `${stats.dev}:${stats.ino}` : STDIN;
      if (seen.has(identity)) return [];
      seen.add(identity);
      if (isFolder) {
        return readdirSync(path)
          .filter((name) => !name.startsWith('.'))
          .sort()
          .flatMap((name) => expand(join(path, name), root));
      }
      if (stats) accessSync(path, constants.R_OK);
      if (stats?.isFile()) sizes.set(path, Number(stats.size));
      fileCount += 1;
      if (fileCount > MAX_FILES) throw tooManyFiles();
      return [path];
    } catch (error) {
      throw error instanceof UserError ? error : cannotRead(path, error);
    }
  }

  return paths.map((path) => {
    const files = expand(path, path);
    const bytes = files.reduce((sum, file) => sum + (sizes.get(file) ?? Number.NaN), 0);
    return { path, files, bytes: Number.isNaN(bytes) ? undefined : bytes };
  });
}

function mayMatterIn(root: string, path: string): boolean {
  return !cannotMatter(relative(root, path).replaceAll(sep, '/'));
}
