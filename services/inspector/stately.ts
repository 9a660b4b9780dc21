// Streams one volume's charts to XState's own inspector, as if each instance were an actor.
import { once } from 'node:events';
import { createInspector } from '@statelyai/inspect';
import type { Logger } from 'pino';
import { WebSocket } from 'ws';
import { SECOND_MS } from '../../schemas/duration.js';
import type { Observer, Reconciled } from '../monitor/index.js';
import { instancesOf, keyOf, nameOf } from '../monitor/index.js';
import { UserError } from '../program/user-error.js';

const CONNECT_TIMEOUT_MS = 5 * SECOND_MS;
const RECONNECT_MS = 5 * SECOND_MS;
/** A viewer that has fallen this far behind is dropped, and starts afresh. */
const MAX_BUFFERED_BYTES = 16 * 1024 * 1024;

/**
 * The library's own WebSocket adapter fails in silence, retries after it is stopped, and forgets
 * the definitions while it waits. So this holds the socket, and the library makes the messages.
 */
export class StatelyStream implements Observer {
  private socket: WebSocket | undefined;
  private retry: NodeJS.Timeout | undefined;
  private readonly announced = new Set<string>();
  private readonly inspector = createInspector({
    send: (event) => this.socket?.send(JSON.stringify(event)),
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

  reconciled({ cache, volume, steps }: Reconciled): void {
    if (!volume.names.some((key) => nameOf(key) === this.volumeName)) return;
    this.hasMatched = true;
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    if (this.socket.bufferedAmount > MAX_BUFFERED_BYTES) {
      this.socket.terminate();
      return;
    }
    for (const instance of instancesOf(volume)) {
      const sessionId = `${cache.cluster}/${volume.id}/${keyOf(instance)}`;
      const step = steps.get(instance);
      if (!step && this.announced.has(sessionId)) continue;
      // The instance's row, which leaves out its links to the others.
      const snapshot = { value: instance.state.value, context: instance.toJSON() };
      if (!this.announced.has(sessionId)) {
        this.announced.add(sessionId);
        const logic = cache.runners[instance.chart].chart.machine;
        this.inspector.actor({ sessionId, logic } as never, snapshot);
      }
      const timers = step?.transitions.filter((transition) => 'delay' in transition) ?? [];
      const types = step ? [step.type, ...timers.map(({ eventType }) => eventType)] : [];
      const events = types.map((type) => ({ type, at: new Date(cache.now).toISOString() }));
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
