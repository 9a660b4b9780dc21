// Runs one test file after another with jest-circus, and undoes what each left behind.
import { register } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { getState, resetState, run } from 'jest-circus';
import { tuneOptimiser } from '../../dist/services/program/optimiser.js';
import { jest } from './globals.js';
import { fileResult } from './result.js';

// The workers fill the cores, so the optimiser's time is theirs too.
tuneOptimiser();
register('./module-hooks.js', import.meta.url);
process.setSourceMapsEnabled(true);
Error.stackTraceLimit = 30;

const ORIGINAL_ENV = { ...process.env };
let filesLoaded = 0;

/** Errors of no test. One that comes between two files fails the next. */
const strayErrors = [];
process.on('uncaughtException', (error) => {
  (getState().currentlyRunningTest?.errors ?? strayErrors).push(error);
});

function restoreProcess() {
  jest.useRealTimers();
  jest.restoreAllMocks();
  for (const name of Object.keys(process.env))
    if (!(name in ORIGINAL_ENV)) delete process.env[name];
  Object.assign(process.env, ORIGINAL_ENV);
}

export async function runFile({ path, config, testNamePattern, testTimeout }) {
  const startMs = Date.now();
  resetState();
  Object.assign(getState(), {
    testTimeout: testTimeout ?? getState().testTimeout,
    testNamePattern: testNamePattern ? new RegExp(testNamePattern, 'i') : null,
  });
  try {
    await import(`${pathToFileURL(path)}?file=${++filesLoaded}`);
    const { testResults, unhandledErrors } = await run();
    // Node reports an unhandled rejection only after the turn in which it happened.
    await nextTurn();
    const errors = [
      ...unhandledErrors,
      ...strayErrors.splice(0).map((each) => each?.stack ?? each),
    ];
    return fileResult({ path, config, startMs, testResults, errors });
  } finally {
    restoreProcess();
  }
}
