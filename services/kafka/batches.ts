import type { EachBatchPayload, KafkaMessage } from 'kafkajs';

const MESSAGES_PER_STEP = 500;

/** Works through a batch in steps, with heartbeats so that a long one keeps its partition. */
export async function inSteps(
  { batch, heartbeat, resolveOffset }: EachBatchPayload,
  step: (messages: KafkaMessage[]) => Promise<void>,
): Promise<void> {
  for (let start = 0; start < batch.messages.length; start += MESSAGES_PER_STEP) {
    const messages = batch.messages.slice(start, start + MESSAGES_PER_STEP);
    await step(messages);
    const last = messages.at(-1);
    if (last) resolveOffset(last.offset);
    await heartbeat();
  }
}
