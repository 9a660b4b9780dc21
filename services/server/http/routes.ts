// The routes that answer from the store.
import type { FastifyInstance } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import {
  findingListQuerySchema,
  historyQuerySchema,
  incidentHistorySchema,
  incidentListQuerySchema,
  type ListQuery,
} from '../../../schemas/incident-history.js';
import {
  findingDetailSchema,
  findingPageSchema,
  findingQuerySchema,
  nodeAddressSchema,
  nodeDetailSchema,
  type Status,
  statusSchema,
  volumeAddressSchema,
  volumeDetailSchema,
  volumePageSchema,
  volumeQuerySchema,
} from '../../../schemas/inspector.js';
import { incidentOf, incidentsOf } from '../../diagnosis/incidents.js';
import { statusAt } from '../../inspector/history/status-now.js';
import { postmortemOf } from '../../inspector/postmortem.js';
import { encodeFindings } from '../../program/report.js';
import { listFindings, listIncidents, readIncidentHistory } from '../../store/listings.js';
import {
  readClusters,
  readFinding,
  readFindingPage,
  readVolume,
  readVolumePage,
} from '../../store/queries.js';
import type { Service } from '../service.js';
import { readNode } from './node.js';
import {
  ACCESS_FAILURES,
  failure,
  findingListSchema,
  incidentListSchema,
  json,
  text,
} from './openapi.js';

const NO_FINDING = 'no such finding: a resolved one is kept for store.retention';
const NO_INCIDENT =
  'no such incident: it may have been merged into another, or be past store.retention';
const NO_NODE = 'no such node, nor any pod or volume on it';
const NO_VOLUME = 'no such volume: one that is gone is kept for store.retention';

const FAILURES = {
  ...ACCESS_FAILURES,
  400: failure('A parameter is unknown or wrong'),
  503: failure('The store cannot be read'),
};

const noQuerySchema = z.strictObject({});
const idSchema = z.object({ id: z.string() });

/** A client that gives none of these gets the bare list, which has the same bytes as `replay --json`. */
const wantsTotal = ({ namespace, from, to, offset, limit }: ListQuery): boolean =>
  (namespace ?? from ?? to ?? offset ?? limit) !== undefined;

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
      summary: 'Incidents, worst first. One of its findings must pass all the filters but `status`',
      querystring: incidentListQuerySchema,
      response: { ...FAILURES, 200: json('The incidents', incidentListSchema) },
    },
    handler: async ({ query }) =>
      wantsTotal(query)
        ? listIncidents(store, query)
        : { incidents: incidentsOf(await store.findingsOfIncidents(query)) },
  });

  api.get('/api/incidents/:id/postmortem', {
    schema: {
      operationId: 'getPostmortem',
      summary: 'One incident as Markdown, with its cause and timeline',
      params: idSchema,
      querystring: noQuerySchema,
      response: {
        ...FAILURES,
        200: text('The incident', 'text/markdown'),
        404: failure(NO_INCIDENT),
      },
    },
    handler: async ({ params }, reply) => {
      const findings = await store.findings({ incident: params.id });
      if (findings.length === 0) return reply.code(404).send({ error: NO_INCIDENT });
      const markdown = postmortemOf(incidentOf(findings), findings, await store.read(readClusters));
      return reply.type('text/markdown; charset=utf-8').send(markdown);
    },
  });

  api.get('/api/incident-history', {
    schema: {
      operationId: 'getIncidentHistory',
      summary:
        'Incidents over time, time to recover, repeat offenders, and a page of the incidents',
      querystring: historyQuerySchema,
      response: { ...FAILURES, 200: json('The history', incidentHistorySchema) },
    },
    handler: ({ query }) => readIncidentHistory(store, query),
  });

  api.get('/api/findings', {
    schema: {
      operationId: 'listFindings',
      summary: 'Findings, worst first',
      querystring: findingListQuerySchema,
      response: { ...FAILURES, 200: json('The findings', findingListSchema) },
    },
    handler: async ({ query }, reply) => {
      if (wantsTotal(query)) return listFindings(store, query);
      const findings = await store.findings(query);
      reply.type('application/json; charset=utf-8').serializer(() => encodeFindings(findings));
      return { findings };
    },
  });

  api.get('/api/findings/:id', {
    schema: {
      operationId: 'getFinding',
      summary: 'One finding, and the id of its volume',
      params: idSchema,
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

  api.get('/api/node', {
    schema: {
      operationId: 'getNode',
      summary: 'One node, with its volumes, plugins and findings, and what a drain would do',
      querystring: nodeAddressSchema,
      response: { ...FAILURES, 200: json('The node', nodeDetailSchema), 404: failure(NO_NODE) },
    },
    handler: async ({ query }, reply) =>
      (await readNode(service, query, await readStatus(service))) ??
      reply.code(404).send({ error: NO_NODE }),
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
