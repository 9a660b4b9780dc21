// The JSON routes. Both the server and the OpenAPI description are made from this table.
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

export interface Route<Input = unknown> {
  path: string;
  operationId: string;
  summary: string;
  /** The parameters of its path and its query. */
  input: z.ZodType<Input>;
  output: z.ZodType;
  /** What a 404 says, for a route whose answer can be missing. */
  missing?: string;
  /** A string is JSON already. */
  answer(service: Service, input: Input): Promise<object | string | undefined>;
}

const route = <Input>(definition: Route<Input>): Route => definition;

export async function readStatus({ store, metrics }: Service): Promise<Status> {
  const clusters = await store.read(readClusters);
  const silences = await store.findings({ rule: 'source-silent', status: 'open' });
  return statusAt(Date.now(), clusters, { unreadableRecords: metrics.unreadableRecords, silences });
}

export const ROUTES: Route[] = [
  route({
    path: '/api/findings',
    operationId: 'listFindings',
    summary: 'Every finding, worst first and not paged',
    input: findingSchema.pick({ cluster: true, rule: true, status: true }).partial().strict(),
    output: z.object({ findings: z.array(findingSchema) }),
    answer: async ({ store }, filter) => encodeFindings(await store.findings(filter)),
  }),
  route({
    path: '/api/findings/:id',
    operationId: 'getFinding',
    summary: 'One finding, and the id of its volume',
    input: z.strictObject({ id: z.string() }),
    output: findingDetailSchema,
    missing: 'no such finding: a resolved one is kept for store.retention',
    answer: ({ store }, { id }) => store.read((db) => readFinding(db, id)),
  }),
  route({
    path: '/api/finding-groups',
    operationId: 'listFindingGroups',
    summary: 'A page of findings, worst first, grouped where they share a node or a driver',
    input: findingQuerySchema,
    output: findingPageSchema,
    answer: ({ store }, query) => store.read((db) => readFindingPage(db, query)),
  }),
  route({
    path: '/api/volumes',
    operationId: 'listVolumes',
    summary: 'A page of volumes, and how many are in each stage',
    input: volumeQuerySchema,
    output: volumePageSchema,
    answer: ({ store }, query) => store.read((db) => readVolumePage(db, query)),
  }),
  route({
    path: '/api/volume',
    operationId: 'getVolume',
    summary: 'One volume, with its findings and the history of its charts',
    input: volumeAddressSchema,
    output: volumeDetailSchema,
    missing: 'no such volume: one that is gone is kept for store.retention',
    answer: ({ store }, address) => store.read((db) => readVolume(db, address)),
  }),
  route({
    path: '/api/status',
    operationId: 'getStatus',
    summary: "Each cluster's clock and sources, and what is not judged there",
    input: z.strictObject({}),
    output: statusSchema,
    answer: readStatus,
  }),
];
