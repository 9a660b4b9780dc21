import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { pino } from 'pino';
import { kafkaSchema } from '../../schemas/kafka.js';
import { Member } from '../../services/kafka/kafkajs/consumer.js';

// A coordinator that has restarted refuses a heartbeat, and then takes the member back unasked.
test('a batch that a refused heartbeat cut short makes kafkajs join again', async () => {
  const listeners = new Map();
  const refusal = Object.assign(new Error('not now'), { type: 'NOT_COORDINATOR_FOR_GROUP' });
  const refusals = [refusal];
  const nothing = async () => {};
  let eachBatch: (payload: object) => Promise<void>;
  let resume: () => void;
  const resumed = new Promise<void>((resolve) => {
    resume = resolve;
  });
  const consumer = {
    ...{ connect: nothing, subscribe: nothing, disconnect: nothing, pause: nothing, seek: nothing },
    events: { GROUP_JOIN: 'join' },
    resume,
    on: (event, listener) => listeners.set(event, listener) && nothing,
    async run(config) {
      eachBatch = config.eachBatch;
      listeners.get('join')({ payload: { memberAssignment: { input: [0] } } });
    },
  };
  const member = new Member(
    {
      kafka: { consumer: () => consumer },
      settings: kafkaSchema.parse({}),
      log: pino({ level: 'silent' }),
      describe: async () => [{ topic: 'input', partition: 0, low: 0, high: 1 }],
    },
    {
      topics: ['input'],
      assign: async () => new Map([['input/0', 0]]),
      handle: (_, revoked) => once(revoked, 'abort').then(() => undefined),
    },
  );
  const stopping = new AbortController();
  const ended = member.run(stopping.signal);
  await resumed;

  const messages = [{ offset: '0' }];
  const reading = eachBatch({
    batch: { topic: 'input', partition: 0, fetchedOffset: '0', messages, lastOffset: () => '0' },
    heartbeat: async () => {
      if (refusals.length > 0) throw refusals.pop();
    },
  });
  await expect(reading).rejects.toBe(refusal);
  stopping.abort();
  await ended;
});
