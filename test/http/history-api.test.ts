import { expect, test } from '@jest/globals';
import { incidentPath, recordingPath, serve } from '../pipeline/program.js';

async function served() {
  const { url } = await serve(
    recordingPath('detach-never-completes'),
    incidentPath('attacher-down'),
  );
  const request = (path) => fetch(new URL(path, url));
  return { request, json: async (path) => (await request(path)).json() };
}

test('the lists take a range, a namespace and pages, and have a total only then', async () => {
  const { json } = await served();
  for (const [list, total, inOneNamespace] of [
    ['findings', 9, 2],
    ['incidents', 2, 1],
  ]) {
    const whole = await json(`/api/${list}`);
    expect(Object.keys(whole)).toEqual([list]);
    expect(Object.keys(await json(`/api/${list}?status=open`))).toEqual([list]);
    expect(await json(`/api/${list}?offset=0`)).toEqual({ total, ...whole });
    expect(await json(`/api/${list}?offset=1&limit=1`)).toEqual({
      total,
      [list]: [whole[list][1]],
    });
    expect((await json(`/api/${list}?namespace=app-11`)).total).toBe(inOneNamespace);
  }
  // The first finding began at 07:57:56 UTC.
  expect((await json('/api/findings?to=2026-12-25T09:57:56%2B02:00')).total).toBe(1);
  expect((await json('/api/findings?to=2026-12-25T09:57:55%2B02:00')).total).toBe(0);
});

test('a wrong parameter is named, with what is expected', async () => {
  const { request } = await served();
  for (const route of ['findings', 'incidents', 'incident-history']) {
    for (const [query, words] of [
      ['from=yesterday', /^from: expected an RFC 3339 time[^;]*$/],
      ['to=2026-02-30T00:00:00Z', /^to: expected an RFC 3339 time/],
      ['to=2026-03-01T08:00:00+02:00', /%2B/],
      ['to=9999-12-31T23:59:59-12:00', /^to: expected a year/],
      ['from=2026-03-02T00:00:00Z&to=2026-03-01T00:00:00Z', /^from: expected a time no later/],
      ['from=x&to=2026-03-01T00:00:00Z', /^from: expected an RFC 3339 time[^;]*$/],
      ['limit=0', /^limit: /],
      ['limit=101', /^limit: /],
      ['offset=-1', /^offset: /],
      ['offset=1e30', /^offset: /],
      ['namespace=', /^namespace: /],
      ['form=2026-03-01T00:00:00Z', /form/],
    ]) {
      const answer = await request(`/api/${route}?${query}`);
      expect([route, query, answer.status, (await answer.json()).error]).toEqual([
        route,
        query,
        400,
        expect.stringMatching(words),
      ]);
    }
  }
});

test('an incident is served as Markdown, and the description has the parameters', async () => {
  const { request, json } = await served();
  const { incidents } = await json('/api/incident-history?namespace=app-11');
  const answer = await request(`/api/incidents/${incidents[0].id}/postmortem`);
  expect(answer.headers.get('content-type')).toBe('text/markdown; charset=utf-8');
  expect(await answer.text()).toMatch(/^# Volume pvc-74e840e0.*\n## Cause\n.*\n## Timeline\n/s);
  expect((await request('/api/incidents/%00/postmortem')).status).toBe(404);

  const { paths } = await json('/api/openapi.json');
  for (const path of ['/api/findings', '/api/incidents', '/api/incident-history']) {
    const parameters = Object.fromEntries(
      paths[path].get.parameters.map((each) => [each.name, each]),
    );
    expect(parameters).toMatchObject({
      namespace: { required: false },
      from: { schema: { format: 'date-time' } },
      to: { schema: { format: 'date-time' } },
      offset: { required: false },
      limit: { schema: { maximum: 100 } },
    });
  }
});
