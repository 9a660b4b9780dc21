// Keeps generated inputs between runs.
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { digestOf } from '../../../infra/digest.js';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
const FOLDER = join(ROOT, '.cache/bench');
const GENERATORS = ['test/bench/inputs', 'services/verify/simulator', 'machines/model'];
const LINES_PER_WRITE = 2000;

/**
 * The file called `name`, which must state every parameter. It is made again when a generator has
 * changed. `generate` gives its lines and the faults that they truly hold.
 */
export function cached(name, generate) {
  const path = join(FOLDER, name);
  const notePath = `${path}.note`;
  const digest = digestOf(GENERATORS.map((folder) => join(ROOT, folder)));
  if (fs.existsSync(path) && fs.existsSync(notePath)) {
    const note = JSON.parse(fs.readFileSync(notePath, 'utf8'));
    if (note.digest === digest) return { ...note, path };
  }
  console.error(`making ${name}`);
  fs.mkdirSync(FOLDER, { recursive: true });
  const { lines, faults } = generate();
  const draft = `${path}.${process.pid}`;
  const file = fs.openSync(draft, 'w');
  let records = 0;
  const pending = [];
  const flush = () => fs.writeFileSync(file, pending.splice(0).join(''));
  for (const line of lines) {
    records++;
    if (pending.push(`${line}\n`) === LINES_PER_WRITE) flush();
  }
  flush();
  fs.closeSync(file);
  fs.renameSync(draft, path);
  const note = { digest, records, bytes: fs.statSync(path).size, faults };
  fs.writeFileSync(notePath, JSON.stringify(note));
  return { ...note, path };
}
