import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach } from '@jest/globals';
import { scratch } from '../pipeline/program.js';

export const TOKEN = 'fake-token';

const stops: (() => unknown)[] = [];
afterEach(async () => {
  for (const stop of stops.splice(0)) await stop();
});

export const node = (name: string, resourceVersion = '1') => ({
  metadata: { name, uid: name, resourceVersion },
});

export const snapshot = (name: string) => ({
  metadata: {
    name,
    namespace: 'shop',
    uid: name,
    resourceVersion: '1',
    creationTimestamp: '2020-01-01T00:00:00Z',
  },
  spec: { source: { persistentVolumeClaimName: 'data' } },
});

/** The collections that the role of volstate 0.1 does not grant. */
export const OPTIONAL = [
  'csinodes',
  'namespaces',
  'volumeattributesclasses',
  'volumesnapshots',
  'volumesnapshotcontents',
];

/** List and watch on loopback, for collections named by their plural. Watches never time out. */
export async function startFakeApiServer() {
  const watches = new Map<string, ServerResponse>();
  const state = {
    items: {} as Record<string, object[]>,
    requests: [] as { plural: string; query: Record<string, string> }[],
    /** Sent with every answer. */
    headers: {} as Record<string, string>,
    /** A status code to refuse a request with, or `hang` to leave it unanswered. */
    refuse: (_plural: string, _query: Record<string, string>, _version?: string): unknown =>
      undefined,
  };
  const server = createServer((request, response) => {
    const url = new URL(request.url ?? '', 'http://127.0.0.1');
    const [version, plural] = url.pathname.split('/').slice(-2);
    const query = Object.fromEntries(url.searchParams);
    state.requests.push({ plural, query });
    response.setHeaders(new Map(Object.entries(state.headers)));
    const isKnown = request.headers.authorization === `Bearer ${TOKEN}`;
    const code = isKnown ? state.refuse(plural, query, version) : 401;
    if (code === 'hang') return;
    if (typeof code === 'number') {
      response.writeHead(code).end(JSON.stringify({ code, message: `refused ${plural}` }));
    } else if (query.watch) {
      response.flushHeaders();
      if (query.timeoutSeconds === '1') response.end();
      else watches.set(plural, response);
    } else {
      const all = state.items[plural] ?? [];
      const from = Number(query.continue ?? 0);
      const to = from + Number(query.limit);
      const metadata = { resourceVersion: '100', continue: to < all.length ? String(to) : '' };
      response.end(JSON.stringify({ metadata, items: all.slice(from, to) }));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  stops.push(stop);

  const kubeconfig = scratch('kubeconfig');
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      'current-context': 'known',
      contexts: ['known', 'stranger'].map((name) => ({
        name,
        context: { cluster: 'fake', user: name },
      })),
      clusters: [{ name: 'fake', cluster: { server: url, 'insecure-skip-tls-verify': true } }],
      users: [
        { name: 'known', user: { token: TOKEN } },
        { name: 'stranger', user: { token: 'another' } },
      ],
    }),
  );
  return Object.assign(state, {
    url,
    kubeconfig,
    stop,
    watches,
    send: (plural: string, type: string, object: object) =>
      watches.get(plural)?.write(`${JSON.stringify({ type, object })}\n`),
    queries: (plural: string) =>
      state.requests.filter((each) => each.plural === plural).map(({ query }) => query),
  });
}
export type FakeApiServer = Awaited<ReturnType<typeof startFakeApiServer>>;
