// A fact as one volume's history shows it.

import { podLabel } from '../../../machines/rules/common.js';
import type { Fact, NodeFact } from '../../../schemas/fact.js';
import type { LoggedFact, VolumeSummary } from '../../../schemas/inspector.js';
import { objectText } from '../../../schemas/kinds/index.js';
import { nameOf, uniqueKey } from '../../monitor/index.js';

/** The node with its lists cut down to this volume. */
function narrowed(node: NodeFact, { name, aliases }: VolumeSummary): NodeFact {
  const names = [name, ...aliases];
  const isOwn = (uniqueName: string): boolean =>
    names.includes(nameOf(uniqueKey(uniqueName) ?? ''));
  return {
    ...node,
    volumesInUse: node.volumesInUse.filter(isOwn),
    volumesAttached: node.volumesAttached.filter(isOwn),
  };
}

function textOf(fact: Fact): string {
  switch (fact.kind) {
    case 'Report':
      return fact.text || `${fact.step} ${fact.outcome}`;
    case 'Node':
      return objectText(fact, {
        isInUse: fact.volumesInUse.length > 0,
        isAttached: fact.volumesAttached.length > 0,
      });
    case 'List':
      return `A complete list of ${fact.of} objects: what it lacks does not exist`;
    case 'Heartbeat':
      return `The collector may no longer watch ${[...(fact.forbidden ?? []), ...Object.keys(fact.unavailable ?? {})].join(', ') || 'the optional kinds'}`;
    default:
      return 'name' in fact ? objectText(fact) : fact.kind;
  }
}

export function loggedFactOf(offset: number, whole: Fact, volume: VolumeSummary): LoggedFact {
  const fact = whole.kind === 'Node' ? narrowed(whole, volume) : whole;
  const pod = fact.kind === 'Pod' ? fact : fact.kind === 'Report' ? fact.pod : undefined;
  const node = fact.kind === 'Node' ? fact.name : 'node' in fact ? fact.node : undefined;
  return {
    offset,
    text: textOf(fact),
    isFailure: fact.kind === 'Report' && fact.outcome === 'failed',
    node: node ?? null,
    pod: (pod && podLabel(pod)) ?? null,
    fact,
  };
}
