import type { Logger } from 'pino';
import type { Absence, ObjectKind, Unavailable } from '../../schemas/fact.js';
import { isOptional } from '../../schemas/kinds/index.js';
import { pause } from '../program/clock.js';
import {
  type ApiServer,
  absenceFor,
  isExpired,
  isForbidden,
  isNotServed,
  type WatchLimits,
} from './api-server.js';
import type { Backlog } from './backlog.js';
import { pluralOf, trim } from './resources.js';
import { type BackOffLimits, backOffMs, reasonOf } from './retry.js';

export interface Pace extends WatchLimits, BackOffLimits {
  heartbeatMs: number;
  /** How long a watch gets, once connected, to replay what it missed. */
  catchUpMs: number;
  /** The longest wait before a kind that cannot be followed is tried again. */
  forbiddenRetryMs: number;
}

/** A watch record without its envelope. */
export type Payload =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED'; object: object }
  | { type: 'LIST_START' | 'LIST_END'; kind: ObjectKind }
  | { type: 'HEARTBEAT'; forbidden?: ObjectKind[]; unavailable: Unavailable };

export interface Surroundings {
  api: ApiServer;
  backlog: Backlog;
  log: Logger;
  pace: Pace;
  signal: AbortSignal;
  emit(payload: Payload): void;
  /** Whether heartbeats are flowing, so that the monitor's picture of every kind is current. */
  isVouchedFor(): boolean;
}

/** An optional kind whose watch breaks this often in a row no longer holds back the heartbeats. */
const MAX_OPTIONAL_BREAKS = 3;

/** Follows one kind: a list, then one short watch after another. */
export class Follower {
  /** Why it is not followed for now. Only an optional kind has another reason than `forbidden`. */
  absence: Absence | undefined;
  /** The tries since a watch last lasted. */
  private retries = 0;
  /** When the open watch will have caught up. Missing while none is open. */
  private inStepAt: number | undefined;
  private readonly log: Logger;

  constructor(
    readonly kind: ObjectKind,
    private readonly around: Surroundings,
  ) {
    this.log = around.log.child({ resource: pluralOf(kind) });
  }

  get isInStep(): boolean {
    return this.inStepAt !== undefined && this.inStepAt <= performance.now();
  }

  /** Runs from just after the kind's LIST_START. Throws when every kind must be listed again. */
  async run(): Promise<never> {
    const { emit, isVouchedFor, signal, pace } = this.around;
    for (;;) {
      try {
        await this.watchFrom(await this.list());
      } catch (error) {
        signal.throwIfAborted();
        if (isForbidden(error) || (isOptional(this.kind) && !isExpired(error)))
          await this.doWithout(error);
        else if (isExpired(error) && isVouchedFor()) {
          this.log.info({ error: reasonOf(error) }, 'cannot resume the watch; listing again');
          await pause(pace.firstRetryMs, signal);
        } else throw error;
      }
      signal.throwIfAborted();
      // The end of a list tells the monitor to trust the source again, whatever the other kinds do.
      if (!isVouchedFor()) throw new Error(`${pluralOf(this.kind)} need a new list`);
      emit({ type: 'LIST_START', kind: this.kind });
    }
  }

  private async list(): Promise<string> {
    const { api, backlog, emit, signal } = this.around;
    let resourceVersion = '';
    for await (const page of api.list(this.kind, signal)) {
      for (const item of page.items) {
        if (!backlog.hasRoom) await backlog.room(signal);
        this.emitObject('ADDED', item);
      }
      resourceVersion = page.resourceVersion;
    }
    emit({ type: 'LIST_END', kind: this.kind });
    return resourceVersion;
  }

