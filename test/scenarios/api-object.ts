import { type Feed, timestamp } from './feed.js';

export const NAMESPACE = 'shop';
export type Fields = Record<string, unknown>;
export interface Parts {
  metadata?: Fields;
  spec?: Fields;
  status?: Fields;
}

let revision = 0;

/** An object in the API server: each write goes out as a watch record. */
export class ApiObject {
  readonly uid = `00000000-0000-4000-8000-${String(++revision).padStart(12, '0')}`;
  readonly name: string;
  readonly namespace?: string;
  private readonly events = new Map<string, { count: number; first: string; object: ApiObject }>();
  private body: Parts;
  private isCreated = false;

  constructor(
    protected readonly feed: Feed,
    readonly kind: string,
    path: string,
  ) {
    [this.name = path, this.namespace] = path.split('/').reverse();
    const { name, namespace, uid } = this;
    this.body = { metadata: { name, namespace, uid, creationTimestamp: this.time } };
  }

  protected get time() {
    return timestamp(this.feed.now);
  }

  get ref() {
    return { namespace: this.namespace, name: this.name, uid: this.uid };
  }

  write(change: Parts & Fields, type = this.isCreated ? 'MODIFIED' : 'ADDED') {
    const { metadata, spec, status } = this.body;
    this.isCreated = true;
    this.body = {
      ...this.body,
      ...change,
      metadata: { ...metadata, ...change.metadata, resourceVersion: String(++revision) },
      spec: { ...spec, ...change.spec },
      status: { ...status, ...change.status },
    };
    this.relist(type);
    return this;
  }

  relist(type = 'ADDED') {
    this.feed.emit(type, { kind: this.kind, ...this.body });
  }

  relistEvents() {
    for (const { object } of this.events.values()) object.relist();
  }

  /** Deletion is asked for, and a finalizer holds the object. */
  terminating() {
    return this.write({ metadata: { deletionTimestamp: this.time } });
  }

  gone() {
    this.write({}, 'DELETED');
  }

  /** Sends an Event about this object. A repeat raises the count of the first. */
  event(reason: string, message: string, source: Fields = {}) {
    const path = `${this.namespace ?? 'default'}/${this.name}.${revision}`;
    const series = this.events.get(message) ?? {
      count: 0,
      first: this.time,
      object: new ApiObject(this.feed, 'Event', path),
    };
    this.events.set(message, series);
    series.object.write({
      involvedObject: { kind: this.kind, ...this.ref },
      reason,
      message,
      source,
      count: ++series.count,
      firstTimestamp: series.first,
      lastTimestamp: this.time,
    });
  }
}
