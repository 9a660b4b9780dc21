// A run for `verify --html`: a recording, told as the steps that its components might have taken.
import type { ShownRun } from '../../services/cli/verify-html.js';
import { readRecording } from '../pipeline/program.js';

const CONTROLLER = 'attach/detach controller';
const STEPS: [time: string, component: string, story: string, isViolation?: true][] = [
  ['07:57:35', 'user', 'writes the manifests'],
  ['07:57:38', 'user', 'creates the claim'],
  ['07:57:39', 'storage system', 'creates the disk'],
  ['07:57:39', 'PV controller', 'binds the claim'],
  ['07:57:39', 'user', 'creates the first pod'],
  ['07:57:39', 'scheduler', 'puts the first pod on node-a'],
  ['07:57:39', CONTROLLER, 'sees the first pod'],
  ['07:57:39', CONTROLLER, 'creates the VolumeAttachment for node-a'],
  ['07:57:41', 'external-attacher', 'calls ControllerPublishVolume for node-a'],
  ['07:57:41', 'storage system', 'attaches the disk to node-a'],
  ['07:57:41', CONTROLLER, 'reports the volume as attached to node-a'],
  ['07:57:48', 'kubelet node-a', 'reports the volume in use'],
  ['07:57:49', 'kubelet node-a', 'mounts the volume and starts the first pod'],
  ['07:57:55', 'time', 'the cluster rests'],
  ['07:58:01', 'user', 'deletes the first pod'],
  ['07:58:01', 'scheduler', 'puts the second pod on node-b'],
  ['07:58:01', CONTROLLER, 'refuses a second attachment'],
  ['07:58:03', 'kubelet node-a', 'unmounts the volume'],
  ['07:58:08', 'kubelet node-a', 'no longer reports the volume in use'],
  ['07:58:08', CONTROLLER, 'deletes the VolumeAttachment for node-a'],
  ['07:58:08', 'external-attacher', 'fails to detach the disk from node-a'],
  ['07:58:09', CONTROLLER, 'takes the volume for detached, and creates one for node-b'],
  ['07:58:11', 'external-attacher', 'calls ControllerPublishVolume for node-b'],
  ['07:58:11', 'storage system', 'attaches the disk to node-b while node-a has it', true],
  ['07:58:11', CONTROLLER, 'reports the volume as attached to node-b'],
  ['07:58:12', 'kubelet node-b', 'mounts the volume and starts the second pod'],
  ['07:58:50', CONTROLLER, 'its cache catches up'],
  ['08:05:07', 'time', 'every timeout has run out'],
];

export const doubleAttach = (): ShownRun => ({
  title: 'attach-after-failed-detach',
  summary:
    'A failed detach is taken for a finished one, so a disk for one node is attached to two.',
  reference: 'https://issues.example.com/kubernetes/1',
  steps: STEPS.map(([time, component, story, isViolation]) => ({
    at: Date.parse(`2026-12-25T${time}Z`),
    component,
    story,
    isViolation,
  })),
  records: readRecording('detach-fails-double-attach'),
});
