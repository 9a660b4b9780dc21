import { CompressionTypes, type Message, type Producer } from 'kafkajs';

/** Half of the 1 MiB that a broker accepts in one batch by default. */
const SEND_BYTES = 512 * 1024;
const MESSAGE_OVERHEAD_BYTES = 512;

export type TextMessage = Message & { value: string };

/** Sends messages in order, in requests that a broker will accept. */
export async function sendAll(
  producer: Producer,
  topic: string,
  messages: TextMessage[],
): Promise<void> {
  const requests: TextMessage[][] = [];
  let requestBytes = Infinity;
  for (const message of messages) {
    const bytes = Buffer.byteLength(message.value) + MESSAGE_OVERHEAD_BYTES;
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
