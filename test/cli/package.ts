import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../pipeline/program.js';

export const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** The command as the package ships it. */
export const BIN = join(ROOT, manifest.bin.volstate);

/** The programs that docs/library.md shows. */
export const libraryExamples = () =>
  [...readFileSync(join(ROOT, 'docs/library.md'), 'utf8').matchAll(/```ts\n(.*?)```/gs)].map(
    ([, code]) => code,
  );
