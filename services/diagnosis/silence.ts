import type { Finding } from '../../schemas/finding.js';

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
    cause: 'The collector is down, or cannot reach the API server or Kafka.',
    causedBy: null,
    status: 'open',
    resolution: null,
    certainty: 'confirmed',
    since,
    raisedAt,
    resolvedAt: null,
    labels: { cluster, rule: 'source-silent', source, severity: 'warning' },
    volume: { name: null, aliases: [] },
    driver: null,
    claim: null,
    workload: null,
    pods: [],
    nodes: [],
    heldBy: null,
    nextSteps: [
      {
        text: "Read the collector's log. Stalls in this cluster go unseen until it is back.",
        command: null,
        risk: null,
      },
    ],
    evidence: [{ source, line: null, at: since, text: 'Last heard' }],
  };
}
