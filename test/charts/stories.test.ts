import { expect, test } from '@jest/globals';
import { stories, triggerOf } from './watched.js';

test.each(stories)('$title', ({ takes, never = [], taken }) => {
  const triggers = taken.map(triggerOf);
  const missing = triggers.reduce((left, each) => (each === left[0] ? left.slice(1) : left), takes);
  expect({ triggers, missing }).toEqual({ triggers, missing: [] });
  expect(triggers.filter((each) => never.includes(each))).toEqual([]);
});
