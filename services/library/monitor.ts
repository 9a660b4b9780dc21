import { z } from 'zod';
import type { ChartListener } from '../../machines/events.js';
import { monitorConfigSchema } from '../../schemas/config.js';
import { FACT_VERSION, type Fact, factSchema } from '../../schemas/fact.js';
import type { Finding } from '../../schemas/finding.js';
import { Fleet } from '../monitor/index.js';
import { parseArgument, timeSchema } from './argument.js';
import { ChartEvents } from './chart-events.js';

/** The keys of the config file that decide verdicts, with durations as text. */
export type MonitorConfigInput = z.input<typeof monitorConfigSchema>;

export interface FindingChange {
  /** `evidence` is a repeat that changed nothing else. */
  change: 'raised' | 'updated' | 'evidence' | 'resolved';
  /** The whole finding as it now stands. Its `id` stays the same. */
  finding: Finding;
}

/** Monitors the volumes of any number of clusters, on the facts' own time. It does no I/O. */
export interface Monitor {
  /** Takes the next fact in time order. A second is reconciled once a later fact arrives. */
  apply(fact: Fact): FindingChange[];
  /**
   * Ends a finite input: reconciles the last second, and raises what is still wrong as `suspected`.
   * `at` is when the input ended, in milliseconds since 1970, if that is after its last fact.
   */
  end(at?: number): FindingChange[];
}

const listenerSchema = z.object({ onEvent: z.function(), onEnd: z.function().optional() });

/** What it takes to end one cluster's input. */
interface Input {
  sources: Set<string>;
  lastAt: number;
}

function endMarks(cluster: string, { sources, lastAt }: Input, endAt: number): Fact[] {
  const mark = { v: FACT_VERSION, cluster, at: Math.max(lastAt, endAt) } as const;
  return [
    ...[...sources].map((source): Fact => ({ ...mark, kind: 'SourceEnd', source })),
    { ...mark, kind: 'InputEnd', source: 'input' },
  ];
}

export function createMonitor(config: MonitorConfigInput = {}, listener?: ChartListener): Monitor {
  if (listener !== undefined) parseArgument('listener', listenerSchema, listener);
  const events = listener && new ChartEvents(listener);
  const settings = parseArgument('config', monitorConfigSchema, config);
  const fleet = new Fleet(settings, undefined, events && [events]);
  const inputs = new Map<string, Input>();
  let isLive = false;
  let hasEnded = false;

  const reconcile = (fact: Fact): FindingChange[] => {
    const changes = fleet.apply(fact);
    events?.flush();
    // The monitor keeps its findings, so the caller gets copies.
    return changes.map(({ change, finding }) => ({ change, finding: structuredClone(finding) }));
  };
  const refuseAfterEnd = (): void => {
    if (hasEnded) throw new Error('the input has ended; create another monitor');
  };

  return {
    apply(given: Fact): FindingChange[] {
      refuseAfterEnd();
      const fact = parseArgument('fact', factSchema, given);
      const input = inputs.get(fact.cluster) ?? { sources: new Set(), lastAt: 0 };
      input.sources.add(fact.source);
      input.lastAt = Math.max(input.lastAt, fact.at);
      inputs.set(fact.cluster, input);
      isLive ||= fact.receivedAt !== undefined;
      return reconcile(fact);
    },
    end(at = 0): FindingChange[] {
      refuseAfterEnd();
      const endAt = parseArgument('end time', timeSchema, at);
      // Live facts may still be waiting for the clock, and would be lost.
      if (isLive) throw new Error('facts with receivedAt are live, and a live input has no end');
      hasEnded = true;
      return [...inputs]
        .flatMap(([cluster, input]) => endMarks(cluster, input, endAt))
        .flatMap(reconcile);
    },
  };
}
