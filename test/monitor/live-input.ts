import { objectKindSchema } from '../../schemas/fact.js';
import { ingestValue } from '../../services/ingest/record.js';
import { UnbrokenRun } from '../../services/kafka/progress.js';
import { newest, StoredFleet } from './support.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const INPUTS = ['in/0', 'in/1'];
const KINDS = objectKindSchema.options;

export const timeOf = (record) => Date.parse(record.observedAt);
export const gist = (findings) => findings.map(({ rule, status }) => `${rule} ${status}`).sort();

/** A monitor behind two input partitions, with a wall clock that the test moves. */
export class Live {
  fleet = new StoredFleet();
  changes = [];
  lagging = [];
  beating = false;
  /** How far the clocks of `serve` and of the senders are wrong. */
  errorMs = { serve: 0, sender: 0 };
  /** The offset of each partition's next record. Put one back to deliver again. */
  offsets = { 'in/0': 0, 'in/1': 0 };
  private run = new UnbrokenRun();

  constructor(wallAt) {
    this.wallAt = Math.floor(wallAt / SECOND) * SECOND;
  }

  get findings() {
    return newest(this.changes);
  }

  /** How far the cluster's clock is behind the true time. */
  get lagMs() {
    return this.wallAt - this.fleet.fleet.caches()[0].meta.clock;
  }

  send(record, source = 'in/0') {
    const receivedAt = this.wallAt + this.errorMs.serve;
    const recordedAt = this.wallAt + this.errorMs.sender;
    const line = this.offsets[source]++;
    const origin = { source, line, cluster: 'default', receivedAt, recordedAt };
    for (const fact of ingestValue(record, origin).facts)
      this.changes.push(
        ...this.fleet.apply(fact.kind === 'Heartbeat' ? { ...fact, input: source } : fact),
      );
  }

  collect(record) {
    const observedAt = new Date(this.wallAt + this.errorMs.sender).toISOString();
    this.send({ ...record, collector: 'main', observedAt });
  }

  /** Lists the objects as they stand after these records. */
  list(records) {
    const objects = new Map(records.map((record) => [record.object.metadata.uid, record]));
    for (const kind of KINDS) this.collect({ type: 'LIST_START', kind });
    for (const kind of KINDS) {
      for (const { type, object } of objects.values()) {
        if (type !== 'DELETED' && object.kind === kind) this.collect({ type: 'ADDED', object });
      }
      this.collect({ type: 'LIST_END', kind });
      this.wallAt += 3 * SECOND;
    }
    this.beating = true;
  }

  wait(durationMs, stepMs = 5 * SECOND) {
    for (const endAt = this.wallAt + durationMs; this.wallAt < endAt; ) {
      this.wallAt = Math.min(endAt, this.wallAt + stepMs);
      if (this.beating) this.collect({ type: 'HEARTBEAT' });
      const at = this.wallAt + this.errorMs.serve;
      // Long steps stand for many marks, as those of an earlier release do.
      const since = stepMs <= 5 * SECOND ? this.run.extendTo(at) : undefined;
      const caughtUp = INPUTS.filter((input) => !this.lagging.includes(input));
      const mark = { v: 1, kind: 'CaughtUp', cluster: '*', source: 'ingest', at, receivedAt: at };
      this.changes.push(...this.fleet.apply({ ...mark, since, inputs: INPUTS, caughtUp }));
    }
  }

  /** Sends each record when it happened. */
  follow(records, send = (record) => this.send(record)) {
    for (const record of records) {
      this.wait(timeOf(record) - this.wallAt);
      send(record);
    }
  }
}
