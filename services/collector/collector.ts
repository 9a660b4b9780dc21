// Turns a cluster into watch records, and vouches for them with heartbeats only while it can.
import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { type Config, clustersWith } from '../../schemas/config.js';
import { MINUTE_MS, SECOND_MS } from '../../schemas/duration.js';
import type { Unavailable } from '../../schemas/fact.js';
import { isOptional } from '../../schemas/kinds/index.js';
import { pause } from '../program/clock.js';
import { ApiServer } from './api-server.js';
import { Backlog, type Sink } from './backlog.js';
import { connect } from './connection.js';
import { Follower, type Pace, type Payload } from './follower.js';
import { KINDS_IN_LIST_ORDER } from './resources.js';
import { BACK_OFF, backOffMs, reasonOf } from './retry.js';

export interface Limits extends Pace {
  /** The longest wait after lists that led to no heartbeat. They are costly, unlike a probe. */
  lastRelistMs: number;
  maxBacklogCharacters: number;
}

const LIMITS: Omit<Limits, 'heartbeatMs'> = {
  ...BACK_OFF,
  watchSeconds: 30,
  watchGraceMs: 5 * SECOND_MS,
  catchUpMs: SECOND_MS,
  forbiddenRetryMs: MINUTE_MS,
  lastRelistMs: 5 * MINUTE_MS,
  maxBacklogCharacters: 64 * 1024 * 1024,
};
const HEARTBEAT_POLL_MS = 50;
/** Waiting longer for a clock that was put back would give heartbeats that say nothing new. */
const MAX_CLOCK_WAIT_MS = 30 * SECOND_MS;

export class Collector {
  private readonly backlog: Backlog;
  private lastObservedAt = 0;
  /** On the monotonic clock. */
  private lastHeartbeatAt = Number.NEGATIVE_INFINITY;
  /** When the newest heartbeat that the sink is known to have taken was made. */
  private takenHeartbeatAt = Number.NEGATIVE_INFINITY;

  private constructor(
    private readonly api: ApiServer,
    private readonly cluster: string,
    private readonly log: Logger,
    private readonly limits: Limits,
  ) {
    this.backlog = new Backlog(limits.maxBacklogCharacters);
  }

  /**
   * Reads the kubeconfig, and asks nothing of the cluster yet. The context that it chose goes into
   * `config.clusters`, so that a monitor with the same config names it in commands.
   */
  static async create(config: Config, log: Logger, limits?: Partial<Limits>): Promise<Collector> {
    const api = new ApiServer(await connect(config.kube));
    config.clusters = clustersWith(config, api.connection.context);
    const heartbeatMs = config.kube.heartbeatInterval;
    return new Collector(api, config.cluster, log, { ...LIMITS, heartbeatMs, ...limits });
  }

  /** Why the records are not current at their destination, if they are not. */
  unreadiness(): string | undefined {
    if (!this.isRecent(this.lastHeartbeatAt)) return 'not in step with the cluster';
    return this.isRecent(this.takenHeartbeatAt) ? undefined : 'the output is not taking records';
  }

  /** One heartbeat may be missed. */
  private isRecent(heartbeatAt: number): boolean {
    const { heartbeatMs, catchUpMs } = this.limits;
    return heartbeatAt > performance.now() - 2 * heartbeatMs - catchUpMs;
  }

  /** Runs until `signal` aborts, then hands over what still waits. Only the sink can fail it. */
  async run(sink: Sink, signal: AbortSignal): Promise<void> {
    const done = new AbortController();
    const stopped = AbortSignal.any([signal, done.signal]);
    const collecting = this.collect(stopped);
    const deliver: Sink = async (lines, isCaughtUp) => {
      const heartbeatAt = this.lastHeartbeatAt;
      const isTaken = await sink(lines, isCaughtUp);
      if (isTaken && isCaughtUp) this.takenHeartbeatAt = heartbeatAt;
      return isTaken;
    };
    try {
      await this.backlog.forward(deliver, stopped);
    } finally {
      done.abort();
      await collecting;
    }
  }

  private async collect(signal: AbortSignal): Promise<void> {
    const { api, log, limits } = this;
    const { server, context } = api.connection;
    log.info({ server, context, cluster: this.cluster }, 'collecting');
    const relists = { ...limits, lastRetryMs: limits.lastRelistMs };
    for (let failures = 1; await this.untilReachable(signal); failures++) {
      const startedAt = performance.now();
      const reason = await this.follow(signal);
      if (signal.aborted) return;
      log.warn({ error: reasonOf(reason) }, 'lost track; will list everything again');
      if (this.lastHeartbeatAt > startedAt) failures = 1;
      await pause(backOffMs(failures, relists), signal);
    }
  }

