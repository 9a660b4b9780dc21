import { worstFirst } from '../../../../schemas/finding.js';
import { briefOf } from '../../../../schemas/incident.js';
import {
  type Filter,
  type Report,
  stageSchema,
  type VolumeSummary,
} from '../../../../schemas/inspector.js';
import type { Rule } from '../../../../schemas/rules.js';
import { culpritOf, groupFindings, incidentsOn } from '../../finding-groups.js';
import { findingSearchText, typedTerm, volumeSearchText } from '../../search.js';
import type { Backend } from './backend.js';

interface Filterable {
  cluster: string;
  namespace: string | null | undefined;
  rules: Rule[];
  searchText: string;
}

const passes = (row: Filterable, { cluster, namespace, rule, search }: Filter): boolean =>
  (cluster === undefined || row.cluster === cluster) &&
  (namespace === undefined || row.namespace === namespace) &&
  (rule === undefined || row.rules.includes(rule)) &&
  (search === undefined || row.searchText.includes(typedTerm(search)));

const stageRank = ({ stage }: VolumeSummary): number => stageSchema.options.indexOf(stage);
const isGone = ({ stage }: VolumeSummary): number => Number(stage === 'gone');

/** Answers as the server does, from a report. */
export function reportBackend(report: Report): Backend {
  const findingRows = report.findings
    .toSorted((a, b) => worstFirst(a.finding, b.finding))
    .map(({ finding, volumeId }) => ({
      ...finding,
      volumeKey: volumeId,
      node: culpritOf(finding),
      namespace: finding.labels.namespace,
      rules: [finding.rule],
      searchText: findingSearchText(finding),
    }));
  const volumeRows = report.volumes
    .map(({ volume }) => ({ ...volume, searchText: volumeSearchText(volume) }))
    .sort((a, b) => stageRank(a) - stageRank(b) || a.id - b.id);

  return {
    async findingGroups(query) {
      const rows = findingRows.filter((row) => row.status === query.status && passes(row, query));
      const page = groupFindings(rows, query);
      const ids = incidentsOn(page, query);
      const incidents = report.incidents.filter(({ id }) => ids.includes(id)).map(briefOf);
      return { ...page, incidents };
    },
    async finding(id) {
      return report.findings.find(({ finding }) => finding.id === id) ?? null;
    },
    async volumes(query) {
      const passing = volumeRows.filter((row) => passes(row, query));
      const stages = stageSchema.options
        .map((stage) => ({ stage, count: passing.filter((row) => row.stage === stage).length }))
        .filter(({ count }) => count > 0);
      const listed = passing.filter(({ stage }) => (query.stage ?? stage) === stage);
      const volumes = listed.slice(query.offset, query.offset + query.limit);
      return { total: listed.length, stages, volumes };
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
