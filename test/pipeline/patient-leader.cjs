// Loaded into `serve` by the tests. librdkafka's mock cluster refuses a follower whose SyncGroup
// comes after the leader's, so the leader waits.
const { setTimeout: sleep } = require('node:timers/promises');
const assigners = require('kafkajs/src/consumer/assigners');

const FOLLOWER_HEAD_START_MS = 200;
const { roundRobin } = assigners;

assigners.roundRobin = (options) => {
  const assigner = roundRobin(options);
  return {
    ...assigner,
    async assign(group) {
      if (group.members.length > 1) await sleep(FOLLOWER_HEAD_START_MS);
      return assigner.assign(group);
    },
  };
};
