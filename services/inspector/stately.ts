// Streams one volume's charts to XState's own inspector, as if each instance were an actor.
import { once } from 'node:events';
import { createInspector } from '@statelyai/inspect';
import type { Logger } from 'pino';
import { WebSocket } from 'ws';
import { stateValueOf } from '../../machines/step.js';
import { SECOND_MS } from '../../schemas/duration.js';
import { nameOf } from '../monitor/names.js';
import type { Judged, Observer } from '../monitor/observer.js';
import { UserError } from '../program/user-error.js';
import { instancesOf } from './history/instances.js';

const CONNECT_TIMEOUT_MS = 5 * SECOND_MS;
const RECONNECT_MS = 5 * SECOND_MS;
/** A viewer that has fallen this far behind is dropped, and starts afresh. */
const MAX_BUFFERED_BYTES = 16 * 1024 * 1024;

/** A mount's view points back at its attachment, and at its pod's other volumes. */
const withoutCycles = (key: string, value: unknown): unknown =>
  key === 'attachment' || key === 'siblings' ? undefined : value;

/**
 * The library's own WebSocket adapter fails in silence, retries after it is stopped, and forgets
 * the definitions while it waits. So this holds the socket, and the library makes the messages.
 */
export class StatelyStream implements Observer {
  private socket: WebSocket | undefined;
  private retry: NodeJS.Timeout | undefined;
  private readonly announced = new Set<string>();
  private readonly inspector = createInspector({
    send: (event) => this.socket?.send(JSON.stringify(event, withoutCycles)),
  });

  constructor(
    private readonly url: string,
    private readonly volumeName: string,
    private readonly log: Logger,
  ) {}

  /** Whether any volume has had the name. */
  hasMatched = false;

  async open(): Promise<void> {
    await once(this.connect(), 'open').catch(({ message, code }: NodeJS.ErrnoException) => {
      this.close();
      throw new UserError(`--stately: cannot reach ${new URL(this.url).host}: ${message || code}`);
    });
  }

  close(): void {
    clearTimeout(this.retry);
    const { socket } = this;
    this.socket = undefined;
    socket?.close();
    setTimeout(() => socket?.terminate(), SECOND_MS).unref();
  }

  judged(judged: Judged): void {
    const { state, volume, taken } = judged;
    if (!volume.names.some((key) => nameOf(key) === this.volumeName)) return;
    this.hasMatched = true;
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    if (this.socket.bufferedAmount > MAX_BUFFERED_BYTES) {
      this.socket.terminate();
      return;
    }
    for (const { key, chart, instance, facts } of instancesOf(judged)) {
      const sessionId = `${state.cluster}/${volume.id}/${key}`;
      const snapshot = { value: stateValueOf(chart.machine, instance), context: facts() };
      if (!this.announced.has(sessionId)) {
        this.announced.add(sessionId);
        this.inspector.actor({ sessionId, logic: chart.machine } as never, snapshot);
      }
      // An `always` transition has no event of its own.
      const timers = (taken.get(instance) ?? []).flatMap(({ eventType }) => eventType || []);
      const events = [...(judged.hadFacts ? ['observed'] : []), ...timers].map((type) => ({
        type,
        at: new Date(state.now).toISOString(),
      }));
      for (const event of events) this.inspector.event(sessionId, event);
      this.inspector.snapshot(sessionId, snapshot, { event: events.at(-1) });
    }
  }

  private connect(): WebSocket {
    const socket = new WebSocket(this.url, { handshakeTimeout: CONNECT_TIMEOUT_MS });
    this.socket = socket;
    this.announced.clear();
    // Every error ends in a close.
    socket.on('error', () => undefined);
    socket.once('open', () =>
      socket.once('close', () => {
        if (this.socket === socket) this.log.warn('lost the --stately address; will retry');
      }),
    );
    socket.once('close', () => {
      if (this.socket === socket) this.retry = setTimeout(() => this.connect(), RECONNECT_MS);
    });
    return socket;
  }
}
