import type { KafkaMessage, Message, Producer } from 'kafkajs';
import { rootCause } from './errors.js';
import { MAX_MESSAGE_BYTES, sendAll, sizeOf } from './send.js';

export interface DeadLetter {
  topic: string;
  partition: number;
  record: Pick<KafkaMessage, 'key' | 'value' | 'offset'>;
  reason: string;
}

const MAX_REASON_LENGTH = 300;
const TOO_LARGE = new Set(['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE']);

function headersOf({ topic, partition, record, reason }: DeadLetter): Record<string, string> {
  return {
    volstate_topic: topic,
    volstate_partition: String(partition),
    volstate_offset: record.offset,
    volstate_reason: reason.slice(0, MAX_REASON_LENGTH),
  };
}

/** Says where the record is, without holding it. */
function toPointer(letter: DeadLetter): Message {
  const headers = { ...headersOf(letter), volstate_omitted_bytes: String(sizeOf(letter.record)) };
  return { key: null, value: '', headers };
}

function toMessage(letter: DeadLetter): Message {
  const { key, value } = letter.record;
  if (sizeOf(letter.record) > MAX_MESSAGE_BYTES) return toPointer(letter);
  return { key, value, headers: headersOf(letter) };
}

/** A record that the topic refuses for its size goes as a pointer, so it never blocks the input. */
export async function sendDeadLetters(
  producer: Producer,
  topic: string,
  letters: DeadLetter[],
): Promise<void> {
  try {
    await sendAll(producer, topic, letters.map(toMessage));
  } catch (error) {
    if (!TOO_LARGE.has(rootCause(error).type ?? '')) throw error;
    if (letters.length === 1) await sendAll(producer, topic, letters.map(toPointer));
    else for (const letter of letters) await sendDeadLetters(producer, topic, [letter]);
  }
}
