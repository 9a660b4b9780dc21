import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { text as textOf } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { Validator } from '@seriousme/openapi-schema-validator';
import { z } from 'zod';
import { MAX_PASTE_BYTES, reportSchema, statusSchema } from '../../schemas/inspector.js';
import { recordingPath, serve, volstate } from '../pipeline/program.js';

async function served(...args) {
  const { url, ...server } = await serve(recordingPath('detach-never-completes'), ...args);
  const request = (path, init?) => fetch(new URL(path, url), init);
  const json = async (path) => (await request(path)).json();
  const paste = (body, type = 'application/octet-stream') =>
    request('/api/diagnosis', { method: 'POST', body, headers: { 'content-type': type } });
  return { ...server, request, json, paste };
}

test('the OpenAPI description is valid, and each route answers as it says', async () => {
  const { json, findings } = await served();
  const description = await json('/api/openapi.json');
  expect(await new Validator().validate(description)).toEqual({ valid: true });
  const [{ id, cluster, claim, nodes }] = await findings();
  const queries = {
    '/api/incidents': '',
    '/api/incident-history': '',
    '/api/findings': '',
    '/api/findings/{id}': '',
    '/api/finding-groups': '?by=incident',
    '/api/volumes': '',
    '/api/volume': `?${new URLSearchParams({ cluster, name: claim })}`,
    '/api/node': `?${new URLSearchParams({ cluster, name: nodes[0] })}`,
    '/api/status': '',
    '/healthz': '',
    '/readyz': '',
  };
  const others = [
    '/api/incidents/{id}/postmortem',
    '/api/status/stream',
    '/api/diagnosis',
    '/metrics',
  ];
  expect(Object.keys(description.paths).sort()).toEqual(
    [...Object.keys(queries), ...others].sort(),
  );
  for (const [path, query] of Object.entries(queries)) {
    const { schema } = description.paths[path].get.responses[200].content['application/json'];
    const whole = JSON.stringify({ ...schema, $defs: description.components.schemas });
    const described = z.fromJSONSchema(JSON.parse(whole.replaceAll('components/schemas', '$defs')));
    const answer = await json(path.replace('{id}', id) + query);
    expect([path, described.safeParse(answer).error]).toEqual([path, undefined]);
    expect(described.safeParse({}).success).toBe(false);
  }
  // A later release may add fields.
  expect(JSON.stringify(description)).not.toContain('"additionalProperties":false');
  const refs = JSON.stringify(description).matchAll(/"\$ref":"#\/components\/schemas\/([^"]*)"/g);
  for (const [, name] of refs) expect(description.components.schemas).toHaveProperty(name);
  expect(Object.keys(description.components.schemas).join()).not.toContain('Input');
  expect(description.paths['/api/volumes'].get.parameters).toContainEqual(
    expect.objectContaining({ name: 'limit', in: 'query', required: false }),
  );
});

test('the API, a paste and check give the same incident', async () => {
  const { json, paste, findings } = await served();
  const path = recordingPath('detach-never-completes');
  const { incidents } = await json('/api/incidents?status=open');
  expect(incidents).toMatchObject([{ culprit: { kind: 'Volume' }, findings: { length: 2 } }]);
  expect(await findings(`?incident=${incidents[0].id}`)).toHaveLength(2);
  expect(await json('/api/incidents?status=resolved')).toEqual({ incidents: [] });
  expect((await (await paste(readFileSync(path))).json()).incidents).toEqual(incidents);
  expect(JSON.parse((await volstate('check', '--json', path)).stdout).incidents).toEqual(incidents);
});

test('a wrong request is told what is wrong', async () => {
  const { request } = await served();
  for (const [path, status, words] of [
    ['/api/volumes?limit=101', 400, 'limit'],
    ['/api/volumes?serch=x', 400, 'serch'],
    ['/api/finding-groups?rule=stuck', 400, 'rule'],
    ['/api/incidents?status=new', 400, 'status'],
    ['/api/volume?cluster=c', 400, 'give a name or an id'],
    ['/api/volume?cluster=c&name=%00', 404, 'no such volume'],
    ['/api/findings/%00', 404, 'no such finding'],
  ]) {
    const answer = await request(path);
    expect([path, answer.status, await answer.text()]).toEqual([
      path,
      status,
      expect.stringContaining(words),
    ]);
  }
});

