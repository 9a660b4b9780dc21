import type { Finding } from '../../schemas/finding.js';
import { RUNBOOK } from './runbook.js';

/** The source that a finding names when it is the monitor itself that fails. */
export const MONITOR_SOURCE = 'monitor';

interface Silence {
  id: string;
  cluster: string;
  source: string;
  since: string;
  raisedAt: string;
}

export function describeSilence({ id, cluster, source, since, raisedAt }: Silence): Finding {
  return {
    id,
    rule: 'source-silent',
    severity: 'warning',
    cluster,
    summary: `${source} has stopped sending heartbeats, so the timeouts that rely on it are held`,
    cause: RUNBOOK['source-silent'].usualCause,
    causedBy: null,
    status: 'open',
    resolution: null,
    certainty: 'confirmed',
    since,
    raisedAt,
    resolvedAt: null,
    lastedSeconds: null,
    labels: { cluster, rule: 'source-silent', source, severity: 'warning' },
    volume: { name: null, aliases: [] },
    otherVolumes: [],
    driver: null,
    claim: null,
    workload: null,
    pods: [],
    nodes: [],
    heldBy: null,
    nextSteps: RUNBOOK['source-silent'].steps({}),
    evidence: [{ source, line: null, at: since, text: 'Last heard' }],
  };
}
