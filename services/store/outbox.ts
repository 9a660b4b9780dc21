// What an entry of the outbox holds.
import { type Finding, parseStoredFinding } from '../../schemas/finding.js';
import { type IncidentNotice, incidentNoticeSchema } from '../../schemas/incident.js';
import type { Tables } from './tables.js';

/** Entries of both kinds may wait together, after `alerts.perIncident` has been changed. */
export function subjectOf({ change, body }: Tables['outbox']): Finding | IncidentNotice {
  const value: unknown = JSON.parse(body);
  return change.startsWith('incident.')
    ? incidentNoticeSchema.parse(value)
    : parseStoredFinding(value);
}

export const isFinding = (subject: Finding | IncidentNotice): subject is Finding =>
  'rule' in subject;
