// Tells the failures that a finding rests on from the retries that any healthy volume has.
import { SECOND_MS } from '../../../../schemas/duration.js';
import type { Step } from '../../../../schemas/fact.js';
import type { Finding } from '../../../../schemas/finding.js';
import type { Frame, LoggedFact } from '../../../../schemas/inspector.js';
import { words } from '../../diagram/layout-text.js';

export interface Failure {
  /** A retry is a failed attempt that no finding covers, as when its wait ends within the timeout. */
  kind: 'failure' | 'retry';
  /** What failed and where, which a driver's message does not say: `detach on node-a`. */
  operation: string;
}

/** A failure of these reports damage, and not an attempt that Kubernetes will repeat. */
const DAMAGE_STEPS: Step[] = ['bind', 'health', 'verify', 'reattach'];

export function failuresIn(frames: Frame[], findings: Finding[]): Map<LoggedFact, Failure> {
  // The volume's own chart follows a failure from node to node, though its finding names the last.
  const ofEveryNode = new Set(
    frames.flatMap(({ instances }) => instances.find(({ chart }) => chart === 'volume')?.findings),
  );
  const failures = new Map<LoggedFact, Failure>();
  for (const { at, facts, instances } of frames) {
    for (const logged of facts) {
      const { fact, pod } = logged;
      if (!logged.isFailure || fact.kind !== 'Report') continue;
      const node = logged.node ?? (pod && instances.findLast((each) => each.pod === pod)?.node);
      // A finding with no dates covers the whole input, and a frame stands for a second.
      const covers = ({ id, since, resolvedAt, nodes }: Finding): boolean =>
        (since === null || Date.parse(since) < Date.parse(at) + SECOND_MS) &&
        (resolvedAt === null || fact.lastAt <= Date.parse(resolvedAt)) &&
        (!node || nodes.length === 0 || nodes.includes(node) || ofEveryNode.has(id));
      failures.set(logged, {
        kind: DAMAGE_STEPS.includes(fact.step) || findings.some(covers) ? 'failure' : 'retry',
        operation: node ? `${words(fact.step)} on ${node}` : words(fact.step),
      });
    }
  }
  return failures;
}
