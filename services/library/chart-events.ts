// Hands the events that the monitor sends to its charts to a program that runs the machines itself.
import type {
  ChartEvent,
  ChartListener,
  ClusterEvent,
  DetachEvent,
} from '../../machines/events.js';
import type { Cache, Instance, Observer } from '../monitor/index.js';

/** These lead out of the actual state, to the whole cache and to the runner. */
const NOT_COPIED = new Set(['cluster', 'state']);

function fieldsOf(value: object | null): string[] {
  if (value === null || value === Object.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(value))
    .filter(([field, { get, enumerable }]) => (get || enumerable) && !NOT_COPIED.has(field))
    .map(([field]) => field);
  return [...own, ...fieldsOf(Object.getPrototypeOf(value))];
}

/** A deep copy as plain objects, with the cycles kept and each getter read. */
function snapshotOf(value: unknown, copies = new Map<object, object>()): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((each) => snapshotOf(each, copies));
  if (copies.has(value)) return copies.get(value);
  const copy: Record<string, unknown> = {};
  copies.set(value, copy);
  for (const field of fieldsOf(value)) copy[field] = snapshotOf(Reflect.get(value, field), copies);
  return copy;
}

/** The listener is called only by `flush`, so it cannot disturb the monitor in the middle of a step. */
export class ChartEvents implements Observer {
  private readonly ids = new Map<Instance, number>();
  private readonly calls = new Map<string | object, () => void>();
  private lastId = 0;

  constructor(private readonly listener: ChartListener) {}

  sent({ cluster }: Cache, instance: Instance, sent: ClusterEvent<Instance> | DetachEvent): void {
    const id = this.ids.get(instance) ?? ++this.lastId;
    this.ids.set(instance, id);
    const [event, state] = [snapshotOf(sent), snapshotOf(instance.state.value)];
    const whole = { id, cluster, chart: instance.chart, event, state } as ChartEvent;
    // An input's last second may be reconciled twice. The listener hears only how it ended.
    const key = 'now' in sent ? `${id} ${sent.now}` : whole;
    this.calls.delete(key);
    this.calls.set(key, () => this.listener.onEvent(whole));
  }

  merged(cache: Cache, from: Instance, into: Instance, goesOn: boolean): void {
    const id = this.ids.get(from);
    this.dropping(cache, goesOn ? into : from);
    this.ids.delete(from);
    if (goesOn && id !== undefined) this.ids.set(into, id);
  }

  dropping(_cache: Cache, instance: Instance): void {
    const id = this.ids.get(instance);
    this.ids.delete(instance);
    if (id !== undefined) this.calls.set(`${id} end`, () => this.listener.onEnd?.(id));
  }

  flush(): void {
    const calls = [...this.calls.values()];
    this.calls.clear();
    for (const call of calls) call();
  }
}
