import { advice, disruptive } from '../../../machines/rules/steps.js';
import { errorsOf, type KnownError } from './entry.js';

export const SCHEDULER: KnownError[] = errorsOf('Scheduler', [
  {
    pattern: /ReadWriteOncePod/,
    cause: 'Another pod has the ReadWriteOncePod claim.',
    steps: () => [
      advice('Give this pod a claim of its own, or wait until the other has ended.'),
      disruptive(
        'Or stop that pod.',
        'what it serves is down, and one that no controller owns does not come back',
      ),
    ],
    example:
      'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode',
  },
  {
    pattern:
      /volume node affinity|PersistentVolume's node affinity|available volume zone|NoVolumeZoneConflict/i,
    cause: "No node that the pod may use is in the volume's zone, or on its host.",
    steps: () => [
      advice(
        "Add or free a node that matches the PV's nodeAffinity. WaitForFirstConsumer classes avoid this.",
      ),
    ],
    source: 'https://github.com/kubernetes/kubernetes/issues/119967',
    example: 'node(s) had volume node affinity conflict',
  },
  {
    pattern: /exceed max volume count|MaxVolumeCount/,
    cause: 'The nodes that could take the pod have no free attachment slots.',
    steps: () => [
      advice('Add a node that the pod may use.'),
      disruptive(
        'Or move pods with volumes off those nodes.',
        'each moved pod is down until its volume has followed it',
      ),
    ],
    example: 'node(s) exceed max volume count',
  },
  {
    pattern: /persistentvolumeclaim ["']([^"']{1,320})["'] (?:not found|is not in cache)/i,
    cause: 'Claim $1 does not exist.',
    steps: () => [advice('Create the claim, or correct its name in the pod.')],
    example: 'persistentvolumeclaim "data" not found',
  },
  {
    pattern:
      /unbound (?:immediate )?PersistentVolumeClaims|PersistentVolumeClaim is not bound|didn't find available persistent volumes/i,
    cause: "The pod's claim has no volume yet.",
    steps: () => [advice('Describe the claim: its Events say why.')],
    source: 'https://github.com/oracle/mysql-operator/issues/66',
    example: 'pod has unbound immediate PersistentVolumeClaims',
  },
]);
