// What writes to the input topic: a collector or a shipper, each following a recording.
import { objectKindSchema } from '../../schemas/fact.js';
import { recordingFrom } from '../monitor/support.js';
import { INPUT, type Site, START_AT } from './site.js';

const HEARTBEAT_MS = 10_000;
const RETRY_MS = 4000;

/** A recording's changes within `durationMs`, moved to begin at `startAt`. Then nothing changes. */
export function changesOf(name: string, startAt: number, durationMs = Infinity) {
  return recordingFrom(name, startAt)
    .map(({ observedAt, type, object }) => ({ at: Date.parse(observedAt), type, object }))
    .filter(({ at }) => at <= startAt + durationMs);
}

/** Sends each change as it happens, in order, and keeps them while the brokers are down. */
export class Shipper {
  clockErrorMs = 0;
  /** It cannot reach the brokers, though they are up. */
  isCutOff = false;
  /** Stands between the sender and the topic. */
  mangle = (line: string) => [line];
  readonly sent: string[] = [];
  private readonly backlog: string[] = [];

  constructor(
    protected readonly site: Site,
    readonly cluster: string,
    readonly partition: number,
    changes = [],
  ) {
    for (const change of changes) site.scheduler.at(change.at, () => this.observe(change));
  }

  protected observe({ type, object }) {
    this.send({ type, object });
  }

  protected send(record) {
    const observedAt = new Date(this.site.scheduler.now + this.clockErrorMs).toISOString();
    const line = JSON.stringify({ observedAt, cluster: this.cluster, ...record });
    this.write(this.mangle(line));
  }

  write(lines: string[]) {
    const isRetrying = this.backlog.length > 0;
    this.backlog.push(...lines);
    if (!isRetrying) this.flush();
  }

  private flush() {
    const { kafka, scheduler } = this.site;
    if (this.backlog.length > 0 && (kafka.isDown || this.isCutOff)) {
      scheduler.after(RETRY_MS, () => this.flush());
      return;
    }
    for (const value of this.backlog.splice(0)) {
      kafka.append(INPUT, { key: this.cluster, value, partition: this.partition });
      this.sent.push(value);
    }
  }
}

/** Also lists the cluster whenever it starts, and sends heartbeats. */
export class Collector extends Shipper {
  private readonly objects = new Map();
  private run = 0;
  private isUp = false;

  constructor(site: Site, cluster: string, partition: number, changes = []) {
    super(site, cluster, partition, changes);
    site.scheduler.at(START_AT, () => this.start());
  }

  protected override observe({ type, object }) {
    if (type === 'DELETED') this.objects.delete(object.metadata.uid);
    else this.objects.set(object.metadata.uid, object);
    if (this.isUp) super.observe({ type, object });
  }

  protected override send(record) {
    super.send({ collector: this.cluster, ...record });
  }

  stop() {
    this.isUp = false;
    this.run++;
  }

  start() {
    const { scheduler } = this.site;
    const run = ++this.run;
    const kinds = objectKindSchema.options;
    this.isUp = true;
    for (const kind of kinds) this.send({ type: 'LIST_START', kind });
    for (const kind of kinds) {
      for (const object of this.objects.values())
        if (object.kind === kind) this.send({ type: 'ADDED', object });
      this.send({ type: 'LIST_END', kind });
    }
    const beat = () => {
      if (run !== this.run) return;
      this.send({ type: 'HEARTBEAT' });
      scheduler.after(HEARTBEAT_MS, beat);
    };
    scheduler.after(50, beat);
  }
}
