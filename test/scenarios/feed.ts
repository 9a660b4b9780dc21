// Carries a story's watch records through ingest into a monitor, and collects the findings.
import { type ConfigInput, configSchema } from '../../schemas/config.js';
import { FACT_VERSION, type Fact, factSchema, type ReportFact } from '../../schemas/fact.js';
import { type Finding, findingSchema } from '../../schemas/finding.js';
import { ingestRecord } from '../../services/ingest/record.js';
import { Fleet, type Observer } from '../../services/monitor/index.js';

const START_MS = Date.UTC(2026, 0, 5, 12);
const ORIGIN = { source: 'story', cluster: 'default' };
const AFTERMATH_SECONDS = 600;

export const timestamp = (second: number) => new Date(START_MS + second * 1000).toISOString();
const secondOf = (time: string | null) => (time ? (Date.parse(time) - START_MS) / 1000 : null);

export interface FeedOptions {
  config?: ConfigInput;
  /** The only kinds that are watched. */
  kinds?: string[];
  observers?: Observer[];
  /** Keeps track of the rows that a store would be given. */
  isStored?: boolean;
}

/** A finding as stories state it: times are seconds into the story. */
function outcome(finding: Finding, all: Map<string, Finding>) {
  return {
    id: finding.id,
    rule: finding.rule,
    volume: finding.volume.name,
    claim: finding.claim,
    pods: finding.pods,
    nodes: finding.nodes,
    heldBy: finding.heldBy,
    severity: finding.severity,
    ends: finding.resolution ?? (finding.certainty === 'suspected' ? 'suspected' : finding.status),
    raisedAt: secondOf(finding.raisedAt),
    resolvedAt: secondOf(finding.resolvedAt),
    causedBy: all.get(finding.causedBy ?? '')?.rule ?? finding.causedBy,
  };
}

export class Feed {
  /** Seconds into the story. */
  now = 0;
  private line = 0;
  private readonly fleet: Fleet;
  readonly findings = new Map<string, Finding>();

  constructor(private readonly options: FeedOptions = {}) {
    const { config = {}, isStored, observers } = options;
    this.fleet = new Fleet(configSchema.parse(config), isStored ? [] : undefined, observers);
  }

  takeRows() {
    return [...this.fleet.takeChanges()];
  }

  at(second: number) {
    if (second < this.now) throw new Error(`the story is already at second ${this.now}`);
    this.now = second;
    return this;
  }

  emit(type: string, object: { kind: string }) {
    if (this.options.kinds && !this.options.kinds.includes(object.kind)) return;
    const record = JSON.stringify({ observedAt: timestamp(this.now), type, object });
    const { facts, unreadable } = ingestRecord(record, { ...ORIGIN, line: ++this.line });
    if (unreadable) throw new Error(`${object.kind} is unreadable: ${unreadable}`);
    for (const fact of facts) this.apply(fact);
  }

  /** What a kubelet or controller log line proves. */
  log(report: Pick<ReportFact, 'step' | 'outcome'> & Partial<ReportFact>) {
    const { at } = this.envelope();
    const text = `${report.step} ${report.outcome}`;
    const base = { ...this.envelope(), firstAt: at, lastAt: at, text };
    this.apply({ ...base, kind: 'Report', via: 'log', ...report });
  }

  /** The watch stops, and comes back after `seconds`. Only a log line shows time passing. */
  breaksFor(seconds: number) {
    this.apply({ ...this.envelope(), kind: 'SourceEnd' });
    this.at(this.now + seconds).log({ source: 'log', step: 'mount', outcome: 'noted' });
    return this.at(this.now + 1);
  }

  /** Live: all input has been read, which moves the clock. */
  catchesUp() {
    const mark = { ...this.envelope(), inputs: [ORIGIN.source], caughtUp: [ORIGIN.source] };
    this.apply({ ...mark, kind: 'CaughtUp', cluster: '*', source: 'ingest', receivedAt: mark.at });
  }

  /** Every finding, by rule and then age, once ten more minutes have passed. */
  tenMinutesOn() {
    return this.at(this.now + AFTERMATH_SECONDS).inputEnds();
  }

  inputEnds() {
    this.apply({ ...this.envelope(), kind: 'SourceEnd' });
    this.apply({ ...this.envelope(), kind: 'InputEnd', source: 'input' });
    return [...this.findings.values()]
      .map((finding) => outcome(finding, this.findings))
      .sort((a, b) => a.rule.localeCompare(b.rule));
  }

  /** The newest finding under the rule, whole. */
  finding(rule: string) {
    return [...this.findings.values()].findLast((each) => each.rule === rule);
  }

  private envelope() {
    return { v: FACT_VERSION, ...ORIGIN, at: START_MS + this.now * 1000 } as const;
  }

  private apply(fact: Fact) {
    for (const { finding } of this.fleet.apply(factSchema.parse(fact))) {
      this.findings.set(finding.id, findingSchema.parse(finding));
    }
  }
}
