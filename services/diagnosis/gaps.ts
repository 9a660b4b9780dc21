// What to fetch next, when the input cannot settle the question.

import type { Failure } from '../../machines/knowledge.js';
import { isOnDeadNode, needsVolume } from '../../machines/pod-state.js';
import {
  controllerLog,
  fetchObjects,
  findPod,
  getObject,
  kubeletLog,
} from '../../machines/rules/steps.js';
import type { NextStep } from '../../schemas/finding.js';
import type { Incident } from './incident.js';
import type { Parties } from './parties.js';
import { recognise } from './recognise.js';

const FILE_SYSTEM_RESIZE = /NodeExpandVolume|resizeFileSystem|while expanding volume/;
const MORE_THAN_EVENT = 'it often says more than the Event';

const isUnexplained = ({ via, message }: Failure): boolean =>
  via === 'event' && !recognise(message);

export function whatToFetch(
  { rule, mount }: Incident,
  { failure, holders, heldBy, nodes, pods }: Parties,
): NextStep[] {
  const [holder] = holders;
  const isDead = holder ? isOnDeadNode(holder) : mount !== undefined && isOnDeadNode(mount.mount);
  const pod = mount?.mount.pod;
  if (isDead) return [];
  switch (rule) {
    case 'attached-elsewhere': {
      const unmounts = holder?.known.inUseSince !== undefined && !holder.mounts.some(needsVolume);
      if (unmounts) return [kubeletLog(holder.nodeName, 'a failed unmount shows nowhere else')];
      if (holder) return [];
      const next = heldBy?.node
        ? [kubeletLog(heldBy.node, 'it shows whether that node has unmounted')]
        : [];
      return [
        fetchObjects(
          'The input does not show why the holder keeps it. Fetch the objects and pass them to volstate check.',
        ),
        ...next,
      ];
    }
    case 'unmount-stalled':
    case 'teardown-stalled': {
      const isNameless = pod?.uid !== undefined && pod.name === undefined;
      return [
        ...(isNameless ? [findPod(pod.uid as string)] : []),
        ...(failure ? [] : [kubeletLog(nodes[0], 'a failed unmount shows nowhere else')]),
      ];
    }
    case 'detach-stalled':
      return failure ? [] : [controllerLog('it shows whether the detach was tried')];
    case 'mount-stalled': {
      const isUnseen = pod !== undefined && !pod.object && pod.name !== undefined;
      const text =
        'The input does not show whether the pod is running; if it is, nothing is blocked. Fetch it and pass it to volstate check too.';
      const isBare = !failure || failure.problem === 'timeout';
      return [
        ...(isUnseen && isBare ? [getObject(text, 'pod', pods[0])] : []),
        ...(isBare ? [kubeletLog(nodes[0], 'it names the step that does not end')] : []),
        ...(!isBare && isUnexplained(failure) ? [kubeletLog(nodes[0], MORE_THAN_EVENT)] : []),
      ];
    }
    case 'resize-stalled':
      return failure && FILE_SYSTEM_RESIZE.test(failure.message) && failure.via === 'event'
        ? [kubeletLog(nodes[0], 'it is the file system that does not grow, which is done there')]
        : [];
    default:
      return [];
  }
}
