// Node's module hooks for a worker: TypeScript, and a fresh copy of the test helpers for each file.
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { transformSync } from '@swc/core';

const TESTS = new URL('..', import.meta.url).href;
const STAND_INS = new Map([
  ['@jest/globals', new URL('globals.js', import.meta.url).href],
  ['virtual:charts', new URL('../inspector/built-charts.ts', import.meta.url).href],
]);

export function resolve(specifier, context, nextResolve) {
  if (STAND_INS.has(specifier)) return { url: STAND_INS.get(specifier), shortCircuit: true };
  if (!/^\.\.?\/.*\.js$/.test(specifier)) return nextResolve(specifier, context);
  const source = new URL(specifier.replace(/js$/, 'ts'), context.parentURL);
  if (source.href.includes('/node_modules/') || !existsSync(source)) {
    return nextResolve(specifier, context);
  }
  // A helper registers its `afterEach` as it loads. The query names the file that it does so for.
  if (source.href.startsWith(TESTS)) source.search = new URL(context.parentURL).search;
  return { url: source.href, shortCircuit: true };
}

export function load(url, context, nextLoad) {
  if (!new URL(url).pathname.endsWith('.ts')) return nextLoad(url, context);
  const filename = fileURLToPath(url);
  const { code } = transformSync(readFileSync(filename, 'utf8'), {
    filename,
    swcrc: false,
    sourceMaps: 'inline',
    inlineSourcesContent: false,
    jsc: { parser: { syntax: 'typescript' }, target: 'es2022' },
  });
  return { format: 'module', source: code, shortCircuit: true };
}
