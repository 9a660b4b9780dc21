import { describe, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { configSchema } from '../../schemas/config.js';
import { Fleet } from '../../services/monitor/index.js';
import { createApi } from '../../services/server/http/api.js';
import { Metrics } from '../../services/server/metrics.js';
import { config as defaults, factsOf, recording } from '../monitor/support.js';

const OPEN = [{ rule: 'detach-stalled', severity: 'warning', count: 2 }];
const UP = { findings: async () => [], countOpenFindings: async () => OPEN };
const refuse = async () => {
  throw new Error('password authentication failed for user "secret-name"');
};

function api({ http = {}, store = UP, isReady = true } = {}) {
  const service = {
    config: configSchema.parse({ http }),
    store,
    log: pino({ level: 'silent' }),
    metrics: new Metrics(store),
  };
  const app = createApi(service, () => isReady);
  const get = (url, headers = {}) => app.inject({ url, headers });
  return {
    app,
    get,
    status: async (url, headers) => (await get(url, headers)).statusCode,
    ...service,
  };
}

describe('access', () => {
  const foreign = { host: 'volstate.example.com' };

  test('on loopback, the Host header must be loopback too', async () => {
    expect(await api().status('/api/findings')).toBe(200);
    expect(await api().status('/api/findings', foreign)).toBe(403);
  });

  test.each(['/api/findings', '/metrics', '/unknown', '/healthz/../metrics'])(
    '%s needs the token, once one is set',
    async (url) => {
      const { status } = api({ http: { host: '0.0.0.0', token: 's3cret' } });
      expect(await status(url, foreign)).toBe(401);
      expect(await status(url, { ...foreign, authorization: 'Bearer s3cre' })).toBe(401);
      expect(await status(url, { ...foreign, authorization: 'Bearer s3cret' })).toBe(
        url === '/unknown' ? 404 : 200,
      );
    },
  );

  test('probes need none', async () => {
    const http = { host: '0.0.0.0', token: 's3cret' };
    expect(await api({ http, isReady: false }).status('/healthz', foreign)).toBe(200);
    expect(await api({ http, isReady: false }).status('/readyz', foreign)).toBe(503);
    expect(await api({ http }).status('/readyz', foreign)).toBe(200);
  });

  test('a user who opts out is served under any name', async () => {
    expect(
      await api({ http: { host: '0.0.0.0', allowAnonymous: true } }).status(
        '/api/findings',
        foreign,
      ),
    ).toBe(200);
  });

  test.each(['POST', 'PUT', 'PATCH', 'DELETE'])('there is no %s', async (method) => {
    expect((await api().app.inject({ method, url: '/api/findings' })).statusCode).toBe(404);
  });
});

describe('metrics', () => {
  async function scrape(name) {
    const { metrics, get } = api();
    const fleet = new Fleet(defaults);
    for (const fact of factsOf(recording(name))) fleet.apply(fact);
    metrics.follow(0, fleet);
    return (await get('/metrics')).body.split('\n');
  }

  test('count open findings and chart states, with zeros', async () => {
    expect(await scrape('detach-never-completes')).toEqual(
      expect.arrayContaining([
        'volstate_open_findings{rule="detach-stalled",severity="warning"} 2',
        'volstate_open_findings{rule="volume-lost",severity="critical"} 0',
        'volstate_chart_instances{chart="volume",state="lifecycle.bound"} 1',
        'volstate_chart_instances{chart="attachment",state="controller.detaching.stalled"} 1',
        'volstate_chart_instances{chart="mount",state="lifecycle.mounting.stalled"} 0',
      ]),
    );
  });

  test('time the steps of a move', async () => {
    const lines = await scrape('healthy-move');
    const value = (part, step) =>
      Number(
        lines
          .find((line) =>
            line.startsWith(
              `volstate_step_duration_seconds_${part}{step="${step}",driver="disk.csi.example.com"}`,
            ),
          )
          .split(' ')[1],
      );
    expect(['attach', 'mount', 'detach'].map((step) => value('count', step))).toEqual([2, 2, 1]);
    // In the recording: 2 s for the first attach, 24 s for the one that waits, and 3 s for the detach.
    expect(value('sum', 'attach')).toBeCloseTo(26, -0.3);
    expect(value('sum', 'detach')).toBeCloseTo(3.2, 0);
  });

  test('time a provision and a snapshot', async () => {
    expect(await scrape('real-healthy-snapshot-restore')).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/_count\{step="provision",driver="disk.csi.example.com"\} 2$/),
        expect.stringMatching(/_count\{step="snapshot",driver="disk.csi.example.com"\} 1$/),
      ]),
    );
  });
});

test('with the store down, the API says so without its words, and the other metrics are served', async () => {
  const { get } = api({ store: { findings: refuse, countOpenFindings: refuse } });
  expect(await get('/api/findings')).toMatchObject({
    statusCode: 503,
    body: '{"error":"the store cannot be read now"}',
  });
  const { body } = await get('/metrics');
  expect(body).toContain('volstate_records_total{result="recognised"} 0');
  expect(body).not.toContain('volstate_open_findings{');
});
