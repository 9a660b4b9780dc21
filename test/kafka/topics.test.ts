import { expect, jest, test } from '@jest/globals';
import { ensureTopics } from '../../services/kafka/kafkajs/topics.js';

const TOPICS = ['events', 'facts', 'dead'];
const refusal = (type: string, message: string) => Object.assign(new Error(message), { type });
const DENIED = refusal('TOPIC_AUTHORIZATION_FAILED', 'Topic authorization failed');
const EXISTS = refusal('TOPIC_ALREADY_EXISTS', 'Topic with this name already exists');

function fakeBroker(existing: string[], { errors = [], autoCreates = false, appears = [] } = {}) {
  const topics = [...existing];
  const admin = {
    async fetchTopicMetadata({ topics: [topic] }) {
      if (!topics.includes(topic)) throw refusal('UNKNOWN_TOPIC_OR_PARTITION', 'No such topic');
    },
    createTopics: jest.fn(async (request: { topics: { topic: string }[] }) => {
      topics.push(...appears);
      if (errors.length > 0) throw Object.assign(new Error('Topic creation errors'), { errors });
      topics.push(...request.topics.map(({ topic }) => topic));
    }),
  };
  const consumer = {
    connect: async () => {},
    disconnect: async () => {},
    async subscribe(request) {
      if (autoCreates) topics.push(...request.topics);
      throw new Error('no leader yet');
    },
  };
  return { admin, ensure: () => ensureTopics({ consumer: () => consumer }, admin, TOPICS, 0) };
}

test('topics that exist need no right to create', async () => {
  const { admin, ensure } = fakeBroker(TOPICS);
  expect(await ensure()).toEqual([]);
  expect(admin.createTopics).not.toHaveBeenCalled();
});

test('only the missing topics are created, and never compacted', async () => {
  const { admin, ensure } = fakeBroker(['events']);
  expect(await ensure()).toEqual(['facts', 'dead']);
  const configEntries = [{ name: 'cleanup.policy', value: 'delete' }];
  expect(admin.createTopics).toHaveBeenCalledWith({
    topics: [
      { topic: 'facts', configEntries },
      { topic: 'dead', configEntries },
    ],
    waitForLeaders: false,
  });
});

test("the broker's auto-creation stands in for a refused request", async () => {
  const { ensure } = fakeBroker([], { errors: [DENIED], autoCreates: true });
  expect(await ensure()).toEqual(TOPICS);
});

test('a refusal names exactly the topics to create, and why', async () => {
  await expect(fakeBroker(['events'], { errors: [DENIED, DENIED] }).ensure()).rejects.toThrow(
    ': facts, dead (creating them failed: Topic authorization failed)',
  );
});

test('a topic that another instance has just created is not asked for', async () => {
  const { ensure } = fakeBroker(['events'], { errors: [EXISTS, DENIED], appears: ['facts'] });
  await expect(ensure()).rejects.toThrow(
    'access to them: dead (creating them failed: Topic authorization failed)',
  );
});
