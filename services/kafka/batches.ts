import type { EachBatchPayload, KafkaMessage } from 'kafkajs';

/** A commit writes each volume that it touched once, so longer steps write less. */
export const MESSAGES_PER_STEP = 5000;

/** kafkajs sends a heartbeat only when asked, and only if one is due. */
const HEARTBEAT_CHECK_MS = 200;

/**
 * Works through a batch in steps, with heartbeats so that a long one keeps its partition. Nothing
 * more is fetched from its broker meanwhile, so a slow step holds the input back in Kafka.
 */
export async function inSteps(
  { batch, heartbeat, resolveOffset }: EachBatchPayload,
  step: (messages: KafkaMessage[]) => Promise<void>,
): Promise<void> {
  // A heartbeat that fails here is still due after the step, where its error is thrown.
  const timer = setInterval(() => heartbeat().catch(() => undefined), HEARTBEAT_CHECK_MS);
  try {
    for (let start = 0; start < batch.messages.length; start += MESSAGES_PER_STEP) {
      const messages = batch.messages.slice(start, start + MESSAGES_PER_STEP);
      await step(messages);
      const last = messages.at(-1);
      if (last) resolveOffset(last.offset);
      await heartbeat();
    }
  } finally {
    clearInterval(timer);
  }
}
