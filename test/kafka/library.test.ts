// Other tests in this worker may have loaded kafkajs, so the built code runs in a new process.
import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';

const SCRIPT = `
  import { createRequire } from 'node:module';
  await import('./dist/services/kafka/kafkajs/broker.js');
  const { cache, resolve } = createRequire(import.meta.url);
  const loaded = Object.keys(cache);
  const isReplacedInTime = (module, user) =>
    loaded.indexOf(resolve('kafkajs/src/' + module)) < loaded.indexOf(resolve('kafkajs/src/' + user));
  console.log(isReplacedInTime('producer/groupMessagesPerPartition', 'producer/sendMessages'));
`;

test('nothing loads kafkajs before its parts are replaced', () => {
  const args = ['--input-type=module', '--eval', SCRIPT];
  expect(execFileSync(process.execPath, args, { encoding: 'utf8' })).toBe('true\n');
});
