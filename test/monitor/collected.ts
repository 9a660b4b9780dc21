// A story as a collector would send it, and the ways in which such records reach the monitor.
import { objectKindSchema } from '../../schemas/fact.js';
import { ingestRecord } from '../../services/ingest/record.js';
import { file, read } from '../ingest/files-support.js';
import { Cluster } from '../scenarios/cluster.js';
import { timestamp } from '../scenarios/feed.js';
import { newest, StoredFleet } from './support.js';

export const KINDS = objectKindSchema.options;
export const INPUT = 'in/0';
export const timeAt = (second) => Date.parse(timestamp(second));

export class Collected extends Cluster {
  /** Sends one record, unless the collector is away. */
  send(record) {
    this.lines ??= [];
    this.lines.push(JSON.stringify({ observedAt: timestamp(this.now), collector: 'c', ...record }));
  }

  emit(type, object) {
    this.etcd ??= new Map();
    if (type === 'DELETED') this.etcd.delete(object.metadata.uid);
    else this.etcd.set(object.metadata.uid, object);
    if (this.isWatching) this.send({ type, object });
  }

  /** Lets time pass, with a heartbeat or else a bookmark every ten seconds. */
  until(second) {
    for (let at = (Math.floor(this.now / 10) + 1) * 10; at <= second; at += 10) {
      this.at(at).send(this.beats ? { type: 'HEARTBEAT' } : { type: 'BOOKMARK', object: {} });
    }
    return this.at(second);
  }

  items(kind) {
    for (const object of this.etcd.values())
      if (object.kind === kind) this.send({ type: 'ADDED', object });
  }

  /** Lists the kinds side by side. `edit` gets the list's lines, and gives those that are sent. */
  list(edit = (lines) => lines, kinds = KINDS) {
    const before = this.lines ?? [];
    this.lines = [];
    for (const kind of kinds) this.send({ type: 'LIST_START', kind });
    for (const kind of kinds) {
      this.items(kind);
      this.send({ type: 'LIST_END', kind });
    }
    this.lines = [...before, ...edit(this.lines)];
    this.isWatching = true;
    return this;
  }

  unseen(action) {
    this.isWatching = false;
    action();
    this.isWatching = true;
  }
}

/** `web` runs on `data`, all is listed at second 5, and it is now second 60. */
export function collected({ beats = true } = {}) {
  const c = new Collected();
  c.beats = beats;
  const data = c.volume('data');
  const web = c.pod('web', data).on(c.a);
  c.start(web, data, c.a);
  c.at(5).list().until(60);
  return { c, data, web };
}

function monitor(facts, restartEvery = Number.POSITIVE_INFINITY) {
  const fleet = new StoredFleet();
  const changes = facts.flatMap((fact, index) => {
    if (index % restartEvery === 1) fleet.restart();
    return fleet.apply(fact);
  });
  fleet.restart();
  const findings = newest(changes);
  const gist = findings
    .filter(({ rule }) => rule !== 'source-silent')
    .map(
      ({ rule, status, certainty }) => `${rule} ${certainty === 'suspected' ? certainty : status}`,
    )
    .sort();
  return { findings, gist, fleet, state: fleet.fleet.caches()[0] };
}

/** Lines as ingest reads them from Kafka, each when it is sent. An object stands for its own fact. */
export function liveFacts(lines) {
  let wallAt = 0;
  return lines.flatMap((line, offset) => {
    if (typeof line !== 'string') return [{ v: 1, at: wallAt, receivedAt: wallAt, ...line }];
    const sentAt = Date.parse(/"observedAt":"([^"]+)"/.exec(line)?.[1]);
    if (sentAt > wallAt) wallAt = sentAt;
    const origin = { source: INPUT, line: offset, cluster: 'default', receivedAt: wallAt };
    const mark = { v: 1, kind: 'CaughtUp', cluster: '*', source: 'ingest', at: wallAt };
    const caughtUp = { ...mark, receivedAt: wallAt, inputs: [INPUT], caughtUp: [INPUT] };
    return [...ingestRecord(line, origin).facts, caughtUp];
  });
}

const unnamed = (lines) =>
  lines.map((line) => (typeof line === 'string' ? line.replace('"collector":"c",', '') : line));

export const LIVE_ROUTES = {
  'a named collector': (lines) => monitor(liveFacts(lines)),
  'an unnamed collector, with restarts': (lines) => monitor(liveFacts(unnamed(lines)), 7),
};
export const ROUTES = {
  'a file': async (lines) => monitor((await read(file('collected.jsonl', lines))).facts),
  ...LIVE_ROUTES,
};
