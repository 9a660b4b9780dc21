// The page's addresses. All are fragments; a paste's diagnosis has the same ones under a prefix.
import { z } from 'zod';
import { historyFilterSchema } from '../../../schemas/incident-history.js';
import {
  filterSchema,
  type NodeAddress,
  nodeAddressSchema,
  stageSchema,
  type VolumeAddress,
  volumeAddressSchema,
} from '../../../schemas/inspector.js';
import { findingLink, volumeLink } from '../links.js';

export const PASTE_LINK = '#/paste';
export const RUN_LINK = '#/run';
const PASTED_PREFIX = '#/pasted';

const pageNumber = z.coerce.number().int().min(1).max(1_000_000).optional();

const overviewQuerySchema = z.object({
  ...filterSchema.shape,
  status: z.enum(['open', 'resolved']).optional(),
  incident: filterSchema.shape.cluster,
  page: pageNumber,
  stage: stageSchema.optional(),
  volumePage: pageNumber,
});
export type OverviewQuery = z.infer<typeof overviewQuerySchema>;

/** Another filter makes other lists, so they start from their first pages. */
export const refiltered = (query: OverviewQuery, change: OverviewQuery): OverviewQuery => ({
  ...query,
  incident: undefined,
  page: undefined,
  volumePage: undefined,
  ...change,
});

const historyAddressSchema = historyFilterSchema.safeExtend({ page: pageNumber });
export type HistoryAddress = z.infer<typeof historyAddressSchema>;

export type View =
  | { name: 'overview'; query: OverviewQuery }
  | { name: 'finding'; id: string }
  | { name: 'volume'; address: VolumeAddress }
  | { name: 'node'; address: NodeAddress }
  | { name: 'history'; address: HistoryAddress }
  | { name: 'paste' }
  | { name: 'run' }
  | { name: 'unknown' };

export interface Route {
  isPasted: boolean;
  view: View;
}

export interface Links {
  finding(id: string): string;
  volume(address: VolumeAddress): string;
  node(address: NodeAddress): string;
  overview(query?: OverviewQuery): string;
  history(address?: HistoryAddress): string;
}

/** `?a=b`, or nothing if no field has a value. */
export function queryString(fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== '');
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

const linksUnder = (prefix: string): Links => ({
  finding: (id) => prefix + findingLink(id).slice(1),
  volume: (address) => prefix + volumeLink(address).slice(1),
  node: (address) => `${prefix}/node${queryString(address)}`,
  overview: (query = {}) => `${prefix}/${queryString(query)}`,
  history: (address = {}) => `${prefix}/history${queryString(address)}`,
});
export const HOME_LINKS = linksUnder('#');
export const PASTED_LINKS = linksUnder(PASTED_PREFIX);

function parseView(path: string, query: Record<string, string>): View {
  if (path === '' || path === '/') {
    return { name: 'overview', query: overviewQuerySchema.parse(query) };
  }
  if (path === '/volume') {
    const { cluster, name, id } = query;
    return { name: 'volume', address: volumeAddressSchema.parse({ cluster, name, id }) };
  }
  if (path === '/node') {
    const { cluster, name } = query;
    return { name: 'node', address: nodeAddressSchema.parse({ cluster, name }) };
  }
  if (path === '/history') return { name: 'history', address: historyAddressSchema.parse(query) };
  if (`#${path}` === PASTE_LINK) return { name: 'paste' };
  if (`#${path}` === RUN_LINK) return { name: 'run' };
  const id = /^\/findings\/([^/]+)$/.exec(path)?.[1];
  return id ? { name: 'finding', id: decodeURIComponent(id) } : { name: 'unknown' };
}

export function parseRoute(hash: string): Route {
  const isPasted = hash.startsWith(`${PASTED_PREFIX}/`);
  const [path = '', ...rest] = hash.slice(isPasted ? PASTED_PREFIX.length : 1).split('?');
  const fields = [...new URLSearchParams(rest.join('?'))].filter(([, value]) => value !== '');
  try {
    return { isPasted, view: parseView(path, Object.fromEntries(fields)) };
  } catch {
    return { isPasted, view: { name: 'unknown' } };
  }
}
