// Reads `"message" key="value" ...`. Escapes are already flattened, since pastes keep any depth of
// them or none, so a value ends where the next known key begins.

import { withKnown } from '../../../schemas/fact-base.js';
import type { Captures } from '../catalogue/entry.js';

const KEYS =
  'err|message|volume|event|pods?|podUID|podName|scheduledPods|node|nodeName|attachedTo|volumeName|volumeHandle|' +
  'PVC?|pvc?|claim|VolumeAttachment|phase|paths?|object|kind|reason|logger|numErrs|driver|type|attachedStatus|v';
const KEY = new RegExp(`\\s(${KEYS})=`, 'g');
const END_OF_TEXT = new RegExp(`(?:"|\\s>)\\s{1,8}(?:${KEYS})=`, 'g');
const END_OF_MESSAGE = /"\s{1,8}(?:[a-z][\w./-]{0,60}|PVC?|VolumeAttachment)=/;
const VALUE = /^(?:"([^"]{0,1000})|\[([^\]]{0,8000})|(&?\{[^}]{0,500}|\S{0,1000}))/;
const MAX_KEYS = 64;

export type Fields = Partial<Record<string, string>>;

function withoutClosingQuote(text: string): string {
  return text.trimEnd().replace(/(?:"|\s>)$/, '');
}

export function splitStructured(text: string): { message: string; fields: Fields } {
  if (!text.startsWith('"')) return { message: text, fields: {} };
  const end = text.search(END_OF_MESSAGE);
  if (end < 0) return { message: withoutClosingQuote(text.slice(1)), fields: {} };
  const fields: Fields = {};
  KEY.lastIndex = end;
  for (let count = 0; count < MAX_KEYS; count++) {
    const key = KEY.exec(text)?.[1];
    if (!key) break;
    const start = KEY.lastIndex;
    const rest = text.slice(start);
    if (key === 'volume' && /^"?&?\{/.test(rest)) {
      fields.structure = rest;
      break;
    }
    if (key === 'err' || key === 'message') {
      END_OF_TEXT.lastIndex = start + 1;
      const stop = END_OF_TEXT.exec(text)?.index;
      const value = stop ? text.slice(start, stop) : withoutClosingQuote(rest);
      fields[key] = value.replace(/^["<]/, '').trim();
      KEY.lastIndex = stop ?? text.length;
    } else {
      const [, quoted, list, bare] = VALUE.exec(rest) ?? [];
      fields[key] = quoted ?? list ?? bare;
    }
  }
  return { message: text.slice(1, end), fields };
}

/** The controller's VolumeToAttach or AttachedVolume, printed as JSON or as a Go value. */
function structureNames(structure: string): Captures {
  const podsAt = structure.indexOf('ScheduledPods');
  const volume = podsAt < 0 ? structure : structure.slice(0, podsAt);
  const pods = podsAt < 0 ? '' : structure.slice(podsAt, podsAt + 2000);
  const claim = /"claimRef":(\{[^{}]{0,1000})/.exec(volume)?.[1];
  // Go prints ObjectMeta's name, generateName, namespace, selfLink and UID, empty or not.
  const goPod = /ObjectMeta:\{([\w.-]{1,253}) \S{0,253} ([\w-]{1,63}) \S{0,500} ([\w-]{1,40})/.exec(
    pods,
  );
  const jsonPod = /"metadata":(\{[^{}]{0,1000})/.exec(pods)?.[1];
  const unique = /VolumeName(?:":"([^"]{1,1000})|:(.{1,1000}?) VolumeSpec:)/.exec(volume);
  return withKnown<Captures>(
    {},
    {
      uniqueName: unique?.[1] ?? unique?.[2],
      persistentVolume: /"PersistentVolume":\{[^{}]{0,100}\{"name":"([\w.-]{1,253})/.exec(
        volume,
      )?.[1],
      node: /\bNodeName"?:"?([\w.-]{1,253})/.exec(volume)?.[1],
      claim: claim && refText(claim),
      pod: goPod ? `${goPod[2]}/${goPod[1]}(${goPod[3]})` : jsonPod && refText(jsonPod),
    },
  );
}

function refText(json: string): string {
  const [namespace, name, uid] = ['namespace', 'name', 'uid'].map(
    (key) => new RegExp(`"${key}":"([\\w.-]+)`).exec(json)?.[1] ?? '',
  );
  return `${namespace}/${name}(${uid})`;
}

/** The names among a message's keys. */
export function namesOf(fields: Fields): Captures {
  const volume = fields.volumeName ?? fields.volume ?? fields.PV ?? fields.pv;
  // Beside `attachedTo`, `pods` are those that hold the volume.
  const isHeld = fields.attachedTo !== undefined;
  const claim = fields.PVC ?? fields.pvc ?? fields.claim;
  const node = fields.node ?? fields.nodeName;
  const pod = fields.pod ?? fields.scheduledPods ?? (!isHeld && fields.pods);
  const podUid =
    fields.podUID ?? (fields.event && /\bID"?:"?([\w-]{1,40})/.exec(fields.event)?.[1]);
  const holderNode = fields.attachedTo && /[\w.-]+/.exec(fields.attachedTo)?.[0];
  const names: Captures = {};
  if (volume) names[volume.includes('/') ? 'uniqueName' : 'persistentVolume'] = volume;
  if (claim) names.claim = claim;
  if (fields.volumeHandle) names.diskId = fields.volumeHandle;
  if (fields.VolumeAttachment) names.attachment = fields.VolumeAttachment;
  if (node) names.node = node;
  if (pod) names.pod = pod;
  if (podUid) names.podUid = podUid;
  if (holderNode) names.holderNode = holderNode;
  if (isHeld && fields.pods) names.holderPods = fields.pods;
  return fields.structure ? withKnown(names, structureNames(fields.structure)) : names;
}

/** The message with its error or result, as the releases before structured logging worded it. */
export function sentenceOf(message: string, fields: Fields): string {
  const result =
    fields.err ??
    fields.phase ??
    fields.paths ??
    (fields.attachedStatus && `attachedStatus=${fields.attachedStatus}`) ??
    /\bType"?:"?(\w+)/.exec(fields.event ?? '')?.[1];
  if (!result) return message;
  return message === 'Unhandled Error' ? result : `${message}: ${result}`;
}
