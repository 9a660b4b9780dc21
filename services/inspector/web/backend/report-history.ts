import type { Report } from '../../../../schemas/inspector.js';
import { historyOf, withSummaries } from '../../incident-history.js';
import { outlineOf } from '../../outlines.js';
import { postmortemOf } from '../../postmortem.js';
import type { HistoryBackend } from './backend.js';

/** Answers as the server does, from a report. */
export function reportHistoryBackend({ findings, incidents, status }: Report): HistoryBackend {
  const all = findings.map(({ finding }) => finding);
  return {
    async history(query) {
      return withSummaries(historyOf(all.map(outlineOf), status.clusters, query), incidents);
    },
    async postmortem(id) {
      const incident = incidents.find((each) => each.id === id);
      if (!incident) throw new Error('This report has no such incident.');
      const members = all.filter((finding) => finding.incident === id);
      return postmortemOf(incident, members, status.clusters);
    },
  };
}
