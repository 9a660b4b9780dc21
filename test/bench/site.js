// A store and its topics, on which `serve` can be started, watched and started again.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { benchFile, sum } from './measure.js';

const POLL_MS = 20;
/** A search of a whole log takes seconds, which would count as the product's. */
const FACTS_SEARCHED = 1000;
const PATIENCE_MS = 600_000;

class Served {
  startAt = performance.now();
  problems = [];

  constructor(args, storePath, topic) {
    this.topic = topic;
    this.storePath = storePath;
    this.child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
    this.exited = once(this.child, 'close');
    createInterface(this.child.stdout).on('line', (line) => {
      this.url ??= /^Open the inspector at (\S+)/.exec(line)?.[1];
    });
    createInterface(this.child.stderr).on('line', (line) => {
      if (/\.ingest".*"joined the group"/.test(line)) this.joinedAt ??= performance.now();
      // Among them are gaps, which mean that the broker dropped records.
      if (!/^\{"level":"(info|warn)"/.test(line)) this.problems.push(line);
    });
  }

  /** Gives the time at which `probe` first held. */
  async until(what, probe, pollMs = POLL_MS) {
    for (const endAt = Date.now() + PATIENCE_MS; !(await probe()); await sleep(pollMs)) {
      const isRunning = this.child.exitCode === null && this.child.signalCode === null;
      assert(isRunning && this.problems.length === 0, `serve failed: ${this.problems.join('\n')}`);
      assert(Date.now() < endAt, `gave up waiting for ${what}`);
    }
    return performance.now();
  }

  ready() {
    return this.until('/readyz', async () => this.url && (await fetch(`${this.url}readyz`)).ok);
  }

  /** Waits until the store holds a fact of the input record at `offset`, or of a later one. */
  async committed(offset) {
    await this.until('the address', () => this.url);
    const store = new Sqlite(this.storePath, { readonly: true });
    const newest = store.prepare(`
      select (select body ->> 'line' from facts
              where log_partition = offsets.log_partition and body ->> 'source' = ?
                and log_offset > offsets.log_offset - ${FACTS_SEARCHED}
              order by log_offset desc limit 1)
      from offsets where log_partition in (select log_partition from clusters)`);
    const isThere = () =>
      newest
        .pluck()
        .all(`${this.topic}/0`)
        .some((line) => line !== null && line >= offset);
    return this.until(`record ${offset}`, isThere).finally(() => store.close());
  }

  async get(path) {
    const response = await fetch(this.url + path);
    assert(response.ok, `${path} answered ${response.status}`);
    return response.text();
  }

  /** How many records this instance has read, once it is sure that none was lost. */
  async recordsRead() {
    const metrics = await this.get('metrics');
    assert.doesNotMatch(metrics, /^volstate_gap_records_total/m);
    return Number(/^volstate_records_total.*"recognised"} (\d+)$/m.exec(metrics)?.[1]);
  }

  /** The findings about volumes, once it and the `others` have read every record between them. */
  async findingsAfter(records, others = []) {
    const counts = await Promise.all([this, ...others].map((served) => served.recordsRead()));
    assert.equal(sum(counts), records, 'not every record was read once');
    const { findings } = JSON.parse(await this.get('api/findings'));
    return findings.filter(({ rule }) => rule !== 'source-silent');
  }

  async memory() {
    this.child.send('memory');
    const [memory] = await once(this.child, 'message');
    return memory;
  }

  async cpuMs() {
    this.child.send('cpu');
    const [{ cpuMs }] = await once(this.child, 'message');
    return cpuMs;
  }

  async stop() {
    this.child.kill();
    await this.exited;
  }
}

export async function withSite({ main, nodeArgs }, broker, config, work) {
  const folder = mkdtempSync(join(tmpdir(), 'volstate-bench-'));
  const [storePath, configPath] = [join(folder, 'store.db'), join(folder, 'config.json')];
  const [factsTopic, findingsTopic, deadLetterTopic] = await Promise.all(
    [1, 2, 3].map(broker.newTopic),
  );
  const kafka = { factsTopic, findingsTopic, deadLetterTopic };
  writeFileSync(configPath, JSON.stringify({ ...config, kafka }));
  const group = `volstate-bench-${randomUUID()}`;
  const started = [];

  /** A restart keeps the groups, as a user's does. */
  function serve(topic, store = storePath) {
    const args = [
      ...[...nodeArgs, '--expose-gc', '--require', benchFile('probes/heap.cjs'), main, 'serve'],
      ...['--config', configPath, '--store', store, '--port', '0', '--kafka', broker.address],
      ...['--topic', topic, '--group', group],
    ];
    started.push(new Served(args, store, topic));
    return started.at(-1);
  }

  try {
    return await work({ serve, findingsTopic, group });
  } finally {
    for (const served of started) await served.stop();
    rmSync(folder, { recursive: true });
  }
}
