import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Status } from '../../../../schemas/inspector.js';
import { recall, remember } from '../storage.js';
import { HttpBackend, HttpError } from './http.js';

const RECONNECT_MS = 2000;

export interface Server {
  backend: HttpBackend;
  connection: 'connecting' | 'connected' | 'disconnected' | 'unauthorized';
  /** The last that was received. */
  status: Status | null;
  revision: string;
  /** Why the server refused the last connection, if it said. */
  refusal: string | null;
  hasToken: boolean;
  setToken(token: string): void;
}

type Stream = Pick<Server, 'connection' | 'status' | 'revision' | 'refusal'>;

function useIsVisible(): boolean {
  const [isVisible, setIsVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setIsVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return isVisible;
}

/** Stays connected to the server that served the page. */
export function useServer(): Server {
  // An object, so that giving the same token again tries again.
  const [login, setLogin] = useState(() => ({ token: recall('sessionStorage', 'token') }));
  const [stream, setStream] = useState<Stream>({
    connection: 'connecting',
    status: null,
    revision: '',
    refusal: null,
  });
  const update = (change: Partial<Stream>): void => setStream((old) => ({ ...old, ...change }));

  const backend = useMemo(
    () =>
      new HttpBackend({
        // A proxy may serve the page at its prefix without the last slash.
        base: location.origin + location.pathname.replace(/\/?$/, '/'),
        token: login.token,
        onUnauthorized: () => update({ connection: 'unauthorized' }),
      }),
    [login],
  );

  // A browser gives a host six connections, so a hidden tab gives its stream up.
  const isWanted = useIsVisible() && stream.connection !== 'unauthorized';
  useEffect(() => {
    if (!isWanted) return;
    const stopped = new AbortController();
    async function connect(): Promise<void> {
      if (stopped.signal.aborted) return;
      // A restarted server may count its revisions anew.
      const connectedAt = Date.now();
      const onStatus = (status: Status): void => {
        const revision = [connectedAt, ...status.clusters.map((each) => each.revision)].join();
        update({ connection: 'connected', status, revision });
      };
      const failure = await backend.followStatus(onStatus, stopped.signal).catch((error) => error);
      const refused = failure instanceof HttpError ? failure : null;
      if (stopped.signal.aborted || refused?.status === 401) return;
      update({ connection: 'disconnected', refusal: refused?.message ?? null });
      setTimeout(connect, RECONNECT_MS);
    }
    void connect();
    return () => stopped.abort();
  }, [backend, isWanted]);

  function setToken(token: string): void {
    remember('sessionStorage', 'token', token);
    setLogin({ token });
    update({ connection: 'connecting', status: null });
  }

  return { ...stream, backend, hasToken: login.token !== null, setToken };
}
