// Builds the inspector as one script and one style sheet, which go inline into its page.
import { defineConfig } from 'vite';

export default defineConfig({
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
