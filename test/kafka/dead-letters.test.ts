import { expect, test } from '@jest/globals';
import { TooLargeError } from '../../services/kafka/broker.js';
import { sendDeadLetters } from '../../services/kafka/send.js';

const letter = (offset: number, value: Buffer) => ({
  topic: 'in',
  partition: 1,
  record: { offset, key: Buffer.from('k'), value },
  reason: 'damaged',
});

test('a record that the topic refuses for its size becomes a pointer, and the rest stay whole', async () => {
  const accepted = [];
  const broker = {
    async produce(_topic, messages) {
      if (messages.some(({ value }) => value.length > 1000)) throw new TooLargeError();
      accepted.push(...messages);
    },
  };
  const binary = Buffer.from([0xff, 0, 0xfe]);
  const letters = [letter(1, binary), letter(2, Buffer.alloc(2000)), letter(3, binary)];
  await sendDeadLetters(broker, 'dead', letters);
  expect(accepted).toMatchObject([
    { key: Buffer.from('k'), value: binary, headers: { volstate_offset: '1' } },
    { key: null, value: '', headers: { volstate_offset: '2', volstate_omitted_bytes: '2001' } },
    { value: binary, headers: { volstate_offset: '3' } },
  ]);
});

test('any other refusal is thrown, so that the record is not committed', async () => {
  const error = new Error('not enough replicas');
  const broker = { produce: () => Promise.reject(error) };
  await expect(sendDeadLetters(broker, 'dead', [letter(1, Buffer.from('x'))])).rejects.toBe(error);
});
