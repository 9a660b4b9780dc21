import type { Holder, Problem, Step } from '../../../schemas/fact.js';

const MAX_ERROR_CHARS = 16_384;

export interface DriverError {
  /** May capture the holder as `node`, `instance` or `pod`. */
  pattern: RegExp;
  problem: Problem;
  steps: readonly Step[];
  example: string;
}

const ATTACH_OR_MOUNT: Step[] = ['attach', 'mount'];

function inUse(pattern: RegExp, example: string): DriverError {
  return { pattern, problem: 'inUseElsewhere', steps: ATTACH_OR_MOUNT, example };
}

function noDevice(pattern: RegExp, example: string): DriverError {
  return { pattern, problem: 'deviceMissing', steps: ['mount'], example };
}

function noVolume(pattern: RegExp, example: string): DriverError {
  return { pattern, problem: 'volumeMissing', steps: [...ATTACH_OR_MOUNT, 'detach'], example };
}

/** The first that matches wins, so wordings that name the holder come before those that do not. */
export const DRIVER_ERRORS: readonly DriverError[] = [
  inUse(
    /(?:currently|already|is) attached to (?:an? |the )?(?:another |different |wrong )?(?:instance|server|vm|droplet|linode)(?: with)?(?: id)?[ :("']{1,3}(?<instance>[\w.:/-]{0,500}[\d/-][\w./-]{0,500})/i,
    'VolumeInUse: vol-0a1 is already attached to an instance. The volume is currently attached to instance "i-0b2"',
  ),
  inUse(
    /is already being used by '(?<instance>[^']{1,500})'/i,
    "The disk resource 'projects/p/zones/z/disks/d' is already being used by 'projects/p/zones/z/instances/vm-1'",
  ),
  inUse(
    /already attached to node\((?<instance>[^)]{1,500})\)/i,
    'disk(/subscriptions/s/disks/d) already attached to node(/subscriptions/s/virtualMachines/vm-1), could not be attached to node(vm-2)',
  ),
  inUse(
    /attached to a different (?:compute|instance)[ :("]{1,3}(?<instance>[\w.]{0,100}[\d-][\w.-]{0,500})/i,
    'Disk "5f0e" is attached to a different compute: "9c1d-77", should be detached before proceeding',
  ),
  inUse(
    /(?:(?:currently|already) (?:attached|published) to|dangling volume \S{1,500} attached to) (?:an? |the )?(?:another |different )?(?:node|host)(?::? ["']|:? (?=[\w.]{0,100}[\d-])|:? (?=[\w.]{1,100}$))(?<node>[\w.:/-]{1,500})/i,
    'rpc error: code = FailedPrecondition desc = volume vol-0a1 is already attached to node node-a',
  ),
  inUse(
    /(?:still mounted on node:?|is different from previous spec|attached on (?:an)?other node:?(?= [\w.]{0,100}[\d-])) (?<node>[\w.-]{1,253})/i,
    'rpc error: code = Internal desc = Volume still mounted on node: node-a',
  ),
  inUse(
    /already attached by (?:pod (?<pod>[\w.-]{1,63}\/[\w.-]{0,252}\w)|a different pod)/i,
    'failed to attach volume pv-1 for pod shop/web-1. Volume is already attached by pod shop/web-0. Status Running',
  ),
  inUse(
    /status must be '?available'?[^"]{0,60}(?:currently in|status is) '?in-use|is already in-use|failed to publish volume: volume is attached/i,
    "Invalid volume: volume '5f0e' status must be 'available'. Currently in 'in-use'",
  ),
  inUse(
    /\bVolumeInUse\b|RESOURCE_IN_USE_BY_ANOTHER_RESOURCE|already attached to(?! this )|(?:attached|published) (?:to|on) (?:an?other|(?:a )?different|the wrong) (?:node|host|instance|server|vm|compute|droplet|linode)/i,
    'VolumeInUse: vol-0a1 is already attached to an instance',
  ),
  inUse(
    /is still being used|is locked by (?:an)?other/i,
    'rbd image replicapool/csi-vol-0a1 is still being used',
  ),
  inUse(
    /The resource '[^']{1,200}' is in use|Failed to lock the file|Failed to add disk 'scsi/i,
    "failed to attach cns volume: The resource 'volume' is in use.",
  ),
  inUse(
    /AcquireDiskLeaseFailed|LeaseAlreadyPresent|currently a lease on|\b(?:lease|lock) (?:is )?(?:already |still )?held\b/i,
    'Code="AcquireDiskLeaseFailed" Message="Failed to acquire lease while creating disk"',
  ),
  noDevice(
    /(?:Failed|Unable) to find device path|Error when getting device path|failed to find disk on lun|disk: \S{1,500} not attached to node|could not find attached |special device \/dev\/\S{1,500} does not exist/i,
    'rpc error: code = NotFound desc = Failed to find device path /dev/xvdaa. no device path found',
  ),
  noDevice(
    /is not attached for volume attachment|GET error for volume attachment \S{1,200} volumeattachments?[\w.]{0,30} "[^"]{1,200}" not found/i,
    'volume vol-0a1 has GET error for volume attachment csi-5639: volumeattachments.storage.k8s.io "csi-5639" not found',
  ),
  noDevice(
    /The file \/dev\/\S{1,500} does not exist and no size was specified|no device path (?:for device|found)|(?:could not|couldn't|failed to) find (?:the )?device (?:path|for|by|with)|device (?:path )?"?\/dev\/\S{1,500} (?:(?:is |was )?not found|does not exist)|nvme volume (?:\S{1,100} )?not found/i,
    'formatting disk failed: The file /dev/disk/by-id/scsi-0DO_Volume_pv-1 does not exist and no size was specified.',
  ),
  noDevice(
    /\bvolume (?:\S{1,300} )?(?:hasn't been|has not been|is not) attached(?: yet| to (?:the |this |any )?(?:node|host|instance)|\.?$)/i,
    "rpc error: code = InvalidArgument desc = Volume pv-1 hasn't been attached yet",
  ),
  noVolume(
    /GCE persistent disk not found|\.vmdk was not found|The vStorageObject \(vim\.vslm\.ID\) \{[^}]{0,300}\} was not found/i,
    'File [datastore-1] kubevols/pv-1.vmdk was not found',
  ),
  noVolume(
    /InvalidVolume\.NotFound|Could not find disk (?!on |by |at |path|device)|persistentvolumes? "[^"]{1,300}" not found|The resource '[^']{0,500}\/disks\/[^'/]{1,300}'(?: under resource group '[^']{1,200}')? was not found/i,
    "InvalidVolume.NotFound: The volume 'vol-0a1' does not exist.",
  ),
  noVolume(
    // The word between must look like an id, which keeps out "volume path" and "disk /dev/sdb".
    /(?<![\w/.-]|detach azure disk failure, )(?:volume|disk|rbd image)(?: (?:with id:? )?(?:["'][^"'/][^"']{0,300}["']|[a-z]{0,50}[\d-][\w.-]{0,300}))? (?:(?:was |is )?not found|could not be found|does not exist)(?! (?:in|on|at|under) )/i,
    'rpc error: code = NotFound desc = Volume "vol-0a1" not found',
  ),
  {
    pattern:
      /failed to sync (?:secret|configmap) cache|couldn't propagate object cache|object "[^"]{0,300}"\/"[^"]{1,300}" not registered/i,
    problem: 'transient',
    steps: ['mount'],
    example: 'failed to sync configmap cache: timed out waiting for the condition',
  },
  {
    // The cloud does one thing at a time to a server, so several attaches at once trip over it.
    pattern: /\bserver is locked|droplet (?:already )?has a pending event/i,
    problem: 'transient',
    steps: ['attach', 'detach'],
    example: 'rpc error: code = Unavailable desc = failed to publish volume: server is locked',
  },
  {
    pattern:
      /is still attached to node|already attached to node\([^)]{1,500}\), could not be deleted/i,
    problem: 'transient',
    steps: ['delete'],
    example: 'persistentvolume pv-1 is still attached to node node-a',
  },
];

/** Where a driver's own wrapper says that it was attaching to. */
const TARGET =
  /(?:attach(?:ing)? (?:\w{1,20} )?(?:volume|disk) \S{1,500} to|(?:could not|cannot) be attached to(?: the)?) (?:node|instance)[ ("]{1,2}([\w.:/-]{1,500})/i;
const INSTANCE_ID = /^i-[0-9a-f]+$|\//;

/** One host has a long and a short name: `projects/p/zones/z/instances/vm-1` and `vm-1`. */
function shortName(host: string): string {
  return trimmed(host.slice(host.lastIndexOf('/') + 1)).toLowerCase();
}

function trimmed(host: string): string {
  return host.replace(/[.:]$/, '');
}

/** What a failure's text says of its kind. `targets` are names of the node that wants the volume. */
export function classifyDriverError(
  step: Step,
  error: string,
  targets: (string | null | undefined)[] = [],
): { problem: Problem; holder?: Holder } | undefined {
  const text = error.slice(0, MAX_ERROR_CHARS);
  for (const { pattern, problem, steps } of DRIVER_ERRORS) {
    const match = steps.includes(step) && pattern.exec(text);
    if (!match) continue;
    const { node, instance, pod } = match.groups ?? {};
    if (pod) return { problem, holder: { pods: [pod] } };
    const host = trimmed(node ?? instance ?? '');
    if (!host) return { problem };
    const isTarget = [...targets, TARGET.exec(text)?.[1]].some(
      (target) => target && shortName(target) === shortName(host),
    );
    if (isTarget) return undefined;
    return {
      problem,
      holder: node && !INSTANCE_ID.test(host) ? { node: host } : { instance: host },
    };
  }
  return undefined;
}
