import { type Finding, findingSchema } from '../../schemas/finding.js';
import type { Incident } from '../../schemas/incident.js';
import { incidentsOf as incidentsOfChecked } from '../diagnosis/incidents.js';

/** The incidents of these findings, worst first. Give it the newest version of each finding. */
export function incidentsOf(findings: readonly Finding[]): Incident[] {
  return incidentsOfChecked(findingSchema.array().parse(findings));
}
