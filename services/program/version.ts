import { createRequire } from 'node:module';

// By the package's own name, which resolves the same from the sources and from the build.
export const VERSION: string = createRequire(import.meta.url)('volstate/package.json').version;
