import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin, Kafka } from 'kafkajs';
import { UserError } from '../../program/user-error.js';
import { reasonOf, rootCause } from './errors.js';

/** Facts are keyed by cluster, so a broker that compacts by default would keep only the last. */
const TOPIC_CONFIG = [{ name: 'cleanup.policy', value: 'delete' }];

const CREATION_POLLS = 20;
const CREATION_POLL_MS = 250;

/** A topic that volstate may not describe is as good as missing. */
async function exists(admin: Admin, topic: string): Promise<boolean> {
  try {
    await admin.fetchTopicMetadata({ topics: [topic] });
    return true;
  } catch (error) {
    const { type } = rootCause(error);
    if (type === 'UNKNOWN_TOPIC_OR_PARTITION' || type === 'TOPIC_AUTHORIZATION_FAILED')
      return false;
    // It is being created.
    if (type === 'LEADER_NOT_AVAILABLE') return true;
    throw error;
  }
}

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
  pollMs = CREATION_POLL_MS,
): Promise<string[]> {
  const findMissing = async (): Promise<string[]> => {
    const missing: string[] = [];
    for (const topic of topics) if (!(await exists(admin, topic))) missing.push(topic);
    return missing;
  };
  const wanted = await findMissing();
  if (wanted.length === 0) return [];

  let refusal = 'the broker does not list them';
  try {
    await admin.createTopics({
      topics: wanted.map((topic) => ({ topic, configEntries: TOPIC_CONFIG })),
      waitForLeaders: false,
    });
  } catch (error) {
    const { errors = [error] } = error as { errors?: { type?: string }[] };
    // Another instance may have just created some of them.
    const refusals = errors.filter((each) => rootCause(each).type !== 'TOPIC_ALREADY_EXISTS');
    refusal = [...new Set(refusals.map(reasonOf))].join('; ');
    await promptAutoCreation(kafka, wanted);
  }
  let missing = await findMissing();
  for (let poll = 0; poll < CREATION_POLLS && missing.length > 0; poll++) {
    await sleep(pollMs);
    missing = await findMissing();
  }
  if (missing.length === 0) return wanted;
  throw new UserError(
    `create these Kafka topics, or give volstate access to them: ${missing.join(', ')} (creating them failed: ${refusal})`,
  );
}
