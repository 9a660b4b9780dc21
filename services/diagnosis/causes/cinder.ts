import { advice } from '../../../machines/rules/steps.js';
import { errorsOf, FIND_HOLDER, type KnownError } from './entry.js';

export const CINDER: KnownError[] = errorsOf('Cinder', [
  {
    pattern:
      /attached to a different (?:compute|instance)(?:[ :("]{1,3}(?<instance>[\w.]{0,100}[\d-][\w.-]{0,500}))?/i,
    problem: 'inUseElsewhere',
    during: ['attach', 'mount'],
    cause: 'Cinder has the volume attached to another server.',
    steps: () => [FIND_HOLDER],
    example:
      'Disk "5f0e" is attached to a different compute: "9c1d-77", should be detached before proceeding',
  },
  {
    pattern:
      /failed to be attached within the allo\w+ time|can not detach volume \S+ its status is|status must be available/i,
    cause: 'Nova and Cinder disagree about the volume, or its state is stuck.',
    steps: () => [advice('Compare both with the hypervisor before you reset any state.')],
    example: 'can not detach volume 1, its status is detaching',
  },
]);
