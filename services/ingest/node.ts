import type { NodeFact } from '../../schemas/fact.js';
import { type Node, nodeIdsSchema } from '../../schemas/kubernetes.js';
import { withKnown } from './known.js';
import { objectBase, type Sighting } from './object-base.js';

export function nodeFact(node: Node, sighting: Sighting): NodeFact {
  const { metadata, spec, status } = node;
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  const instanceIds = new Set(spec?.providerID ? [spec.providerID] : []);
  for (const id of csiNodeIds(node)) instanceIds.add(id);
  const fact = withKnown<NodeFact>(
    Object.assign(objectBase('Node', metadata, sighting), {
      volumesInUse: status?.volumesInUse ?? [],
      volumesAttached: status?.volumesAttached?.map(({ name }) => name) ?? [],
    }),
    {
      readyChangedAt: ready?.lastTransitionTime,
      outOfService: spec?.taints?.some(({ key }) => key === 'node.kubernetes.io/out-of-service'),
      instanceIds: [...instanceIds],
      kubeletVersion: status?.nodeInfo?.kubeletVersion,
    },
  );
  if (ready) fact.ready = ready.status === 'True';
  return fact;
}

function csiNodeIds({ metadata }: Node): string[] {
  const annotation = metadata.annotations?.['csi.volume.kubernetes.io/nodeid'];
  if (!annotation) return [];
  try {
    return Object.values(nodeIdsSchema.parse(JSON.parse(annotation)));
  } catch {
    // Anyone can overwrite an annotation; the Node's volume lists are still good.
    return [];
  }
}
