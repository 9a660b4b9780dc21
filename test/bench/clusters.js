// One input as that of several clusters.
import { readFileSync } from 'node:fs';
import { assertFindings } from './truth.js';

/** The input's lines, as a collector with this cluster name would send them. */
export const linesFrom = (cluster, { path }) =>
  readFileSync(path, 'utf8').replace(/^\{/gm, `{"cluster":${JSON.stringify(cluster)},`);

/** Each cluster must have the input's true faults, and no other. */
export function assertFindingsOfEach(clusters, findings, { faults }) {
  const byCluster = new Map(clusters.map((cluster) => [cluster, []]));
  for (const finding of findings) byCluster.get(finding.cluster).push(finding);
  for (const own of byCluster.values()) assertFindings(own, faults);
}
