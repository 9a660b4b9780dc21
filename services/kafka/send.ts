import { CompressionTypes, type Message, type Producer } from 'kafkajs';

/** Under the 1 MiB that a broker accepts in one batch by default, even if nothing compresses. */
const SEND_BYTES = 900_000;
const FRAMING_BYTES = 32;
const HEADERS_BYTES = 2048;

/** Leaves room for headers and framing in that 1 MiB. */
export const MAX_MESSAGE_BYTES = 900_000;

export type TextMessage = Message & { value: string };

export const sizeOf = ({ key, value }: Pick<Message, 'key' | 'value'>): number =>
  Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '');

/** Sends messages in order, in requests that a broker will accept. */
export async function sendAll(
  producer: Producer,
  topic: string,
  messages: Message[],
): Promise<void> {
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
  for (const request of requests) {
    await producer.send({ topic, messages: request, compression: CompressionTypes.GZIP });
  }
}
