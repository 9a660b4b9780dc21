// Log lines that carry what an Event would say, with its object and reason.
import type { Message } from '../catalogue/entry.js';
import { refOf } from '../catalogue/names.js';
import type { Subject } from '../reports.js';
import type { Fields } from './structured.js';

/** What a wrapper carries may be any text, so each wrapper has keywords of its own. */
export const WRAPPER_KEYWORDS = ['Event(', 'occurred', 'schedule', 'scheduling'];

const ECHO =
  /^Event\(&?(?:\w{1,10}\.)?ObjectReference\{([^{}]{0,1000}(?:\{[^{}]{0,300}\}[^{}]{0,10})?)\}\): {0,4}(?:type: '\w{0,20}' )?reason: '(\w{0,100})' /;
const SCHEDULER =
  /^(?:Unable to schedule|Error scheduling|Failed to schedule) (?:pod(?:; [^:]{1,60}|: (?<old>\S{1,320}\/\S{1,253}))?|(?<pod>[\w.-]{1,63}[/ ][\w.-]{1,253})): (?:no fit: )?/;
const CONTROLLER_OPERATION = /^(provision|delete)-(.{1,400})$/;

export interface Unwrapped {
  message: Message;
  subject: Subject;
}

export function echoedEvent(message: string, fields: Fields): Unwrapped | undefined {
  if (message === 'Event occurred') {
    const { kind: about, reason, message: text = '', object = '' } = fields;
    return about ? { message: { about, reason, text }, subject: refOf(object) ?? {} } : undefined;
  }
  const [lead, reference = '', reason] = ECHO.exec(message) ?? [];
  if (!lead) return undefined;
  const [about, namespace, name, uid] = ['Kind', 'Namespace', 'Name', 'UID'].map(
    (key) => new RegExp(`\\b${key}: ?"([^"]*)"`).exec(reference)?.[1],
  );
  const text = message.slice(lead.length);
  return about
    ? { message: { about, reason, text }, subject: { namespace, name, uid } }
    : undefined;
}

/** The scheduler logs the same verdict that it sends as an Event. */
export function schedulerVerdict(sentence: string, fields: Fields): Unwrapped | undefined {
  const match = SCHEDULER.exec(sentence);
  const pod = match && (fields.pod ?? match.groups?.pod ?? match.groups?.old);
  if (!match || !pod) return undefined;
  return {
    message: { about: 'Pod', reason: 'FailedScheduling', text: sentence.slice(match[0].length) },
    subject: refOf(pod.replace(' ', '/')) ?? {},
  };
}

/** The PV controller names its operations for their object, and gives the bare error. */
export function controllerFailure(operation: string, text: string): Unwrapped | undefined {
  const [, verb, object] = CONTROLLER_OPERATION.exec(operation) ?? [];
  if (!object) return undefined;
  const subject = refOf(object) ?? {};
  return verb === 'provision'
    ? { message: { about: 'PersistentVolumeClaim', reason: 'ProvisioningFailed', text }, subject }
    : { message: { about: 'PersistentVolume', reason: 'VolumeFailedDelete', text }, subject };
}
