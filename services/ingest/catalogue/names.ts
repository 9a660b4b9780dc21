// Finds the names that messages give in the same way, whatever else they say.
import type { ClaimRef, VolumeRef } from '../../../schemas/fact.js';
import { known, objectRef, withKnown } from '../../../schemas/fact-base.js';
import type { Captures, VolumeRole } from './entry.js';

const MAX_PODS = 32;
const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const IS_UUID = new RegExp(`^${UUID}$`);
const PROVISIONED_NAME = /^pvc-[0-9a-f]{8}/;

/** A name in quotes, or up to the next space where a paste has lost one or both of them. */
function name(group: string): string {
  return String.raw`(?<${group}>"[^"]{0,1000}"(?![\w/])|["'\x60]?[^\s"'\x60()]{1,1000}["'\x60]?)`;
}

const OPERATION = new RegExp(
  `^${name('first')}` +
    String.raw`(?: ?\( ?(?<label>[\w.]{1,30}) ?: ?${name('second')} ?\)?)?` +
    String.raw`(?: ?(?:to |from )?pod ${name('pod')}(?: ?\( ?UID ?: ?${name('uid')} ?\)?)?)?` +
    `(?: ?(?:is no longer attached )?(?:from|on|to) node ${name('node')})?` +
    String.raw`(?:\.? InnerVolumeSpecName ${name('inner')})?`,
);

function unquoted(quoted: string | undefined): string | undefined {
  const text = quoted?.replace(/^["'`]|["'`]?[:,.]?$/g, '').trim();
  if (!text || text === 'nil' || text === '<nil>') return undefined;
  // Only a unique name, such as vSphere's, can hold a space.
  return text.includes('/') ? text : text.replaceAll(' ', '');
}

/** Reads what follows `for volume`, in the Event form and in each of the log forms. */
export function operationNames(rest: string, role: VolumeRole): Captures {
  const groups = OPERATION.exec(rest)?.groups ?? {};
  const first = unquoted(groups.first);
  const second = unquoted(groups.second);
  const pod = unquoted(groups.pod);
  const uid = unquoted(groups.uid);
  const node = unquoted(groups.node);
  const isUniqueFirst = first?.includes('/') === true;
  const uniqueName = isUniqueFirst ? first : groups.label === 'UniqueName' ? second : undefined;
  const given = isUniqueFirst ? (groups.label === 'UniqueName' ? undefined : second) : first;
  // After a restart kubelet no longer knows the pod volume's name, and prints the PV's instead.
  const givenRole = role === 'podVolume' && PROVISIONED_NAME.test(given ?? '') ? 'specName' : role;
  const specName = (givenRole === 'specName' && given) || unquoted(groups.inner);
  const isPodUid = pod !== undefined && IS_UUID.test(pod);
  const names: Captures = {};
  if (given && givenRole !== 'specName') names[givenRole] = given;
  if (uniqueName) names.uniqueName = uniqueName;
  if (node) names.node = node;
  if (pod && pod !== uid && !isPodUid) names.pod = pod;
  const podUid = uid ?? (isPodUid && pod);
  if (podUid) names.podUid = podUid;
  // Only a PV has a CSI handle in its unique name.
  if (specName) names[uniqueName?.includes('^') ? 'persistentVolume' : 'specName'] = specName;
  return names;
}

/** `name`, `namespace/name`, `name_namespace(uid)`, `namespace/name[uid]` or a UID. */
export function refOf(text: string): ClaimRef | undefined {
  if (IS_UUID.test(text)) return { uid: text };
  const [, path = '', uid] = /^([^([]*)(?:[([]([\w-]+))?/.exec(text) ?? [];
  if (path.includes('/')) {
    const [namespace, objectName] = path.split('/');
    return objectRef({ namespace, name: objectName, uid });
  }
  const [objectName, namespace] = path.split('_');
  return objectRef({ namespace, name: objectName, uid });
}

export function listed(text: string | undefined): string[] {
  return text?.split(/[\s,"]+/, MAX_PODS).filter(Boolean) ?? [];
}

const POD_IN_FULL = /\bpod:? \(?"? ?([a-z0-9.-]{1,253}_[a-z0-9-]{1,63}(?:\([\w-]{1,40})?)/i;
const POD_UID = new RegExp(
  String.raw`\b[Pp]od "?(${UUID})(?![\w-]|"\/)(?: \("([\w.-]{1,320}\([\w-]{1,40}))?`,
);
const POD_IN_PARTS = /attach(\/| or )mount for pod "?([\w.-]{1,253})"? ?\/ ?"?([\w.-]{1,253}\b)/;
const GENERATED_NAME = /-(?:\d{1,5}|(?=[a-z]{0,4}\d)[a-z0-9]{5}|[b-df-hj-np-tv-xz]{5})$/;
const WELL_KNOWN_NAMESPACE = /^(?:default|kube-system)$/;

/** The pod that one of kubelet's sentences is about. */
export function podNamedIn(text: string): Captures {
  const [, podUid, withUid] = POD_UID.exec(text) ?? [];
  const pod = withUid ?? POD_IN_FULL.exec(text)?.[1];
  if (pod || podUid) return withKnown<Captures>({}, { pod, podUid });
  const [, joint, first, second] = POD_IN_PARTS.exec(text) ?? [];
  if (!first || !second) return {};
  // 1.3 and 1.4 put the pod before its namespace, in a sentence that 1.5 to 1.9 share.
  const isSwapped =
    joint === '/' &&
    !WELL_KNOWN_NAMESPACE.test(first) &&
    (WELL_KNOWN_NAMESPACE.test(second) ||
      (GENERATED_NAME.test(first) && !GENERATED_NAME.test(second)));
  return { pod: isSwapped ? `${second}/${first}` : `${first}/${second}` };
}

const VOLUME_PATH =
  /\/pods\/([\w-]{1,40})\/(?:volume(?:s|Devices)\/[\w.-]{1,100}~[\w.~-]{1,100}|volume-subpaths)\/([\w.-]{0,252}\w)/;

/** The first volume directory of a pod that the text mentions. */
export function volumePathIn(text: string): Captures {
  const [, podUid, specName] = VOLUME_PATH.exec(text) ?? [];
  return withKnown<Captures>({}, { podUid, specName });
}

const PERSISTENT_VOLUME_IN_ERROR = new RegExp(`(?<![\\w-])pvc-${UUID}`);
const DISKS_IN_ERROR = [
  /\b(vol-[0-9a-f]{8,17})\b/,
  new RegExp(`\\b(?:disk|volume)(?: id)?:? ["']?(${UUID})`, 'i'),
  /(\/subscriptions\/[\w./-]{1,300}\/disks\/[\w.-]{0,100}\w)/i,
  /\b(projects\/[\w.:-]{1,100}\/(?:zones|regions)\/[\w-]{1,60}\/disks\/[\w-]{1,100})/,
  /\b(?:GCE (?:PD|persistent disk)|diskName=) ?"([\w-]{1,100})"/,
];

/** The volume that a driver's error names, for a message that names none itself. */
export function volumeInError(text: string): VolumeRef | undefined {
  // A clone's error names its source, which is another volume.
  if (/snapshot|clon(?:e|ing)|source volume|data ?source/i.test(text)) return undefined;
  return known<VolumeRef>({
    persistentVolume: PERSISTENT_VOLUME_IN_ERROR.exec(text)?.[0],
    diskId: DISKS_IN_ERROR.map((pattern) => pattern.exec(text)?.[1]).find(Boolean),
  });
}
