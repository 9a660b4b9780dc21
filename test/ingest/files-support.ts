import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterAll } from '@jest/globals';
import { factSchema } from '../../schemas/fact.js';
import { readInputs } from '../../services/ingest/files.js';
import { at, iso } from './support.js';

export const folder = mkdtempSync(join(tmpdir(), 'volstate-'));
afterAll(() => rmSync(folder, { recursive: true }));

export function file(name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Array.isArray(content) ? content.join('\n') : content);
  return path;
}

export const node = (name, more, metadata = {}) =>
  JSON.stringify({
    type: 'ADDED',
    object: { kind: 'Node', metadata: { name, ...metadata } },
    ...more,
  });
export const seen = (name, seconds, more = {}) => node(name, { observedAt: iso(seconds), ...more });

export async function readWith(options, ...paths) {
  const warnings = [];
  const onUnreadable = (place, reason) => warnings.push(`${basename(place)} ${reason}`);
  const inputs = readInputs(paths, { cluster: 'default', onUnreadable, ...options });
  const facts = [];
  for await (const batch of inputs.batches) facts.push(...batch);
  for (const fact of facts) factSchema.parse(fact);
  const story = facts.map((fact) => `${fact.name ?? fact.kind}@${(fact.at - at(0)) / 1000}`);
  const { counts } = inputs;
  return { facts, story: story.join(' '), counts, warnings, shortfall: inputs.shortfall() };
}

export const read = (...paths) => readWith({}, ...paths);
