// Builds what the package ships: the inspector's page, the command and the library.
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { basename, posix } from 'node:path';
import { defineConfig } from 'vite';
import { chartGraphs } from './dist/services/inspector/diagram/graph.js';
import { layOut } from './dist/services/inspector/diagram/layout.js';

const CHARTS = 'virtual:charts';

async function chartsModule() {
  const graphs = {};
  const layouts = {};
  for (const graph of chartGraphs()) {
    graphs[graph.id] = graph;
    layouts[graph.id] = await layOut(graph);
  }
  return `export const { graphs, layouts } = ${JSON.stringify({ graphs, layouts })};`;
}

/** Gives the page the statecharts and their layouts, from the machines that `tsc` has just built. */
const charts = {
  name: 'charts',
  resolveId: (id) => (id === CHARTS ? `\0${CHARTS}` : null),
  load: (id) => (id === `\0${CHARTS}` ? chartsModule() : null),
};

/** One script and one style sheet, which go inline into the page. */
const inspector = {
  build: {
    outDir: 'dist/inspector',
    emptyOutDir: false,
    // Laying out the charts is most of this build, which is no cause for a warning.
    rolldownOptions: { checks: { bundlerTimings: false } },
    lib: {
      entry: 'services/inspector/web/main.tsx',
      formats: ['iife'],
      name: 'volstate',
      fileName: () => 'page.js',
      cssFileName: 'page',
    },
  },
};

const forNode = (outDir, input) => ({
  ssr: true,
  target: 'node20',
  outDir,
  rolldownOptions: { input, output: { chunkFileNames: '[name]-[hash].js' } },
});

/**
 * Loading packages file by file would slow every command's start, so all but these are inlined.
 * One is an addon, and the repairs of kafkajs reach into its files.
 */
const NOT_INLINED = ['better-sqlite3', 'kafkajs'];

/** Each worker thread's file is an entry of its own, under its own name. */
const workers = Object.fromEntries(
  readdirSync('services', { recursive: true })
    .filter((file) => file.endsWith('worker.ts'))
    .map((file) => [basename(file, '.ts'), `services/${file}`]),
);

const COMMANDS = {
  volstate: 'services/cli/main.ts',
  'kubectl-volstate': 'services/cli/kubectl-plugin.ts',
};

const command = {
  consumer: 'server',
  resolve: { noExternal: true, external: NOT_INLINED },
  build: {
    // The code looks for its workers beside itself, and for the page in ../../inspector.
    ...forNode('dist/bundle/command', { ...COMMANDS, ...workers }),
    license: { fileName: 'licenses.md' },
  },
};

/** npm sets the mode only as it installs or links, and each build writes a new file. */
const executable = {
  name: 'executable',
  applyToEnvironment: ({ name }) => name === 'command',
  writeBundle({ dir }) {
    for (const name of Object.keys(COMMANDS)) chmodSync(`${dir}/${name}.js`, 0o755);
  },
};

/** It inlines no package, so that its schemas and machines share the user's zod and XState. */
const library = {
  consumer: 'server',
  build: forNode('dist/bundle/library', { index: 'services/library/index.ts' }),
};

/** Copies those of `tsc`'s declarations that the library's entry reaches. */
const libraryTypes = {
  name: 'library-types',
  applyToEnvironment: ({ name }) => name === 'library',
  generateBundle() {
    const paths = new Set(['services/library/index.d.ts']);
    for (const path of paths) {
      const source = readFileSync(`dist/${path}`, 'utf8');
      this.emitFile({ type: 'asset', fileName: `types/${path}`, source });
      for (const [, imported] of source.matchAll(/['"](\.\.?\/[^'"]+)\.js['"]/g)) {
        paths.add(posix.join(posix.dirname(path), `${imported}.d.ts`));
      }
    }
  },
};

export default defineConfig({
  plugins: [charts, executable, libraryTypes],
  logLevel: 'warn',
  // node-fetch's stand-in for Node's URL would have Node 22 warn that `punycode` is deprecated.
  resolve: { alias: { 'whatwg-url': 'node:url' } },
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  environments: { client: inspector, command, library },
  builder: {},
});
