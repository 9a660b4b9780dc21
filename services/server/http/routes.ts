// The routes that answer from the store.
import type { FastifyInstance } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { findingSchema } from '../../../schemas/finding.js';
import {
  findingDetailSchema,
  findingPageSchema,
  findingQuerySchema,
  type Status,
  statusSchema,
  volumeAddressSchema,
  volumeDetailSchema,
  volumePageSchema,
  volumeQuerySchema,
} from '../../../schemas/inspector.js';
import { incidentsOf } from '../../diagnosis/incidents.js';
import { statusAt } from '../../inspector/history/status-now.js';
import { encodeFindings } from '../../program/report.js';
import {
  readClusters,
  readFinding,
  readFindingPage,
  readVolume,
  readVolumePage,
} from '../../store/queries.js';
import type { Service } from '../service.js';
import {
  ACCESS_FAILURES,
  failure,
  findingListSchema,
  incidentListSchema,
  json,
} from './openapi.js';

const NO_FINDING = 'no such finding: a resolved one is kept for store.retention';
const NO_VOLUME = 'no such volume: one that is gone is kept for store.retention';

const FAILURES = {
  ...ACCESS_FAILURES,
  400: failure('A parameter is unknown or wrong'),
  503: failure('The store cannot be read'),
};

const noQuerySchema = z.strictObject({});
const listQuerySchema = findingSchema
  .pick({ cluster: true, rule: true, status: true })
  .partial()
  .strict();

export async function readStatus({ store, metrics }: Service): Promise<Status> {
  const clusters = await store.read(readClusters);
  const silences = await store.findings({ rule: 'source-silent', status: 'open' });
  return statusAt(Date.now(), clusters, { unreadableRecords: metrics.unreadableRecords, silences });
}

export function addStoreRoutes(instance: FastifyInstance, service: Service): void {
  const api = instance.withTypeProvider<ZodTypeProvider>();
  const { store } = service;

  api.get('/api/incidents', {
    schema: {
      operationId: 'listIncidents',
      summary: 'Every incident, worst first and not paged. `rule` is that of any of its findings',
      querystring: listQuerySchema,
      response: { ...FAILURES, 200: json('The incidents', incidentListSchema) },
    },
    handler: async ({ query }) => ({
      incidents: incidentsOf(await store.findingsOfIncidents(query)),
    }),
  });

  api.get('/api/findings', {
    schema: {
      operationId: 'listFindings',
      summary: 'Every finding, worst first and not paged',
      querystring: listQuerySchema.extend({ incident: z.string().optional() }),
      response: { ...FAILURES, 200: json('The findings', findingListSchema) },
    },
    handler: async ({ query }, reply) => {
      const findings = await store.findings(query);
      reply.type('application/json; charset=utf-8').serializer(() => encodeFindings(findings));
      return { findings };
    },
  });

  api.get('/api/findings/:id', {
    schema: {
      operationId: 'getFinding',
      summary: 'One finding, and the id of its volume',
      params: z.object({ id: z.string() }),
      querystring: noQuerySchema,
      response: {
        ...FAILURES,
        200: json('The finding', findingDetailSchema),
        404: failure(NO_FINDING),
      },
    },
    handler: async ({ params }, reply) =>
      (await store.read((db) => readFinding(db, params.id))) ??
      reply.code(404).send({ error: NO_FINDING }),
  });

  api.get('/api/finding-groups', {
    schema: {
      operationId: 'listFindingGroups',
      summary:
        'A page of findings, worst first, grouped where they share a node, a driver or an incident',
      querystring: findingQuerySchema,
      response: { ...FAILURES, 200: json('The page', findingPageSchema) },
    },
    handler: ({ query }) => store.read((db) => readFindingPage(db, query)),
  });

  api.get('/api/volumes', {
    schema: {
      operationId: 'listVolumes',
      summary: 'A page of volumes, and how many are in each stage',
      querystring: volumeQuerySchema,
      response: { ...FAILURES, 200: json('The page', volumePageSchema) },
    },
    handler: ({ query }) => store.read((db) => readVolumePage(db, query)),
  });

  api.get('/api/volume', {
    schema: {
      operationId: 'getVolume',
      summary: 'One volume, with its findings and the history of its charts',
      querystring: volumeAddressSchema,
      response: {
        ...FAILURES,
        200: json('The volume', volumeDetailSchema),
        404: failure(NO_VOLUME),
      },
    },
    handler: async ({ query }, reply) =>
      (await store.read((db) => readVolume(db, query))) ??
      reply.code(404).send({ error: NO_VOLUME }),
  });

  api.get('/api/status', {
    schema: {
      operationId: 'getStatus',
      summary: "Each cluster's clock and sources, and the rules that cannot be evaluated there",
      querystring: noQuerySchema,
      response: { ...FAILURES, 200: json('The status', statusSchema) },
    },
    handler: () => readStatus(service),
  });
}
