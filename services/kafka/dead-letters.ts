import type { Broker, KafkaRecord, Message, TopicPartition } from './broker.js';
import { MAX_MESSAGE_BYTES, sendAll, sizeOf } from './send.js';

export interface DeadLetter extends TopicPartition {
  record: KafkaRecord;
  reason: string;
}

const MAX_REASON_LENGTH = 300;

/** Says where the record is, without holding it. */
function toPointer(message: Message): Message {
  const headers = { ...message.headers, volstate_omitted_bytes: String(sizeOf(message)) };
  return { key: null, value: '', headers };
}

function toMessage({ topic, partition, record, reason }: DeadLetter): Message {
  const headers = {
    volstate_topic: topic,
    volstate_partition: String(partition),
    volstate_offset: String(record.offset),
    volstate_reason: reason.slice(0, MAX_REASON_LENGTH),
  };
  const message = { key: record.key, value: record.value, headers };
  return sizeOf(message) > MAX_MESSAGE_BYTES ? toPointer(message) : message;
}

/** A record that the topic refuses for its size goes as a pointer, so it never blocks the input. */
export function sendDeadLetters(
  broker: Broker,
  topic: string,
  letters: DeadLetter[],
): Promise<void> {
  return sendAll(broker, topic, letters.map(toMessage), toPointer);
}
