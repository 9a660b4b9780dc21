import { expect, test } from '@jest/globals';
import {
  EXPLAINED_ERRORS,
  KNOWN_ERRORS,
  recognise,
} from '../../services/diagnosis/causes/index.js';
import { classifyDriverError } from '../../services/ingest/catalogue/driver-errors.js';

test.each(EXPLAINED_ERRORS)('$system gives the cause of: $example', (error) => {
  const { error: found, name } = recognise(error.example) ?? {};
  expect(found).toBe(error);
  expect(error.cause.replace('$1', name ?? '$1')).not.toContain('$1');
  expect(error.steps({ name })).not.toEqual([]);
});

test.each(KNOWN_ERRORS.filter(({ problem }) => problem))(
  '$system gives the class $problem to: $example',
  ({ pattern, problem, during, example }) => {
    expect(example).toMatch(pattern);
    const namesHolder = /\(\?<(?:node|instance|pod)>/.test(pattern.source);
    for (const step of during) {
      const found = classifyDriverError(step, example);
      expect(found?.problem).toBe(problem);
      if (namesHolder) expect(found.holder).toBeDefined();
    }
  },
);

test('no pattern keeps a position between messages', () => {
  expect(KNOWN_ERRORS.filter(({ pattern }) => pattern.global || pattern.sticky)).toEqual([]);
});

test("one system's cause goes with the holder that a shared wording names", () => {
  const text = 'VolumeInUse: vol-1 is in use. The volume is currently attached to instance "i-0b2"';
  expect(recognise(text).error.system).toBe('AWS EBS');
  expect(classifyDriverError('attach', text).holder).toEqual({ instance: 'i-0b2' });
});

test('a missing device outranks a missing volume, wherever their entries stand', () => {
  const text = 'Failed to find device path /dev/xvdae: InvalidVolume.NotFound';
  expect(classifyDriverError('mount', text).problem).toBe('deviceMissing');
  expect(classifyDriverError('attach', text).problem).toBe('volumeMissing');
});
