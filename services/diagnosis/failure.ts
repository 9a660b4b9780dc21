import type { Finding } from '../../schemas/finding.js';
import { describeSilence, MONITOR_SOURCE } from './silence.js';

/** A cluster whose facts the monitor cannot take is as unheard as one that sends none. */
export function describeFailure(id: string, cluster: string, since: string): Finding {
  const steps = [
    'Search the log of volstate serve for "the monitor failed", and report the error that it gives.',
    "Restart the cluster's collector, or volstate serve --kube, so that everything is listed again.",
  ];
  return {
    ...describeSilence({ id, cluster, source: MONITOR_SOURCE, since, raisedAt: since }),
    summary: "volstate keeps failing on this cluster's facts, so findings may be missing or stale",
    cause: 'A bug in volstate makes its monitor throw. The facts that it fails on are set aside.',
    nextSteps: steps.map((text) => ({ text, command: null, risk: null })),
    evidence: [],
  };
}
