// What the routes' zod schemas need to become an OpenAPI 3.1 description.
import type { SwaggerOptions } from '@fastify/swagger';
import {
  createJsonSchemaTransform,
  createJsonSchemaTransformObject,
} from 'fastify-type-provider-zod';
import { z } from 'zod';
import { factSchema } from '../../../schemas/fact.js';
import { findingSchema } from '../../../schemas/finding.js';
import { incidentSchema } from '../../../schemas/incident.js';
import { incidentHistorySchema } from '../../../schemas/incident-history.js';
import {
  errorSchema,
  findingDetailSchema,
  findingPageSchema,
  frameSchema,
  nodeDetailSchema,
  reportSchema,
  statusSchema,
  volumeDetailSchema,
  volumePageSchema,
  volumeSummarySchema,
} from '../../../schemas/inspector.js';
import { VERSION } from '../../program/version.js';

const total = z
  .int()
  .min(0)
  .optional()
  .describe('How many on all pages. Given with `namespace`, `from`, `to`, `offset` or `limit`.');

export const findingListSchema = z.object({ total, findings: z.array(findingSchema) });
export const incidentListSchema = z.object({ total, incidents: z.array(incidentSchema) });

/** Generated clients take their types' names from these. */
const COMPONENTS = {
  Error: errorSchema,
  Fact: factSchema,
  Finding: findingSchema,
  Frame: frameSchema,
  Incident: incidentSchema,
  IncidentHistory: incidentHistorySchema,
  NodeDetail: nodeDetailSchema,
  Report: reportSchema,
  Status: statusSchema,
  VolumeDetail: volumeDetailSchema,
  VolumeSummary: volumeSummarySchema,
  listFindingsAnswer: findingListSchema,
  listIncidentsAnswer: incidentListSchema,
  getFindingAnswer: findingDetailSchema,
  listFindingGroupsAnswer: findingPageSchema,
  listVolumesAnswer: volumePageSchema,
};

const schemaRegistry = z.registry<{ id?: string }>();
for (const [id, schema] of Object.entries(COMPONENTS)) schemaRegistry.add(schema, { id });

const conversion: Parameters<typeof createJsonSchemaTransform>[0] = {
  schemaRegistry,
  zodToJsonConfig: {
    override: ({ zodSchema, jsonSchema }) => {
      jsonSchema.description ??= z.globalRegistry.get(zodSchema)?.description;
      // Objects stay open: a later release may add fields.
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  },
};

export const SWAGGER_OPTIONS: SwaggerOptions = {
  openapi: {
    openapi: '3.1.0',
    info: { title: 'volstate', version: VERSION },
    security: [{}, { token: [] }],
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  },
  transform: createJsonSchemaTransform(conversion),
  transformObject: (document) => {
    const description = createJsonSchemaTransformObject(conversion)(document);
    // Each component also comes in a form for requests, which no route takes.
    const schemas = ('components' in description && description.components?.schemas) || {};
    for (const id of Object.keys(COMPONENTS)) delete schemas[`${id}Input`];
    return description;
  },
};

interface Answer<Type extends string, Schema> {
  description: string;
  content: Record<Type, { schema: Schema }>;
}

export const json = <Schema extends z.ZodType>(
  description: string,
  schema: Schema,
): Answer<'application/json', Schema> => ({
  description,
  content: { 'application/json': { schema } },
});

export const text = (description: string, type: string): Answer<string, z.ZodString> => ({
  description,
  content: { [type]: { schema: z.string() } },
});

export const failure = (description: string): Answer<'application/json', typeof errorSchema> =>
  json(description, errorSchema);

/** The answers of every route that needs the token. */
export const ACCESS_FAILURES = {
  401: failure('The token is missing or wrong'),
  403: failure('On loopback with no token, the Host header names another address'),
};
