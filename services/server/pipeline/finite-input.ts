// Runs a finite input through the monitor, with no store.
import type { MonitorConfig } from '../../../schemas/config.js';
import type { Fact } from '../../../schemas/fact.js';
import { type CheckResult, type Finding, worstFirst } from '../../../schemas/finding.js';
import type { Report } from '../../../schemas/inspector.js';
import { incidentsOf } from '../../diagnosis/incidents.js';
import type { Recorder } from '../../inspector/history/recorder.js';
import { Fleet } from '../../monitor/index.js';

export interface FiniteInput {
  batches: Iterable<Fact[]> | AsyncIterable<Fact[]>;
  counts: CheckResult['read'];
  /** Why a run with no finding is no clean bill. */
  shortfall(): string | undefined;
}

export interface ReconciledInput {
  fleet: Fleet;
  /** Worst first. */
  findings: Finding[];
  /** When each cluster's input ended, where it has dates. */
  endAt: Map<string, number>;
}

export async function reconcileInput(
  { batches }: FiniteInput,
  config: MonitorConfig,
  recorder?: Recorder,
): Promise<ReconciledInput> {
  const fleet = new Fleet(config, undefined, recorder && [recorder.journal]);
  const byId = new Map<string, Finding>();
  const endAt = new Map<string, number>();
  let offset = 0;
  for await (const batch of batches) {
    for (const fact of batch) {
      const changes = fleet.apply(fact, offset);
      recorder?.note(fact, offset, changes);
      offset++;
      for (const { finding } of changes) byId.set(finding.id, finding);
      if (fact.kind === 'InputEnd' && !fact.undated) endAt.set(fact.cluster, fact.at);
    }
  }
  return { fleet, findings: [...byId.values()].sort(worstFirst), endAt };
}

/** All that a report says of the whole input, but for its name and its warnings. */
export async function reportOn(
  input: FiniteInput,
  config: MonitorConfig,
  recorder: Recorder,
): Promise<Omit<Report, 'inputs' | 'warnings'>> {
  const { fleet, findings } = await reconcileInput(input, config, recorder);
  return {
    ...(await recorder.report(fleet.caches(), findings)),
    incidents: incidentsOf(findings),
    notJudged: fleet.notJudged(),
    notUnderstood: fleet.notUnderstood(),
    read: input.counts,
  };
}
