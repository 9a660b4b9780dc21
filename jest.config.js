import { LONG, pathOf } from './test/runner/slow-files.js';

const LONG_FILES = LONG.map((name) => `<rootDir>${pathOf(name)}`);

const tier = (displayName, settings) => ({
  displayName,
  roots: ['<rootDir>/test'],
  runner: '<rootDir>/test/runner/runner.js',
  transform: {},
  ...settings,
});

export default {
  // Only a hang should reach it, also while other files share the cores.
  testTimeout: 300_000,
  testSequencer: '<rootDir>/test/runner/sequencer.js',
  projects: [
    tier('unit', {
      testMatch: ['<rootDir>/test/**/*.test.ts'],
      testPathIgnorePatterns: ['<rootDir>/test/system/', '<rootDir>/test/model/', ...LONG_FILES],
    }),
    tier('long', { testMatch: LONG_FILES }),
    tier('system', {
      testMatch: ['<rootDir>/test/system/**/*.test.ts'],
      globalSetup: '<rootDir>/test/system/set-up.js',
      globalTeardown: '<rootDir>/test/system/tear-down.js',
    }),
    tier('model', { testMatch: ['<rootDir>/test/model/**/*.test.ts'] }),
  ],
};