  /** Resumes after any break, and throws when that cannot work. */
  private async watchFrom(listedVersion: string): Promise<never> {
    const { api, pace, signal } = this.around;
    let resourceVersion = listedVersion;
    for (let failures = 0; ; ) {
      const startedAt = performance.now();
      try {
        const changes = await api.watch(this.kind, resourceVersion, pace, signal);
        this.inStepAt = performance.now() + pace.catchUpMs;
        for await (const { type, object } of changes) {
          if (type !== 'BOOKMARK') this.emitObject(type, object);
          resourceVersion = object.metadata.resourceVersion;
        }
        // A server that ends every watch at once must not be asked in a tight loop.
        if (performance.now() - startedAt < pace.catchUpMs) throw new Error('it ended at once');
        failures = 0;
        this.retries = 0;
      } catch (error) {
        const wasInStep = this.isInStep;
        this.inStepAt = undefined;
        if (signal.aborted || isForbidden(error) || isExpired(error)) throw error;
        failures = wasInStep ? 1 : failures + 1;
        if (isOptional(this.kind) && (await this.isLost(error, failures))) throw error;
        this.log.warn({ error: reasonOf(error) }, 'the watch broke; will resume');
        await pause(backOffMs(failures, pace), signal);
      }
      this.inStepAt = undefined;
    }
  }

  /** Whether the fault is this kind's own. After an outage of the server, its watch can resume. */
  private async isLost(error: unknown, failures: number): Promise<boolean> {
    const { api, signal } = this.around;
    if (isNotServed(error)) return true;
    if (failures < MAX_OPTIONAL_BREAKS) return false;
    return api.reach('CSIDriver', signal).then(
      () => true,
      () => false,
    );
  }

  /** Returns once the kind can be followed again. */
  private async doWithout(refusal: unknown): Promise<void> {
    const { isVouchedFor, pace, signal } = this.around;
    const plural = pluralOf(this.kind);
    const isRequired = !isOptional(this.kind);
    this.absence = absenceFor(refusal);
    const what = this.absence === 'forbidden' ? 'forbidden to' : 'cannot';
    // Many a healthy cluster lacks an optional kind.
    this.log[isRequired || this.absence === 'failing' ? 'warn' : 'debug'](
      { error: reasonOf(refusal) },
      `${what} list and watch ${plural}; carrying on without the rules that need them`,
    );
    // Soon at first: an API server that is starting refuses everything until it has read its roles.
    const limits = { ...pace, lastRetryMs: pace.forbiddenRetryMs };
    // Without heartbeats every kind would be listed again, and an optional one is not worth that.
    const isBack = async (): Promise<boolean> =>
      (await this.canFollow()) && (isRequired || isVouchedFor());
    do await pause(backOffMs(++this.retries, limits), signal);
    while (!signal.aborted && !(await isBack()));
    signal.throwIfAborted();
    this.absence = undefined;
    this.log.info(`can now list and watch ${plural}`);
  }

  /** Tries both verbs, so that a role with only `list` does not cause a list every time. */
  private async canFollow(): Promise<boolean> {
    const { api, pace, signal } = this.around;
    try {
      const resourceVersion = await api.probe(this.kind, signal);
      const trial = await api.watch(
        this.kind,
        resourceVersion,
        { ...pace, watchSeconds: 1 },
        signal,
      );
      for await (const _ of trial) break;
      return true;
    } catch (error) {
      // A role may be granted before the CRD is installed. An outage says nothing about either.
      if (isOptional(this.kind) && absenceFor(error) !== 'failing')
        this.absence = absenceFor(error);
      return false;
    }
  }

  private emitObject(type: 'ADDED' | 'MODIFIED' | 'DELETED', item: object): void {
    const trimmed = trim(this.kind, item, this.around.api.versions.get(this.kind));
    if ('unreadable' in trimmed)
      this.log.warn({ error: trimmed.unreadable }, 'passed over an unreadable object');
    // A bare kind is unreadable too, so the monitor knows that the list lacks an item.
    this.around.emit({ type, object: 'object' in trimmed ? trimmed.object : { kind: this.kind } });
  }
}
