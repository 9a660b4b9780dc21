// What a test gets when it imports @jest/globals, made of Jest's own parts.
import { ModernFakeTimers } from '@jest/fake-timers';
import { ModuleMocker } from 'jest-mock';

export { jestExpect as expect } from '@jest/expect';
export { afterAll, afterEach, beforeAll, beforeEach, describe, test } from 'jest-circus';

const mocks = new ModuleMocker(globalThis);
const timers = new ModernFakeTimers({
  global: globalThis,
  // Node's own streams and sockets need these two.
  config: { fakeTimers: { doNotFake: ['nextTick', 'queueMicrotask'] } },
});

const methodsOf = (owner, names) =>
  Object.fromEntries(names.map((name) => [name, owner[name].bind(owner)]));

export const jest = {
  ...methodsOf(mocks, ['fn', 'spyOn', 'replaceProperty', 'clearAllMocks', 'restoreAllMocks']),
  ...methodsOf(timers, [
    'useFakeTimers',
    'useRealTimers',
    'setSystemTime',
    'advanceTimersByTime',
    'advanceTimersByTimeAsync',
    'getTimerCount',
  ]),
};
