import type {
  AttachmentView,
  KnownPod,
  MountFacts,
  Sighting,
  VolumeFacts,
} from '../../machines/knowledge.js';
import type { ClusterAccess } from '../../schemas/config.js';
import type { NodeFact } from '../../schemas/fact.js';
import type { VolumeRule } from '../../schemas/rules.js';

/** A verdict, with everything that is known around it. */
export interface Incident {
  rule: VolumeRule;
  volume: VolumeFacts;
  /** The attachment that the verdict is about, or through which its mount gets the volume. */
  here?: AttachmentView;
  mount?: MountFacts;
  /** The volume's names, the most familiar first. */
  names: string[];
  /** `namespace/name`. */
  claim?: string;
  namespace?: string;
  driver?: string;
  notes: Sighting[];
  /** The pod's other volumes that share the verdict. */
  otherVolumes: string[];
  causedBy?: string;
  labels: Record<string, string>;
  access?: ClusterAccess;
  /** The node with this name or cloud instance id. */
  nodeOf(nameOrInstance: string): NodeFact | undefined;
}

export function podLabel({
  namespace,
  name,
  uid,
}: Pick<KnownPod, 'namespace' | 'name' | 'uid'>): string | undefined {
  if (name === undefined) return uid;
  return namespace === undefined ? name : `${namespace}/${name}`;
}
