// Builds the inspector as one script and one style sheet, which go inline into its page.
import { defineConfig } from 'vite';
import { chartGraphs } from './dist/services/diagram/graph.js';
import { layOut } from './dist/services/diagram/layout.js';

const CHARTS = 'virtual:charts';

const graphs = {};
const layouts = {};
for (const graph of chartGraphs()) {
  graphs[graph.id] = graph;
  layouts[graph.id] = await layOut(graph);
}

/** Gives the page the statecharts and their layouts, from the machines that `tsc` has just built. */
const charts = {
  name: 'charts',
  resolveId: (id) => (id === CHARTS ? `\0${CHARTS}` : null),
  load: (id) =>
    id === `\0${CHARTS}`
      ? `export const { graphs, layouts } = ${JSON.stringify({ graphs, layouts })};`
      : null,
};

export default defineConfig({
  plugins: [charts],
  logLevel: 'warn',
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  build: {
    outDir: 'dist/inspector',
    emptyOutDir: false,
    lib: {
      entry: 'services/inspector/web/main.tsx',
      formats: ['iife'],
      name: 'volstate',
      fileName: () => 'page.js',
      cssFileName: 'page',
    },
  },
});
