import type { NodeFact } from '../../schemas/fact.js';
import { type Node, nodeIdsSchema } from '../../schemas/kubernetes.js';
import { parseJson } from '../program/json.js';
import { Memo } from '../program/memo.js';
import { objectBase, type Sighting } from './object-base.js';

const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';
/** Every update of a Node repeats its annotation, and a cluster may have 5,000 Nodes. */
const nodeIds = new Memo<string[]>(8192);

export function nodeFact(node: Node, sighting: Sighting): NodeFact {
  const { metadata, spec, status } = node;
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  const instanceIds = new Set(spec?.providerID ? [spec.providerID] : []);
  for (const id of csiNodeIds(node)) instanceIds.add(id);
  const fact = objectBase('Node', metadata, sighting) as NodeFact;
  fact.volumesInUse = status?.volumesInUse ?? [];
  fact.volumesAttached = status?.volumesAttached?.map(({ name }) => name) ?? [];
  if (ready?.lastTransitionTime) fact.readyChangedAt = ready.lastTransitionTime;
  if (spec?.taints?.some(({ key }) => key === OUT_OF_SERVICE)) fact.outOfService = true;
  if (instanceIds.size > 0) fact.instanceIds = [...instanceIds];
  if (status?.nodeInfo?.kubeletVersion) fact.kubeletVersion = status.nodeInfo.kubeletVersion;
  if (ready) fact.ready = ready.status === 'True';
  return fact;
}

function csiNodeIds({ metadata }: Node): string[] {
  const annotation = metadata.annotations?.['csi.volume.kubernetes.io/nodeid'];
  return annotation ? nodeIds.answer(annotation, idsIn) : [];
}

/** Anyone can overwrite an annotation; the Node's volume lists are still good. */
const idsIn = (annotation: string): string[] =>
  Object.values(nodeIdsSchema.safeParse(parseJson(annotation)).data ?? {});