test('the page may load nothing but its own script and style, and may not be framed', async () => {
  const answer = await (await served()).request('/');
  const policy = answer.headers.get('content-security-policy');
  expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^ ]+'; style-src 'sha256-/);
  expect(policy).toContain("frame-ancestors 'none'");
});

test('the stream sends the status again and again, and does not hold up a stop', async () => {
  const { request, stop } = await served();
  const { body } = await request('/api/status/stream');
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let events = 0; events < 2; events++) {
    const [, data] = /^event: status\ndata: (.*)\n\n/.exec((await reader.read()).value);
    expect(statusSchema.parse(JSON.parse(data)).clusters[0].sources[0].state).toBe('ended');
  }
  expect((await stop()).code).toBe(0);
});

test("a paste is diagnosed under the server's timeouts, packed or not, and is not stored", async () => {
  const { paste, body } = await served('--timeout', 'mount-stalled=45s');
  const before = await body();
  const text = readFileSync(recordingPath('stage-fails'));
  const check = await volstate(
    'check',
    '--json',
    '--timeout',
    'mount-stalled=45s',
    recordingPath('stage-fails'),
  );
  const [expected] = JSON.parse(check.stdout).findings;
  for (const input of [text, gzipSync(text)]) {
    const { findings, volumes } = reportSchema.parse(await (await paste(input)).json());
    const [{ finding, volumeId }] = findings;
    expect([finding.rule, volumeId]).toEqual(['mount-stalled', volumes[0].volume.id]);
    expect(finding).toEqual({ ...expected, evidence: expect.any(Array) });
  }
  expect(await body()).toBe(before);
});

test('a name is only what a body is called: nothing is opened by it', async () => {
  const { request } = await served();
  const send = (query) =>
    request(`/api/diagnosis?${new URLSearchParams(query)}`, {
      method: 'POST',
      body: `${readFileSync(recordingPath('stage-fails'))}{"kind":`,
      headers: { 'content-type': 'application/octet-stream' },
    });
  for (const name of ['a #1.jsonl', '-', '__proto__', recordingPath('delete-fails'), undefined]) {
    const { inputs, warnings, findings } = await (await send(name ? { name } : {})).json();
    const [{ finding }] = findings;
    expect([inputs, finding.rule, finding.evidence[0].source, warnings[0].split(/:? ?\d+: /)[0]]) //
      .toEqual([[name ?? 'paste'], 'mount-stalled', name ?? 'paste', name ?? 'line']);
  }
  expect((await send({ name: 'x'.repeat(1025) })).status).toBe(400);
});

test('a paste that cannot be diagnosed is refused with the cause, never called healthy', async () => {
  const { paste } = await served();
  for (const [answer, status, words] of [
    [await paste('hello'), 422, 'nothing was recognised in the paste'],
    [await paste(''), 422, 'empty'],
    [await paste(Buffer.from('504b0304', 'hex')), 422, 'zip is not read'],
    [await paste('hello', 'text/plain'), 415, 'application/octet-stream'],
    [await paste(gzipSync(Buffer.alloc(2 ** 28, '\n'))), 422, 'expands past the limit'],
  ]) {
    expect([answer.status, await answer.text()]).toEqual([status, expect.stringContaining(words)]);
  }
});

test('a paste past the limit is refused by its length, before it is sent', async () => {
  const { url } = await serve(recordingPath('stage-fails'));
  const headers = {
    'content-type': 'application/octet-stream',
    'content-length': MAX_PASTE_BYTES + 1,
  };
  const sending = httpRequest(new URL('/api/diagnosis', url), { method: 'POST', headers });
  sending.flushHeaders();
  const [answer] = await once(sending, 'response');
  expect([answer.statusCode, await textOf(answer)]).toEqual([
    413,
    expect.stringContaining('8 MiB'),
  ]);
});