  /** Waits for the sink to have room and the API server to answer. False once `signal` aborts. */
  private async untilReachable(signal: AbortSignal): Promise<boolean> {
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        await this.backlog.room(signal);
        await this.api.reach('CSIDriver', signal);
        return true;
      } catch (error) {
        if (signal.aborted) break;
        this.log.warn({ error: reasonOf(error) }, 'cannot use the API server; will retry');
      }
      // The monitor can miss only a collector that has reported before.
      if (this.lastObservedAt === 0) {
        for (const kind of KINDS_IN_LIST_ORDER) this.add({ type: 'LIST_START', kind });
      }
      await pause(backOffMs(failures, this.limits), signal);
    }
    return false;
  }

  /** Lists everything and follows it for as long as that works. Gives the reason why it ended. */
  private async follow(outer: AbortSignal): Promise<unknown> {
    const { api, backlog, log, limits } = this;
    const attempt = new AbortController();
    const { signal } = attempt;
    const stop = (): void => attempt.abort();
    outer.addEventListener('abort', stop);
    if (outer.aborted) stop();
    setMaxListeners(4 * KINDS_IN_LIST_ORDER.length, signal);
    const emit = (payload: Payload): void => {
      // Nothing may follow a hole but the start of new lists.
      if (signal.aborted || this.add(payload)) return;
      attempt.abort(new Error('the output is too far behind, so what waited for it was dropped'));
    };
    const listedAt = performance.now();
    const isVouchedFor = (): boolean =>
      this.lastHeartbeatAt > listedAt && this.isRecent(this.lastHeartbeatAt);
    try {
      for (const kind of KINDS_IN_LIST_ORDER) emit({ type: 'LIST_START', kind });
      const around = { api, backlog, log, pace: limits, signal, emit, isVouchedFor };
      const followers = KINDS_IN_LIST_ORDER.map((kind) => new Follower(kind, around));
      await Promise.all([
        ...followers.map((each) => each.run()),
        this.beat(followers, emit, signal),
      ]);
    } catch (error) {
      attempt.abort(error);
    }
    outer.removeEventListener('abort', stop);
    return signal.reason;
  }

  private async beat(
    followers: Follower[],
    emit: (payload: Payload) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const { log, limits } = this;
    const isInStep = (): boolean => followers.every((each) => each.absence || each.isInStep);
    const required = followers.filter(({ kind }) => !isOptional(kind));
    const absences = (): string => followers.map(({ absence }) => absence).join();
    let announced: string | undefined;
    for (; !signal.aborted; await pause(HEARTBEAT_POLL_MS, signal)) {
      const hasChanged = announced !== absences();
      const isDue = performance.now() - this.lastHeartbeatAt >= limits.heartbeatMs;
      // With every required kind forbidden there is nothing to vouch for, and it says so only once.
      const permitted = required.find(({ absence }) => !absence);
      if (!(hasChanged || (isDue && permitted)) || !isInStep()) continue;
      try {
        // A watch on a frozen or cut-off server looks just like one on a quiet cluster.
        await this.api.reach(permitted?.kind ?? 'CSIDriver', signal);
      } catch (error) {
        if (!signal.aborted) log.warn({ error: reasonOf(error) }, 'no answer, so no heartbeat');
        await pause(limits.catchUpMs, signal);
        continue;
      }
      if (!isInStep()) continue;
      const forbidden = required.flatMap(({ kind, absence }) => (absence ? kind : []));
      const unavailable: Unavailable = {};
      for (const { kind, absence } of followers)
        if (absence && isOptional(kind)) unavailable[kind] = absence;
      emit({ type: 'HEARTBEAT', ...(forbidden.length > 0 && { forbidden }), unavailable });
      announced = absences();
      if (!permitted) continue;
      if (hasChanged) log.info({ forbidden, unavailable }, 'in step with the cluster');
      this.lastHeartbeatAt = performance.now();
    }
  }

  /** Times go back only with a clock that was wrong. A list's start is later than all before it. */
  private add(payload: Payload): boolean {
    const earliest = this.lastObservedAt + (payload.type === 'LIST_START' ? 1 : 0);
    const now = this.api.now();
    this.lastObservedAt = now < earliest - MAX_CLOCK_WAIT_MS ? now : Math.max(earliest, now);
    const observedAt = new Date(this.lastObservedAt).toISOString();
    const { cluster } = this;
    return this.backlog.add(
      JSON.stringify({ observedAt, cluster, collector: cluster, ...payload }),
    );
  }
}
