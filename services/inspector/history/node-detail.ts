// One node as its page shows it.
import { type Finding, worstFirst } from '../../../schemas/finding.js';
import {
  type BlindSpot,
  findingBriefSchema,
  type NodeDetail,
  type Plugin,
  stageSchema,
  type VolumeSummary,
} from '../../../schemas/inspector.js';
import { hasPlugin, type NodeState } from '../../diagnosis/preflight/node-state.js';
import { preflightOf } from '../../diagnosis/preflight/preflight.js';
import { isAbout } from '../../diagnosis/preflight/risks.js';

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

/** `findings` are the open ones of the node's cluster. Of `summaries`, it takes the node's. */
export function nodeDetailOf(
  state: NodeState,
  summaries: VolumeSummary[],
  findings: Finding[],
  blindSpots: BlindSpot[],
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
    findings: findings
      .filter(isOwn)
      .sort(worstFirst)
      .map((finding) => findingBriefSchema.parse(finding)),
    preflight: preflightOf(state, findings, blindSpots),
  };
}
