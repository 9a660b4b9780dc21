// Delivers what the model's API server sends, in the way that the scenario's delivery switch says.
import { ApiServer, type Sent } from '../../machines/model/api-server.js';
import { configurationOf, type Json, type Setting } from '../../machines/model/manifests.js';
import { type ApiObjects, objectsOf } from '../../machines/model/objects.js';
import type { Delivery, Move, Scenario, World } from '../../machines/model/scenario.js';
import type { Message } from '../../machines/model/step.js';
import { SECOND_MS } from '../../schemas/duration.js';
import { objectKindSchema } from '../../schemas/fact.js';

/** What one move of the model shows to the outside. */
export interface Input {
  objects: ApiObjects;
  says?: Message[];
  passMs?: number;
  retries?: Message[];
  /** The kind that is held back before and after the move, or `all`. */
  wasHeld?: string;
  held?: string;
}

export function inputOf({ profile }: Scenario, world: World, move: Move): Input {
  const { next, says, passMs, retries } = move;
  const objects = objectsOf({ cluster: next.cluster, profile });
  return { objects, says, passMs, retries, wasHeld: world.held, held: next.held };
}

/** A watch record or a journal entry, and when it is observed. */
export interface Delivered {
  at: number;
  record: Json;
  /** Missing for the watcher's own. */
  source?: string;
}

/** Kubernetes retries after 0.5 s, doubling up to 2m2s. Rate limits hide some of the early ones. */
function* retryTimes(passMs: number): Iterable<[afterMs: number, tries: number]> {
  const early: [number, number][] = [
    [4, 3],
    [32, 3],
    [64, 1],
  ];
  for (const [seconds, tries] of early)
    if (seconds * SECOND_MS < passMs) yield [seconds * SECOND_MS, tries];
  for (let afterMs = 128 * SECOND_MS; afterMs < passMs; afterMs += 122 * SECOND_MS)
    yield [afterMs, 1];
}

const kindOf = (sent: Sent): unknown => (sent.type === 'LOG' ? 'log' : sent.object.kind);

export class Feed {
  api: ApiServer;
  /** What a lagging watch has yet to deliver. */
  backlog: readonly Sent[] = [];
  private previous: Readonly<Record<string, Sent>> = {};

  constructor(
    setting: Setting,
    readonly delivery: Delivery,
    public now: number,
  ) {
    this.api = new ApiServer(setting);
  }

  copy(): Feed {
    return Object.assign(Object.create(Feed.prototype), this, { api: this.api.copy() });
  }

  /** All that its later records depend on. */
  toJSON(): unknown[] {
    const { objects, events, versions } = this.api;
    const inOrder = (record: object): unknown[] =>
      Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
    return [this.now, this.backlog, ...[objects, events, versions, this.previous].map(inOrder)];
  }

  /** The records that open the stream. */
  start(objects: ApiObjects): Delivered[] {
    const sent = this.api.write(objects, this.now);
    if (this.delivery === 'relisted' || this.delivery === 'lost') {
      const list = this.list();
      this.now += SECOND_MS;
      return list;
    }
    const configuration = configurationOf(this.api.setting.profile, this.now);
    return this.deliver([
      ...configuration.map((object): Sent => ({ type: 'ADDED', object })),
      ...sent,
    ]);
  }

  /** The records of one move, in groups. The monitor may be checked after each group. */
  step({ objects, says = [], passMs = 0, retries = [], wasHeld, held }: Input): Delivered[][] {
    const { api } = this;
    const startAt = this.now;
    const groups: Delivered[][] = [];
    for (const [afterMs, tries] of retries.length > 0 ? retryTimes(passMs) : []) {
      this.now = startAt + afterMs;
      groups.push(
        this.deliver(
          retries.map((message) => api.say(message, this.now, tries)),
          held,
        ),
      );
    }
    this.now = startAt + passMs;
    // While the watches are down, this watcher cannot tell the monitor that time passes.
    if (passMs > 0 && held !== 'all' && wasHeld !== 'all')
      groups.push([this.control({ type: 'HEARTBEAT' })]);
    if (this.delivery === 'lost' && held === 'all') groups.push(this.whileLost(wasHeld));
    if (wasHeld === 'all' && held === undefined) groups.push(this.list());
    if (held === undefined) {
      groups.push(...this.backlog.map((sent) => this.deliver([sent])));
      this.backlog = [];
    }
    const sent = [
      ...api.write(objects, this.now),
      ...says.map((message) => api.say(message, this.now)),
    ];
    return [...groups, this.deliver(sent, held)].filter((group) => group.length > 0);
  }

  private control(record: Json): Delivered {
    return { at: this.now, record: { observedAt: new Date(this.now).toISOString(), ...record } };
  }

  /** The watcher begins a list that never ends, and one that watches nothing keeps the clock going. */
  private whileLost(wasHeld: string | undefined): Delivered[] {
    const marks = wasHeld
      ? []
      : objectKindSchema.options.map((kind) => ({ type: 'LIST_START', kind }));
    const beat = { ...this.control({ type: 'HEARTBEAT' }), source: 'other' };
    return [...marks.map((mark) => this.control(mark)), beat];
  }

  private list(): Delivered[] {
    const objects = [...configurationOf(this.api.setting.profile, 0), ...this.api.list()];
    const { options: kinds } = objectKindSchema;
    const records = kinds.flatMap((kind) => [
      ...objects
        .filter((object) => object.kind === kind)
        .map((object) => ({ type: 'ADDED', object })),
      { type: 'LIST_END', kind },
    ]);
    return [...kinds.map((kind) => ({ type: 'LIST_START', kind })), ...records].map((record) =>
      this.control(record),
    );
  }

  private deliver(all: Sent[], held?: string): Delivered[] {
    return all.flatMap((sent): Delivered[] => {
      const kind = kindOf(sent);
      if (this.delivery === 'events-only' && kind !== 'Event') return [];
      // A log is not listed again; its shipper catches up.
      if (held === kind || (held === 'all' && kind === 'log'))
        this.backlog = [...this.backlog, sent];
      if (held === kind || held === 'all') return [];
      if (sent.type === 'LOG') return [{ at: this.now, record: journalEntry(sent, this.now) }];
      if (this.delivery !== 'duplicated') return [this.control(sent)];
      const uid = String((sent.object.metadata as Json).uid);
      const older = this.previous[uid];
      this.previous = { ...this.previous, [uid]: sent };
      return [sent, sent, ...(older ? [older] : [])].map((each) => this.control(each));
    });
  }
}

export const START_AT = Date.UTC(2026, 0, 1);

export const firstFeed = ({
  profile,
  graceMs,
  delivery,
}: Pick<Scenario, 'profile' | 'graceMs' | 'delivery'>): Feed =>
  new Feed({ profile, graceMs, serial: 1 }, delivery, START_AT);

function journalEntry({ node, text }: Extract<Sent, { type: 'LOG' }>, at: number): Json {
  const time = new Date(at).toISOString();
  const header = `I${time.slice(5, 7)}${time.slice(8, 10)} ${time.slice(11, 23)}000    1412 operation_generator.go:1]`;
  return {
    __REALTIME_TIMESTAMP: `${at}000`,
    _SYSTEMD_UNIT: 'kubelet.service',
    _HOSTNAME: node,
    MESSAGE: `${header} ${text}`,
  };
}
