// Keeps the history of a finite input in memory, for a report.
import type { Fact } from '../../../schemas/fact.js';
import type { Finding } from '../../../schemas/finding.js';
import {
  type Report,
  stageSchema,
  type VolumeDetail,
  type VolumeSummary,
} from '../../../schemas/inspector.js';
import type { Cache, FindingChange } from '../../monitor/index.js';
import { type Archive, detailOf } from './detail.js';
import { Journal, type VolumeUpdate } from './journal.js';
import { reportedNodes } from './node-detail.js';
import { statusOf } from './status.js';
import { statusAt } from './status-now.js';

/** A report is for attaching to a ticket, so it stays within some megabytes. */
const MAX_VOLUMES = 300;
const MAX_FRAMES = 10_000;
const MAX_ENTRIES = 20_000;
/** Past those limits, a volume with an open finding is still listed, but only as it stands. */
const MAX_LISTED_VOLUMES = 3000;

interface Kept extends VolumeUpdate {
  facts: Map<number, Fact>;
  isCutShort?: boolean;
  hasFindings?: boolean;
  /** The volumes that were merged into it, or the one that it was merged into. */
  halves: Kept[];
  whole?: Kept;
}

const keyOf = (cluster: string, id: number): string => `${id} ${cluster}`;

const hasFindings = (kept: Kept): boolean => kept.hasFindings === true;
const isHolder = ({ present, isForgotten }: Kept): boolean =>
  !isForgotten && (present?.summary.rules.length ?? 0) > 0;
const stageRank = ({ present, isForgotten }: Kept): number =>
  stageSchema.options.indexOf(isForgotten || !present ? 'gone' : present.summary.stage);
const wholeOf = (kept: Kept | undefined): Kept | undefined =>
  kept?.whole ? wholeOf(kept.whole) : kept;

function archiveOf(kept: Kept, findings: (ids: string[]) => Finding[]): Archive {
  const halves = [kept, ...kept.halves];
  return {
    entries: async (id) => {
      const { entries = [], isCutShort = false } = halves.find((half) => half.id === id) ?? {};
      return { entries: JSON.parse(`[${entries}]`), isCutShort };
    },
    facts: async () => new Map(halves.flatMap(({ facts }) => [...facts])),
    findings: async (ids) => findings(ids),
  };
}

const withoutHistory = (archive: Archive): Archive => ({
  ...archive,
  entries: async () => ({ entries: [], isCutShort: true }),
});

export class Recorder {
  readonly journal = new Journal();
  private readonly volumes = new Map<string, Kept>();
  private readonly volumeOfFinding = new Map<string, Kept>();
  private dropped = 0;

  /** Call after the monitor has taken in each fact. */
  note(fact: Fact, offset: number, changes: FindingChange[]): void {
    const taken = [...this.journal.take()];
    for (const { entries, ...update } of taken) {
      const kept = Object.assign(this.kept(update.cluster, update.id), update);
      kept.entries.push(...entries);
      if (entries.includes(offset)) kept.facts.set(offset, fact);
      if (update.present?.summary.rules.length) kept.hasFindings = true;
      if (kept.entries.length <= MAX_ENTRIES) continue;
      for (const entry of kept.entries.splice(0, MAX_ENTRIES / 2)) kept.facts.delete(Number(entry));
      kept.isCutShort = true;
    }
    for (const { finding, volumeId } of changes) {
      if (volumeId === undefined) continue;
      const kept = this.kept(finding.cluster, volumeId);
      kept.hasFindings = true;
      this.volumeOfFinding.set(finding.id, kept);
    }
    // Merges may chain, so every link is made before any half leaves.
    const leaving = taken.flatMap(({ cluster, id, mergedInto, isForgotten }) => {
      const kept = this.kept(cluster, id);
      if (mergedInto !== undefined) kept.whole = this.kept(cluster, mergedInto);
      return kept.whole || isForgotten ? kept : [];
    });
    for (const kept of leaving) this.retire(kept);
  }

  /** The parts of a report that come from the history. `isShown` narrows it to some volumes. */
  async report(
    clusters: Cache[],
    findings: Finding[],
    isShown?: (volume: VolumeSummary) => boolean,
  ): Promise<Pick<Report, 'status' | 'findings' | 'volumes' | 'omittedVolumes' | 'nodes'>> {
    const statuses = new Map(clusters.map((state) => [state.cluster, statusOf(state)]));
    const owners = new Map(findings.map(({ id }) => [id, wholeOf(this.volumeOfFinding.get(id))]));
    const byStage = [...this.volumes.values()].sort((a, b) => stageRank(a) - stageRank(b));
    const open = findings.flatMap(({ id, status }) => (status === 'open' ? owners.get(id) : []));
    const troubled = new Set([...open, ...byStage.filter(isHolder)]);
    const wanted = [...new Set([...troubled, ...owners.values(), ...byStage])].flatMap((kept) =>
      kept?.present && (isShown?.(kept.present.summary) ?? true) ? { kept, ...kept.present } : [],
    );
    const shown = new Map<Kept | undefined, VolumeDetail>();
    let frames = 0;
    for (const { kept, summary, picture } of wanted) {
      const status = statuses.get(kept.cluster);
      const isFull = shown.size >= MAX_VOLUMES || frames >= MAX_FRAMES;
      if (!status || shown.size >= MAX_LISTED_VOLUMES || (isFull && !troubled.has(kept))) break;
      const volume: VolumeSummary = kept.isForgotten ? { ...summary, stage: 'gone' } : summary;
      const isAbout = (ids: string[]): Finding[] =>
        findings.filter(({ id }) => owners.get(id) === kept || ids.includes(id));
      const archive = archiveOf(kept, isAbout);
      const detail = await detailOf(
        volume,
        picture,
        status,
        isFull ? withoutHistory(archive) : archive,
      );
      shown.set(kept, detail);
      frames += detail.frames.length;
    }
    return {
      status: statusAt(
        Date.now(),
        [...statuses.values()].map((status) => ({ ...status, revision: 0 })),
      ),
      findings: findings.map((finding) => ({
        finding,
        volumeId: shown.get(owners.get(finding.id))?.volume.id ?? null,
      })),
      volumes: [...shown.values()],
      omittedVolumes: wanted.length - shown.size + this.dropped,
      nodes: reportedNodes(
        clusters,
        byStage.flatMap(({ present }) => present?.summary ?? []),
        [...shown.values()].map(({ volume }) => volume),
        isShown === undefined,
      ),
    };
  }

  private kept(cluster: string, id: number): Kept {
    const key = keyOf(cluster, id);
    const kept = this.volumes.get(key) ?? {
      cluster,
      id,
      entries: [],
      facts: new Map(),
      halves: [],
    };
    this.volumes.set(key, kept);
    return kept;
  }

  /** Memory follows the live volumes and the findings, however long the input is. */
  private retire(kept: Kept): void {
    if (kept.whole) wholeOf(kept)?.halves.push(kept, ...kept.halves);
    else if (this.volumes.size <= MAX_VOLUMES || [kept, ...kept.halves].some(hasFindings)) return;
    else this.dropped++;
    this.volumes.delete(keyOf(kept.cluster, kept.id));
  }
}
