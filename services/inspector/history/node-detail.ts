// Nodes as their page shows them.
import type { Finding } from '../../../schemas/finding.js';
import {
  findingBriefSchema,
  type NodeDetail,
  type Plugin,
  stageSchema,
  type VolumeSummary,
} from '../../../schemas/inspector.js';
import { hasPlugin, type NodeState } from '../../diagnosis/preflight/node-state.js';
import { type ClusterHealth, healthOf, preflightOf } from '../../diagnosis/preflight/preflight.js';
import { isAbout } from '../../diagnosis/preflight/risks.js';
import { blindSpotsOf, type Cache, nodeStateOf } from '../../monitor/index.js';

/** A report has the pages of so many nodes, or of fewer if they have so many volumes. */
const MAX_REPORTED_NODES = 100;
const MAX_VOLUMES_ON_NODES = 1000;

function pluginsOf(state: NodeState): Plugin[] {
  const { name, objects, volumes } = state;
  const needed = volumes.flatMap(({ csiDriver }) => csiDriver ?? []);
  return [...new Set([...(objects.driversOn(name) ?? []), ...needed])].sort().map((driver) => ({
    driver,
    isRegistered: hasPlugin(state, name, driver) ?? null,
    attached: state.attachedTo(name, driver).size,
    attachLimit: objects.attachLimit(name, driver) ?? null,
  }));
}

/** Of `summaries`, it takes the node's. */
export function nodeDetailOf(
  state: NodeState,
  summaries: VolumeSummary[],
  health: ClusterHealth,
): NodeDetail {
  const { cluster, name, node, volumes } = state;
  const ids = new Set(volumes.map(({ key }) => key));
  const rank = ({ stage }: VolumeSummary): number => stageSchema.options.indexOf(stage);
  const isOwn = (finding: Finding): boolean =>
    finding.nodes.includes(name) || volumes.some((volume) => isAbout(finding, volume));
  return {
    cluster,
    name,
    isReady: node?.ready ?? null,
    isCordoned: node?.draining ?? false,
    isOutOfService: node?.outOfService ?? false,
    kubeletVersion: node?.kubeletVersion ?? null,
    topology: node?.labels ?? {},
    plugins: pluginsOf(state),
    volumes: summaries
      .filter((each) => each.cluster === cluster && ids.has(each.id))
      .sort((a, b) => rank(a) - rank(b) || a.id - b.id),
    findings: health.findings.filter(isOwn).map((finding) => findingBriefSchema.parse(finding)),
    preflight: preflightOf(state, health),
  };
}

/** For a report: the nodes of the volumes that it shows, in their order, and then any others. */
export function reportedNodes(
  clusters: Cache[],
  summaries: VolumeSummary[],
  shown: VolumeSummary[],
  hasOthers: boolean,
): NodeDetail[] {
  const details: NodeDetail[] = [];
  let volumes = 0;
  for (const cache of clusters) {
    const { cluster, tables } = cache;
    const open = [...tables.findings.values()].map(({ finding }) => finding);
    const health = healthOf(cluster, open, blindSpotsOf(cache).blindSpots);
    const names = new Set([
      ...shown.flatMap((volume) => (volume.cluster === cluster ? volume.nodes : [])),
      ...(hasOthers ? [...tables.nodes.values()].map(({ name }) => name) : []),
    ]);
    for (const name of [...names].slice(0, MAX_REPORTED_NODES - details.length)) {
      const state = volumes < MAX_VOLUMES_ON_NODES && nodeStateOf(cache, name);
      if (!state) continue;
      details.push(nodeDetailOf(state, summaries, health));
      volumes += state.volumes.length;
    }
  }
  return details;
}
