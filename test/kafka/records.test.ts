import { createRequire } from 'node:module';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { encodeRecord } from '../../services/kafka/kafkajs/records.js';

const encodeAsKafkajs = createRequire(import.meta.url)(
  'kafkajs/src/protocol/recordBatch/record/v0',
);

/** A varint takes another byte at 64, 8,192 and 1,048,576. */
const aroundSteps = [64, 8192, 1_048_576].flatMap((step) => [step - 1, step]);
const bytes = fc.oneof(
  fc.constantFrom(null, undefined, '', 'lone \ud800'),
  fc.string({ unit: 'binary', maxLength: 100, size: 'max' }),
  fc.uint8Array().map((array) => Buffer.from(array)),
  fc.constantFrom(...aroundSteps).map((length) => 'x'.repeat(length)),
);
const delta = fc.oneof(fc.nat(), fc.constantFrom(0, ...aroundSteps));

test("a record has the bytes that kafkajs's encoder gives it", () => {
  const records = fc.record({
    key: bytes,
    value: bytes,
    offsetDelta: delta,
    timestampDelta: delta,
  });
  fc.assert(
    fc.property(records, (record) => {
      expect(encodeRecord(record).buffer.equals(encodeAsKafkajs(record).buffer)).toBe(true);
    }),
    { seed: 1, numRuns: 500 },
  );
});
