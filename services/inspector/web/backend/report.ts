import { worstFirst } from '../../../../schemas/finding.js';
import { briefOf } from '../../../../schemas/incident.js';
import {
  type Filter,
  type FindingQuery,
  MAX_NAMESPACES_OFFERED,
  type Report,
  stageSchema,
  type VolumeSummary,
} from '../../../../schemas/inspector.js';
import type { Rule } from '../../../../schemas/rules.js';
import { culpritOf, groupFindings, incidentsOn } from '../../finding-groups.js';
import { historyOf, withSummaries } from '../../incident-history.js';
import { outlineOf } from '../../outlines.js';
import { postmortemOf } from '../../postmortem.js';
import {
  byRank,
  findingSearchText,
  type Holder,
  parseSearch,
  rankIn,
  searchFindings,
  volumeSearchText,
} from '../../search.js';
import type { Backend } from './backend.js';

interface Filterable {
  cluster: string;
  namespace: string | null | undefined;
  rules: Rule[];
}

const passes = (row: Filterable, { cluster, namespace, rule }: Filter): boolean =>
  (cluster === undefined || row.cluster === cluster) &&
  (namespace === undefined || row.namespace === namespace) &&
  (rule === undefined || row.rules.includes(rule));

const keyOf = (cluster: string, id: number): string => `${id} ${cluster}`;
const stageRank = ({ stage }: VolumeSummary): number => stageSchema.options.indexOf(stage);
const isGone = ({ stage }: VolumeSummary): number => Number(stage === 'gone');

/** Answers as the server does, from a report. */
export function reportBackend(report: Report): Backend {
  const findingRows = report.findings
    .toSorted((a, b) => worstFirst(a.finding, b.finding))
    .map(({ finding, volumeId }) => ({
      ...finding,
      volumeKey: volumeId === null ? null : keyOf(finding.cluster, volumeId),
      node: culpritOf(finding),
      namespace: finding.labels.namespace,
      rules: [finding.rule],
      names: findingSearchText(finding),
    }));
  const volumeRows = report.volumes
    .map(({ volume }) => ({ ...volume, names: volumeSearchText(volume) }))
    .sort((a, b) => stageRank(a) - stageRank(b) || a.id - b.id);
  const holders = report.volumes
    .filter(({ volume }) => volume.rules.length > 0)
    .map(
      ({ volume, frames }): Holder => ({
        volumeKey: keyOf(volume.cluster, volume.id),
        volume,
        findingIds: frames.at(-1)?.instances.flatMap(({ findings }) => findings) ?? [],
      }),
    );

  function findingsFor({ status, search, ...filter }: FindingQuery): typeof findingRows {
    const rows = findingRows.filter((row) => row.status === status && passes(row, filter));
    if (search === undefined) return rows;
    return searchFindings(rows, status === 'open' ? holders : [], parseSearch(search));
  }

  function volumesFor({ search: typed, ...filter }: Filter): typeof volumeRows {
    const rows = volumeRows.filter((row) => passes(row, filter));
    if (typed === undefined) return rows;
    const search = parseSearch(typed);
    return byRank(rows, ({ names }) => rankIn(names, search));
  }

  function namespacesFor({ cluster, namespace: part = '' }: Filter): string[] {
    const names = volumesFor({ cluster }).flatMap(({ namespace }) =>
      namespace?.includes(part.toLowerCase()) ? namespace : [],
    );
    return [...new Set(names)].sort().slice(0, MAX_NAMESPACES_OFFERED);
  }

  return {
    async findingGroups(query) {
      const page = groupFindings(findingsFor(query), query);
      const ids = incidentsOn(page, query);
      const incidents = report.incidents.filter(({ id }) => ids.includes(id)).map(briefOf);
      return { ...page, incidents, resolved: findingsFor({ ...query, status: 'resolved' }).length };
    },
    async finding(id) {
      return report.findings.find(({ finding }) => finding.id === id) ?? null;
    },
    async volumes(query) {
      const passing = volumesFor(query);
      const stages = stageSchema.options
        .map((stage) => ({ stage, count: passing.filter((row) => row.stage === stage).length }))
        .filter(({ count }) => count > 0);
      const listed = passing.filter(({ stage }) => (query.stage ?? stage) === stage);
      const volumes = listed.slice(query.offset, query.offset + query.limit);
      const namespaces = query.include && namespacesFor(query);
      return { total: listed.length, stages, volumes, namespaces };
    },
    async history(query) {
      const outlines = report.findings.map(({ finding }) => outlineOf(finding));
      return withSummaries(historyOf(outlines, report.status.clusters, query), report.incidents);
    },
    async postmortem(id) {
      const incident = report.incidents.find((each) => each.id === id);
      if (!incident) throw new Error('This report has no such incident.');
      const members = report.findings.flatMap(({ finding }) =>
        finding.incident === id ? finding : [],
      );
      return postmortemOf(incident, members, report.status.clusters);
    },
    async node({ cluster, name }) {
      return report.nodes?.find((node) => node.cluster === cluster && node.name === name) ?? null;
    },
    async volume({ cluster, name, id }) {
      const named = report.volumes.filter(
        ({ volume }) =>
          volume.cluster === cluster &&
          (name === undefined
            ? volume.id === id
            : [volume.name, volume.claim, ...volume.aliases].includes(name)),
      );
      // Names are reused: without an id that fits, the one that still exists, or else the latest.
      named.sort((a, b) => isGone(a.volume) - isGone(b.volume) || b.volume.id - a.volume.id);
      return named.find(({ volume }) => volume.id === id) ?? named[0] ?? null;
    },
  };
}
