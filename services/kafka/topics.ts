import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin, Kafka } from 'kafkajs';
import { UserError } from '../cli/user-error.js';
import { reasonOf } from './client.js';

const CREATION_POLLS = 20;
const CREATION_POLL_MS = 250;

/** Subscribing asks for metadata in the way that makes a broker auto-create a topic. */
async function promptAutoCreation(kafka: Kafka, topics: string[]): Promise<void> {
  const consumer = kafka.consumer({ groupId: 'never-joined', allowAutoTopicCreation: true });
  try {
    await consumer.connect();
    // The request that starts the creation is often answered with an error.
    await consumer.subscribe({ topics }).catch(() => undefined);
  } finally {
    await consumer.disconnect();
  }
}

/** Makes sure that the topics exist, and returns those that had to be created. */
export async function ensureTopics(
  kafka: Kafka,
  admin: Admin,
  topics: string[],
): Promise<string[]> {
  const findMissing = async (): Promise<string[]> => {
    const existing = new Set(await admin.listTopics());
    return topics.filter((topic) => !existing.has(topic));
  };
  const wanted = await findMissing();
  if (wanted.length === 0) return [];

  let refusal = 'the broker does not list them';
  try {
    await admin.createTopics({ topics: wanted.map((topic) => ({ topic })) });
  } catch (error) {
    const [first = error] = (error as { errors?: unknown[] }).errors ?? [];
    refusal = reasonOf(first);
    await promptAutoCreation(kafka, wanted);
  }
  let missing = await findMissing();
  for (let poll = 0; poll < CREATION_POLLS && missing.length > 0; poll++) {
    await sleep(CREATION_POLL_MS);
    missing = await findMissing();
  }
  if (missing.length === 0) return wanted;
  throw new UserError(
    `create these Kafka topics, or give volstate access to them: ${missing.join(', ')} (creating them failed: ${refusal})`,
  );
}
