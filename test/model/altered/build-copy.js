// A copy of the built product, with some of its source changed.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** `edits` maps a file of the build to a function of its text. The copy stays near node_modules. */
export function alteredBuild(name, edits) {
  const root = join('.cache', 'altered', name);
  rmSync(root, { recursive: true, force: true });
  for (const folder of ['machines', 'schemas', 'services'])
    cpSync(join('dist', folder), join(root, folder), {
      recursive: true,
      filter: (path) => !/\.(map|d\.ts)$/.test(path),
    });
  for (const [file, edit] of Object.entries(edits)) {
    const before = readFileSync(join(root, file), 'utf8');
    const after = edit(before);
    if (after === before) throw new Error(`the change to ${file} no longer applies`);
    writeFileSync(join(root, file), after);
  }
  return root;
}
