// The CSI driver and the storage system behind it. A call is a request, an effect and a reply, and
// the caller can stop waiting between any two of them.
import { SECOND_MS } from '../../schemas/duration.js';
import { BOTH, type Call, type Index, isSingleNode, type Node, other } from './cluster.js';
import { FAULTS } from './faults.js';
import type { MessageName } from './messages.js';
import { ATTACHER_TIMEOUT_MS, CSI_TIMEOUT_MS, POD_SYNC_MS } from './periods.js';
import {
  type Actor,
  all,
  type Change,
  fails,
  HANGS,
  type Message,
  markFailing,
  nodeName,
  type Operation,
  podName,
  type Situation,
  type Step,
  type Steps,
  setNode,
  setPod,
} from './step.js';

export type Request = Pick<Call, 'name' | 'pod'>;
type Service = 'controllerCall' | 'nodeCall';

const serviceOf = ({ name }: Request): Service =>
  name.startsWith('Node') ? 'nodeCall' : 'controllerCall';

const titleOf = ({ name, pod }: Request, node: Index): string =>
  `${name} for ${pod === null ? nodeName(node) : podName(pod)}`;

/** How the driver would refuse the call now. `deadlineExceeded` stands for no answer at all. */
function errorOf(situation: Situation, { name }: Request, index: Index): MessageName | null {
  const { cluster, profile, fault } = situation;
  const { nodes, diskFlaw } = cluster;
  const { breaks, allowsSecondNode = profile.allowsSecondNode } = fault ? FAULTS[fault] : {};
  if (name === 'ControllerPublish') {
    if (isSingleNode(profile) && nodes[other(index)].hasDisk && !allowsSecondNode)
      return 'attachRefused';
    if (diskFlaw === 'notFound' || cluster.diskIsDeleted) return 'diskNotFound';
    if (diskFlaw === 'heldOutside') return 'heldOutside';
  }
  if (name === 'ControllerUnpublish' && !nodes[index].hasDisk) return null;
  const lacksDevice = diskFlaw === 'noDevice' || !nodes[index].hasDisk;
  if (name === 'NodeStage' && profile.attach !== 'none' && lacksDevice) return 'deviceMissing';
  return breaks?.call === name && (breaks.node ?? index) === index ? breaks.error : null;
}

const keyOf = ({ name, pod }: Request, node: Index, error: MessageName | null): string =>
  `${name}:${node}:${pod}:${error}`;

/** It waits for the call before it. A retry that would fail as the last try did changes nothing, so it only `says` so again. */
export function send(
  situation: Situation,
  request: Request,
  node: Index,
  says: (error: MessageName) => Message[],
  change?: Change,
): Operation {
  const error = errorOf(situation, request, node);
  const key = keyOf(request, node, error);
  const { failing, nodes } = situation.cluster;
  const isBusy = nodes[node][serviceOf(request)] !== null;
  const call: Call = { name: request.name, pod: request.pod, state: 'sent', error: null };
  return {
    key,
    story: `calls ${titleOf(request, node)}`,
    isInternal: true,
    apply: all(setNode(node, { [serviceOf(request)]: call }), change),
    blocked:
      error && failing.includes(key) ? fails('', ...says(error)) : isBusy ? HANGS : undefined,
  };
}

/** What a caller does with a call's result. */
export type Reply = (call: Call, error: MessageName | null) => Omit<Step, 'story'>;

/** The ways in which a call can end for its caller. */
export function* receive(situation: Situation, service: Service, node: Index, reply: Reply): Steps {
  const call = situation.cluster.nodes[node][service];
  if (!call || call.state === 'abandoned') return;
  const title = titleOf(call, node);
  const end = (story: string, error: MessageName | null, left: Call | null): Step => {
    const step = reply(call, error);
    const failed = error !== null && markFailing(keyOf(call, node, error));
    return { ...step, story, apply: all(step.apply, setNode(node, { [service]: left }), failed) };
  };
  const timeOut = (story: string, left: Call | null): Step => ({
    ...end(`${title} times out, ${story}`, 'deadlineExceeded', left),
    afterMs: service === 'nodeCall' ? CSI_TIMEOUT_MS : ATTACHER_TIMEOUT_MS,
    mishap: 'timeout',
  });
  if (call.state === 'answered') {
    yield end(`${title} ${call.error ? 'fails' : 'succeeds'}`, call.error, null);
    if (!call.error) yield timeOut('though it is done', null);
    return;
  }
  yield timeOut('with no effect', null);
  if (errorOf(situation, call, node) === null)
    yield timeOut('and the driver goes on with it', { ...call, state: 'abandoned' });
}

/** The disk is being taken from the node. */
export const beginDetach = (index: Index, { staged, hasDisk }: Node): Change =>
  setNode(index, {
    isDetaching: hasDisk,
    ...(staged && hasDisk && { detachedWhileStaged: 'now' }),
  });

function effectOf({ name, pod }: Call, index: Index, node: Node): [story: string, change: Change] {
  const [where, whose] = [nodeName(index), podName(pod ?? 0)];
  switch (name) {
    case 'ControllerPublish':
      return [`the disk is attached to ${where}`, setNode(index, { hasDisk: true })];
    case 'ControllerUnpublish':
      return [
        `the disk is detached from ${where}`,
        all(beginDetach(index, node), setNode(index, { hasDisk: false, isDetaching: false })),
      ];
    case 'NodeStage':
      return [`the volume is staged on ${where}`, setNode(index, { staged: true })];
    case 'NodeUnstage':
      return [`the volume is unstaged on ${where}`, unstage(index, node)];
    case 'NodePublish':
      return [`the volume is published to ${whose}`, setPod(pod ?? 0, { published: true })];
    case 'NodeUnpublish':
      return [`the volume is unpublished from ${whose}`, setPod(pod ?? 0, { published: false })];
  }
}

export const unstage = (index: Index, { detachedWhileStaged }: Node): Change =>
  setNode(index, {
    staged: false,
    detachedWhileStaged: detachedWhileStaged === 'never' ? 'never' : 'earlier',
  });

export const driver: Actor = function* (situation) {
  for (const index of BOTH) {
    const node = situation.cluster.nodes[index];
    for (const call of [node.controllerCall, node.alive ? node.nodeCall : null]) {
      if (!call || call.state === 'answered') continue;
      const error = errorOf(situation, call, index);
      if (error === 'deadlineExceeded') continue;
      const service = serviceOf(call);
      const answered = call.state === 'sent' ? { ...call, state: 'answered', error } : null;
      const [story, effect] = effectOf(call, index, node);
      yield {
        story: error ? `${titleOf(call, index)} is refused` : story,
        isInternal: error !== null,
        isInStorage: service === 'controllerCall',
        isLocal: call.state === 'sent' && /^Node(Unp|P)ublish/.test(call.name),
        withinMs: service === 'nodeCall' ? POD_SYNC_MS : ATTACHER_TIMEOUT_MS - SECOND_MS,
        apply: all(!error && effect, setNode(index, { [service]: answered })),
      };
    }
  }
};
