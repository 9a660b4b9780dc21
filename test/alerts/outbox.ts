import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach } from '@jest/globals';
import { pino } from 'pino';
import { configSchema } from '../../schemas/config.js';
import { findingSchema } from '../../schemas/finding.js';
import { deliverAlerts, sinksOf } from '../../services/server/alerts/outputs.js';
import { IncidentNotices } from '../../services/server/pipeline/incident-notices.js';
import { openStore } from '../../services/store/open.js';
import { IN_MEMORY } from '../../services/store/sqlite.js';
import { until } from '../pipeline/program.js';

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** An open finding from long ago in event time. */
export const finding = (id: string, more = {}) =>
  findingSchema.parse({
    id,
    rule: 'attached-elsewhere',
    severity: 'warning',
    cluster: 'east',
    summary: 'pv-1 is held by node-a',
    cause: 'node-a is not ready',
    causedBy: null,
    incident: id,
    status: 'open',
    resolution: null,
    certainty: 'confirmed',
    volume: { name: 'pv-1', aliases: [] },
    otherVolumes: [],
    driver: null,
    claim: 'shop/data',
    workload: null,
    pods: ['shop/db-1'],
    nodes: ['node-b'],
    heldBy: { node: 'node-a', instance: null, pods: ['shop/db-0'] },
    since: '2020-01-01T00:00:00.000Z',
    raisedAt: '2020-01-01T00:02:00.000Z',
    resolvedAt: null,
    lastedSeconds: null,
    labels: { cluster: 'east', rule: 'attached-elsewhere', volume: 'pv-1' },
    nextSteps: [{ text: 'Taint it.', command: 'kubectl taint', risk: 'It must be off.' }],
    evidence: [],
    ...more,
  });

export const resolved = (id: string, more = {}) =>
  finding(id, {
    status: 'resolved',
    resolution: 'recovered',
    resolvedAt: '2020-01-01T00:05:00.000Z',
    ...more,
  });

/** A real store, and the outputs that `settings` ask for. Nothing is sent until `start`. */
export async function outbox(settings) {
  const config = configSchema.parse({
    ...settings,
    alertmanager: { resendInterval: '1s', ...settings.alertmanager },
  });
  const store = await openStore(IN_MEMORY);
  cleanups.push(() => store.close());
  const sinks = sinksOf(config);
  const logs: string[] = [];
  const counts: string[] = [];
  const paused = new Map<string, boolean>();
  const service = {
    config,
    store,
    log: pino({}, { write: (line) => logs.push(line) }),
    metrics: {
      countDelivery: (sink, result) => counts.push(`${sink} ${result}`),
      setSinkPaused: (sink, isPaused) => paused.set(sink, isPaused),
    },
  };
  const known = new Set();
  const notices = new IncidentNotices();
  let offset = 0;
  return {
    config,
    store,
    sinks,
    logs,
    counts,
    paused,
    /** Returns what stops the deliveries. */
    start() {
      const stopping = new AbortController();
      const running = deliverAlerts(service, stopping.signal);
      const stop = () => {
        stopping.abort();
        return running;
      };
      cleanups.push(stop);
      return stop;
    },
    /** Commits these versions of findings at once, as the monitor would. */
    commit(...versions) {
      const deliveries = versions.flatMap((finding, ordinal) => {
        const opening = known.has(finding.id) ? 'updated' : 'raised';
        const change = finding.status === 'resolved' ? 'resolved' : opening;
        known.add(finding.id);
        return sinks.map((sink) => ({ sink, offset, ordinal, change, finding }));
      });
      const findings = [...new Map(versions.map((each) => [each.id, each])).values()];
      const place = { partition: 0, fromOffset: offset, nextOffset: ++offset };
      return store.commit({ ...place, facts: [], state: [], findings, deliveries });
    },
    /** The same under `alerts.perIncident`. `incidents` are what the monitor says of this second. */
    commitIncidents(incidents, ...findings) {
      const changes = findings.map((finding) => ({ change: 'updated', finding, at: offset }));
      changes.at(-1).incidents = Object.entries(incidents).map(([id, change]) => ({ id, change }));
      const deliveries = [...notices.follow(changes), ...notices.takeUpdates()].flatMap(
        (notice, ordinal) => sinks.map((sink) => ({ sink, offset, ordinal, ...notice })),
      );
      const newest = [...new Map(findings.map((each) => [each.id, each])).values()];
      const place = { partition: 0, fromOffset: offset, nextOffset: ++offset };
      return store.commit({ ...place, facts: [], state: [], findings: newest, deliveries });
    },
    drained: (sink = sinks[0]) =>
      until(
        () => `the outbox of ${sink} to empty: ${logs.join('')}`,
        async () => (await store.undelivered(sink, 1)).length === 0,
      ),
  };
}

/**
 * An HTTP server on loopback. `answer` gives a request's status, alone or with `headers` and
 * `text`, or nothing to leave it hanging.
 */
export async function receiver(answer = (_body, _request): number | object | undefined => 200) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || 'null');
    const given = answer(body, request);
    const { status, headers, text } = typeof given === 'object' ? given : { status: given };
    const at = performance.now();
    requests.push({ url: request.url, headers: request.headers, body, status, at });
    if (status) response.writeHead(status, { location: '/elsewhere', ...headers }).end(text);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => {
    server.close();
    server.closeAllConnections();
  });
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    accepted: () => requests.filter(({ status }) => status === 200).flatMap(({ body }) => body),
  };
}
