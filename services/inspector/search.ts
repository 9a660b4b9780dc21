// How findings and volumes are searched for. It runs in the server and, for a report, in the page.
import type { FindingBrief, VolumeSummary } from '../../schemas/inspector.js';
import { isWorkload, kindOf } from '../../schemas/kinds/names.js';
import type { Groupable } from './finding-groups.js';

/** Besides workloads, the kinds whose names stand in a search text. */
const SEARCHED_KINDS = [
  'Pod',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'Node',
  'VolumeAttachment',
];
/** A log that quotes a message escapes the quotes within it. */
const QUOTED = /^\\?["'`“‘](.+?)\\?["'`”’]$/s;
/** `pod/web`, `pods "web"`, or klog's `pod="app/web"`. */
const KIND_AND_NAME = /^([a-z][a-z\d.]*)(?:[/=]|\s+)(.+)$/is;

/** Lower case, with each name between two spaces. A name's own spaces and controls are escaped. */
const searchText = (names: (string | null | undefined)[]): string =>
  ` ${[...new Set(names)].flatMap((name) => (name ? searchTerm(name) : [])).join(' ')} `;

/** What to look for in a search text. Between two spaces, it matches a whole name only. */
export const searchTerm = (text: string): string =>
  JSON.stringify(text.trim().toLowerCase()).slice(1, -1).replaceAll(' ', '\\s');

export interface Search {
  /** What a search text must contain. */
  term: string;
  /** What it contains if it matches exactly, closest first. */
  exactTerms: string[];
  /** The one that was typed before the name. */
  kind?: string;
}

const unquoted = (text: string): string => QUOTED.exec(text)?.[1] ?? text;

function nameIn(text: string): { name: string; kind?: string } {
  const [, resource = '', name = ''] = KIND_AND_NAME.exec(text) ?? [];
  const kind = kindOf(resource);
  return SEARCHED_KINDS.includes(kind) || isWorkload(kind)
    ? { name: unquoted(name), kind }
    : { name: text };
}

/** Reads what a user types, who may quote the name and give its kind as kubectl does. */
export function parseSearch(typed: string): Search {
  const text = unquoted(typed.trim());
  const { name, kind } = nameIn(text);
  const term = searchTerm(name);
  // What reads as a kind may be a namespace, and a name may be typed without its own.
  return {
    term,
    kind,
    exactTerms: [...new Set([` ${searchTerm(text)} `, ` ${term} `, `/${term} `])],
  };
}

/** Lower for a closer match, and highest for one of only a part of a name. Missing for no match. */
export function rankIn(names: string, { term, exactTerms }: Search): number | undefined {
  if (!names.includes(term)) return undefined;
  const rank = exactTerms.findIndex((exact) => names.includes(exact));
  return rank < 0 ? exactTerms.length : rank;
}

/** Those of `rows` that have a rank, lowest first and otherwise in their order. */
export const byRank = <Row>(rows: Row[], rankOf: (row: Row) => number | undefined): Row[] =>
  rows
    .flatMap((row) => {
      const rank = rankOf(row);
      return rank === undefined ? [] : { row, rank };
    })
    .sort((a, b) => a.rank - b.rank)
    .map(({ row }) => row);

export const volumeSearchText = (volume: VolumeSummary): string =>
  searchText([volume.name, ...volume.aliases, volume.claim, ...volume.pods, ...volume.nodes]);

export const findingSearchText = (finding: FindingBrief): string =>
  searchText([
    finding.id,
    finding.volume.name,
    ...finding.volume.aliases,
    ...finding.otherVolumes,
    finding.claim,
    finding.workload,
    ...finding.pods,
    ...finding.nodes,
    finding.heldBy?.node,
    finding.heldBy?.instance,
    ...(finding.heldBy?.pods ?? []),
  ]);

interface Searchable extends Pick<Groupable, 'volumeKey'> {
  id: string;
  /** Its search text. */
  names: string;
}

/** A volume, and the ids of the open findings that its charts hold. */
export interface Holder {
  /** As in the findings that describe it. */
  volumeKey: string | number;
  volume: VolumeSummary;
  findingIds: string[];
}

/**
 * The findings that a search leads to, closest first. A finding names only one of the volumes that
 * share it, and only some of their pods and nodes, so it is also found through its `holders`.
 */
export function searchFindings<Row extends Searchable>(
  rows: Row[],
  holders: Holder[],
  search: Search,
): Row[] {
  const matches = rows.filter(({ names }) => names.includes(search.term));
  const matchingIds = new Set(matches.map(({ id }) => id));
  const describedKeys = new Set(matches.map(({ volumeKey }) => volumeKey));
  const ranks = new Map(matches.map(({ id, names }) => [id, rankIn(names, search)]));
  for (const { volumeKey, volume, findingIds } of holders) {
    // A pod or a node that has findings of its own on a shared volume does not bring the others'.
    const isTold = describedKeys.has(volumeKey) || findingIds.some((id) => matchingIds.has(id));
    const named = isTold ? { ...volume, pods: [], nodes: [] } : volume;
    const rank = rankIn(volumeSearchText(named), search);
    if (rank === undefined) continue;
    for (const id of findingIds) ranks.set(id, Math.min(rank, ranks.get(id) ?? rank));
  }
  return byRank(rows, ({ id }) => ranks.get(id));
}
