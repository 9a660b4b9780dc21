// Sends messages and dead letters within the size that a topic accepts.

import {
  type Broker,
  type KafkaRecord,
  type Message,
  TooLargeError,
  type TopicPartition,
} from './broker.js';

/** Under the 1 MiB that a broker accepts in one batch by default, even if nothing compresses. */
const SEND_BYTES = 900_000;
const FRAMING_BYTES = 32;
const HEADERS_BYTES = 2048;

/** Leaves room for headers and framing in that 1 MiB. */
export const MAX_MESSAGE_BYTES = 900_000;

export const sizeOf = ({ key, value }: Message): number =>
  Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '');

/**
 * Sends messages in order, in requests that the topic will accept. A message that is too large by
 * itself is replaced by its `standIn`, if there is one.
 */
export async function sendAll(
  broker: Broker,
  topic: string,
  messages: Message[],
  standIn?: (message: Message) => Message,
): Promise<void> {
  // A topic may have a lower limit than the default.
  const send = async (request: Message[]): Promise<void> => {
    try {
      await broker.produce(topic, request);
    } catch (error) {
      if (!(error instanceof TooLargeError)) throw error;
      if (request.length > 1) {
        const half = Math.ceil(request.length / 2);
        await send(request.slice(0, half));
        await send(request.slice(half));
      } else if (standIn) await broker.produce(topic, request.map(standIn));
      else throw error;
    }
  };
  const requests: Message[][] = [];
  let requestBytes = Infinity;
  for (const message of messages) {
    const bytes = sizeOf(message) + (message.headers ? HEADERS_BYTES : FRAMING_BYTES);
    if (requestBytes + bytes > SEND_BYTES) {
      requests.push([]);
      requestBytes = 0;
    }
    requests.at(-1)?.push(message);
    requestBytes += bytes;
  }
  for (const request of requests) await send(request);
}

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
