// Kafka in memory. A rebalance waits for nobody, so every old owner may go on for a while.
import { type Broker, type Subscriber, sourceOf } from '../../services/kafka/broker.js';
import type { Random } from '../../services/verify/simulator/random.js';
import type { Scheduler } from './scheduler.js';

const SESSION_TIMEOUT_MS = 30_000;
const MAX_NOTICE_MS = 3000;
const FETCH_WAIT_MS = 1000;
const MAX_FETCH_RECORDS = 200;

/** The process that a client belongs to. */
export interface Host {
  /** Lets time pass. The process may be frozen or killed here. */
  wait(durationMs: number): Promise<void>;
  /** When it last could have sent a heartbeat. */
  readonly aliveAt: number;
}

class Partition {
  records = [];
  low = 0;
  /** Its leader answers no fetch. */
  isLate = false;
  constructor(
    readonly topic: string,
    readonly partition: number,
  ) {}

  get offsets() {
    const { topic, partition, low, records } = this;
    return { topic, partition, low, high: records.length };
  }
}

class Group {
  members = [];
  generation = 0;
  readonly committed = new Map<string, number>();
}

const hash = (key: string) => [...key].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
const bytes = (text) => (text === null ? null : Buffer.from(text));

export class MemoryKafka {
  isDown = false;
  /** It refuses every write. */
  leaderlessTopic: string | undefined;
  /** The chance that a request is lost, and again that its answer is. */
  lossRate = 0;
  private readonly topics = new Map<string, Partition[]>();
  private readonly groups = new Map<string, Group>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly random: Random,
    private readonly partitionsPerTopic = 2,
  ) {}

  partitions(topic: string) {
    if (!this.topics.has(topic)) this.create(topic);
    return this.topics.get(topic);
  }

  /** Also makes a topic anew, as if it had been deleted. */
  create(topic: string) {
    const partitions = Array.from({ length: this.partitionsPerTopic }, (_, partition) => {
      return new Partition(topic, partition);
    });
    this.topics.set(topic, partitions);
  }

  append(topic: string, { key, value, headers, partition }) {
    const partitions = this.partitions(topic);
    const { records } = partitions[partition ?? hash(String(key)) % partitions.length];
    const timestamp = this.scheduler.now;
    records.push({
      offset: records.length,
      timestamp,
      key: bytes(key),
      value: bytes(value),
      headers,
    });
  }

  rebalance(groups = [...this.groups.values()]) {
    for (const group of groups) {
      group.generation++;
      for (const member of group.members) member.notify();
    }
  }

  /** Drops the members whose session has run out. */
  expireSessions() {
    for (const group of this.groups.values()) {
      const alive = group.members.filter(
        ({ host }) => this.scheduler.now - host.aliveAt <= SESSION_TIMEOUT_MS,
      );
      if (alive.length === group.members.length) continue;
      this.rebalance([group]);
      group.members = alive;
    }
  }

  client(host: Host): Broker {
    return {
      connect: async () => [],
      offsets: (topic) => this.request(host, () => this.partitions(topic).map((p) => p.offsets)),
      produce: (topic, messages) =>
        this.request(host, () => {
          if (topic === this.leaderlessTopic) throw new Error('the partition has no leader');
          for (const message of messages) this.append(topic, message);
        }),
      consume: (subscriber, signal) => this.consume(host, subscriber, signal),
      close: async () => {},
    };
  }

  private async request(host: Host, work) {
    await host.wait(this.random.whole(1, 20));
    const mayBeLost = () => {
      if (this.lossRate > 0 && this.random.chance(this.lossRate))
        throw new Error('the request timed out');
    };
    if (this.isDown) throw new Error('the brokers are down');
    mayBeLost();
    const answer = work();
    await host.wait(1);
    mayBeLost();
    return answer;
  }

  private async consume(host: Host, subscriber: Subscriber, signal: AbortSignal) {
    const group = this.groups.get(subscriber.groupId) ?? new Group();
    this.groups.set(subscriber.groupId, group);
    let assignment = new AbortController();
    const member = {
      host,
      notify: () => {
        const ended = assignment;
        host.wait(this.random.whole(1, MAX_NOTICE_MS)).then(() => ended.abort());
      },
    };
    signal.addEventListener('abort', () => assignment.abort());
    while (!signal.aborted) {
      await host.wait(this.isDown ? FETCH_WAIT_MS : 100);
      if (this.isDown) subscriber.dropOut();
      if (this.isDown || signal.aborted) continue;
      if (!group.members.includes(member)) {
        this.rebalance([group]);
        group.members.push(member);
      }
      assignment = new AbortController();
      const place = group.members.indexOf(member);
      const partitions = subscriber.topics
        .flatMap((topic) => this.partitions(topic))
        .filter((_, index) => index % group.members.length === place);
      await this.read(host, subscriber, group, partitions, assignment.signal);
      assignment.abort();
    }
    group.members = group.members.filter((each) => each !== member);
    this.rebalance([group]);
  }

  /** Returns when the assignment has ended, or a position is out of range. */
  private async read(host: Host, subscriber: Subscriber, group: Group, assigned, revoked) {
    const { generation, committed } = group;
    const commit = async (source: string, offset: number) => {
      if (!subscriber.commits) return;
      await this.request(host, () => {
        if (group.generation === generation) committed.set(source, offset);
      }).catch(() => undefined);
    };
    const positions = await subscriber.assign(
      assigned.map(({ offsets }) => ({ ...offsets, committed: committed.get(sourceOf(offsets)) })),
      revoked,
    );
    if (!positions) return;
    for (const [source, offset] of positions) await commit(source, offset);
    while (!revoked.aborted && !this.isDown) {
      const batches = [];
      for (const { topic, partition } of assigned) {
        const { records, low, isLate } = this.partitions(topic)[partition];
        const fromOffset = positions.get(sourceOf({ topic, partition }));
        if (isLate) continue;
        if (fromOffset < low || fromOffset > records.length) return;
        const fetched = records.slice(
          fromOffset,
          fromOffset + this.random.whole(1, MAX_FETCH_RECORDS),
        );
        const nextOffset = fromOffset + fetched.length;
        if (fetched.length > 0)
          batches.push({
            topic,
            partition,
            fromOffset,
            nextOffset,
            high: records.length,
            records: fetched,
          });
      }
      const isBehind = batches.some(({ nextOffset, high }) => nextOffset < high);
      for (const batch of batches) {
        await host.wait(1);
        const position = await subscriber.handle(batch, revoked);
        if (position === undefined) return;
        positions.set(sourceOf(batch), position);
        await commit(sourceOf(batch), position);
      }
      await host.wait(isBehind ? 1 : FETCH_WAIT_MS);
    }
  }
}
