// The OpenAPI 3.1 description, generated from the routes' zod schemas.
import { z } from 'zod';
import { factSchema } from '../../../schemas/fact.js';
import { findingSchema } from '../../../schemas/finding.js';
import {
  errorSchema,
  frameSchema,
  MAX_PASTE_BYTES,
  reportSchema,
  statusSchema,
  volumeDetailSchema,
  volumeSummarySchema,
} from '../../../schemas/inspector.js';
import { VERSION } from '../../program/version.js';
import { ROUTES, type Route } from './routes.js';

const SHARED = {
  Error: errorSchema,
  Fact: factSchema,
  Finding: findingSchema,
  Frame: frameSchema,
  Report: reportSchema,
  Status: statusSchema,
  VolumeDetail: volumeDetailSchema,
  VolumeSummary: volumeSummarySchema,
};

const uri = (id: string): string => `#/components/schemas/${id}`;

function parametersOf({ input, path }: Route): object[] {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input' });
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: path.includes(`:${name}`) ? 'path' : 'query',
    required: required.includes(name),
    schema,
  }));
}

export function describeApi(): object {
  const named = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(SHARED)) named.add(schema, { id });
  for (const { output, operationId } of ROUTES) {
    if (!named.has(output)) named.add(output, { id: `${operationId}Answer` });
  }
  // As input, objects stay open: a later release may add fields.
  const { schemas } = z.toJSONSchema(named, { uri, io: 'input' });
  for (const schema of Object.values(schemas)) delete schema.$id;
  const json = (description: string, schema: z.ZodType = errorSchema): object => ({
    description,
    content: { 'application/json': { schema: { $ref: uri(named.get(schema)?.id ?? '') } } },
  });
  const text = (description: string, type: string): object => ({
    description,
    content: { [type]: { schema: { type: 'string' } } },
  });
  const operation = (operationId: string, summary: string, responses: object): object => ({
    operationId,
    summary,
    responses: {
      ...responses,
      401: json('The token is missing or wrong'),
      403: json('On loopback with no token, the Host header names another address'),
    },
  });
  const probe = (operationId: string, summary: string, responses: object): object => ({
    get: { operationId, summary, security: [], responses },
  });
  const routes = ROUTES.map((route) => {
    const get = operation(route.operationId, route.summary, {
      200: json(route.summary, route.output),
      400: json('A parameter is unknown or wrong'),
      ...(route.missing && { 404: json(route.missing) }),
      503: json('The store cannot be read'),
    });
    const path = route.path.replace(/:(\w+)/, '{$1}');
    return [path, { get: { ...get, parameters: parametersOf(route) } }];
  });
  return {
    openapi: '3.1.0',
    info: { title: 'volstate', version: VERSION },
    security: [{}, { token: [] }],
    paths: {
      ...Object.fromEntries(routes),
      '/api/status/stream': {
        get: operation('streamStatus', 'The status, once a second, as server-sent events', {
          200: text('Events named `status`, whose data is a Status', 'text/event-stream'),
          429: json('Too many streams are open'),
        }),
      },
      '/api/diagnosis': {
        post: {
          ...operation('diagnose', 'Diagnoses the body as `check` would, and stores nothing', {
            200: json('The diagnosis', reportSchema),
            408: json('The upload stalled'),
            413: json('The body is too large, or takes too much time or memory'),
            415: json('The body is not sent as application/octet-stream'),
            422: json('Nothing in the body was recognised, or too much of it is damaged'),
            429: json('Other bodies are being sent or diagnosed'),
          }),
          requestBody: {
            description: `Text, gzip or tar, of at most ${MAX_PASTE_BYTES} bytes`,
            required: true,
            content: { 'application/octet-stream': {} },
          },
        },
      },
      '/metrics': {
        get: operation('getMetrics', 'Prometheus metrics', {
          200: text('The metrics', 'text/plain'),
        }),
      },
      '/healthz': probe('getHealth', 'Whether the process runs', { 200: { description: 'Alive' } }),
      '/readyz': probe('getReadiness', 'Whether it reads its input and reaches its store', {
        200: { description: 'Ready' },
        503: { description: 'Not ready' },
      }),
    },
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}
