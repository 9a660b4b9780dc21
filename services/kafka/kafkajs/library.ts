// kafkajs, with two slow parts of its producer replaced. Its other modules take hold of these as
// they load, so no other file imports more than types from it.
import { createRequire } from 'node:module';
import type { Message, PartitionerArgs } from 'kafkajs';
import { type Encoded, encodeRecord, type OutgoingRecord } from './records.js';

const require = createRequire(import.meta.url);
const pathOf = (module: string): string => require.resolve(`kafkajs/src/${module}`);

export const privateModule = <Exports>(module: string): Exports => require(pathOf(module));

/** Replaces what a private module exports, for whoever has yet to load it. */
export function replaceModule<Exports>(
  module: string,
  replace: (original: Exports) => Exports,
): void {
  const exports = replace(privateModule(module));
  Object.assign(require.cache[pathOf(module)] ?? {}, { exports });
}

interface Ungrouped extends Omit<PartitionerArgs, 'message'> {
  messages: Message[];
  partitioner(request: PartitionerArgs): number;
}

/** kafkajs copies a partition's whole list for each message that it adds. */
function groupByPartition(request: Ungrouped): Record<number, Message[]> {
  const { topic, partitionMetadata, messages, partitioner } = request;
  const groups: Record<number, Message[]> = {};
  for (const message of messages) {
    const partition = partitioner({ topic, partitionMetadata, message });
    groups[partition] ??= [];
    groups[partition].push(message);
  }
  return groups;
}

replaceModule('producer/groupMessagesPerPartition', () => groupByPartition);
replaceModule<(record: OutgoingRecord) => Encoded>(
  'protocol/recordBatch/record/v0',
  (encode) => (record) => (record.headers ? encode(record) : encodeRecord(record)),
);

export const kafkajs: typeof import('kafkajs') = require('kafkajs');
