// From what jest-circus found in a file to what Jest's reporters read.
import { createEmptyTestResult } from '@jest/test-result';
import { formatResultsErrors } from 'jest-message-util';

function caseResult({ testPath: [, ...titles], status, errors, duration }) {
  const outcome = status === 'done' ? 'passed' : 'pending';
  return {
    ancestorTitles: titles.slice(0, -1),
    title: titles.at(-1),
    fullName: titles.join(' '),
    status: errors.length > 0 ? 'failed' : outcome,
    duration,
    failureMessages: errors,
    failureDetails: [],
  };
}

/** `errors` are those outside any test, such as in `afterAll`. They count as one failed test. */
export function fileResult({ path, config, startMs, testResults, errors }) {
  const cases = testResults.map(caseResult);
  if (errors.length > 0) {
    cases.push(caseResult({ testPath: ['', 'outside the tests'], errors: errors.map(String) }));
  }
  const count = (status) => cases.filter((each) => each.status === status).length;
  const endMs = Date.now();
  const runtime = endMs - startMs;
  return {
    ...createEmptyTestResult(),
    testFilePath: path,
    displayName: config.displayName,
    testResults: cases,
    numPassingTests: count('passed'),
    numFailingTests: count('failed'),
    numPendingTests: count('pending'),
    failureMessage: formatResultsErrors(cases, config, { noStackTrace: false }, path),
    perfStats: {
      start: startMs,
      end: endMs,
      runtime,
      slow: runtime > config.slowTestThreshold * 1000,
    },
  };
}
