// Turns one log message into reports, by way of the catalogue that Events use too.
import type { Envelope, Fact } from '../../../schemas/fact.js';
import type { Message } from '../catalogue/entry.js';
import { refOf } from '../catalogue/names.js';
import { repaired } from '../catalogue/wording.js';
import { messageReports, type Occurrence, type Subject } from '../reports.js';
import { type LogLine, splitLogLine } from './header.js';
import { mayMatter } from './prefilter.js';
import { unwrapRetry } from './retry.js';
import { type Fields, namesOf, sentenceOf, splitStructured } from './structured.js';

export interface LogHints {
  host?: string;
  unit?: string;
}

/** Room for a PV printed whole, after which the controller names the node and the pod. */
const MAX_MESSAGE_CHARS = 65_536;

const ECHO =
  /^Event\(&?(?:\w{1,10}\.)?ObjectReference\{([^{}]{0,1000}(?:\{[^{}]{0,300}\}[^{}]{0,10})?)\}\): {0,4}(?:type: '\w{0,20}' )?reason: '(\w{0,100})' /;
const SCHEDULER =
  /^(?:Unable to schedule|Error scheduling|Failed to schedule) (?:pod(?:; [^:]{1,60}|: (?<old>\S{1,320}\/\S{1,253}))?|(?<pod>[\w.-]{1,63}[/ ][\w.-]{1,253})): (?:no fit: )?/;
const CONTROLLER_OPERATION = /^(provision|delete)-(.{1,400})$/;

/** Where a message begins inside a sentence or a row that is not one itself. */
const MESSAGE_START =
  /\bEvent\(|Operation for "|\b(?:operationExecutor\.|attacherDetacher\.)?(?:Attach|Detach|Mount|Unmount|Map|NodeExpand)(?:Volume|Device)(?:\.\w{1,40})? {1,4}(?:failed|succeeded) {1,4}for {1,4}volume|Multi-Attach error for volume|Unable to (?:attach or )?mount volumes|Failed to attach volume "|timeout expired waiting for volumes|\b0\/\d{1,6} nodes are available|[Oo]rphaned pod "|[Ff]ailed to provision volume with|kubernetes\.io\/csi: attacher\.UnmountDevice/;

/** Units that can share a journal with kubelet, and say some of the same things about other nodes. */
const CONTROL_PLANE_UNIT = /controller|scheduler|master|apiserver/;

interface Said {
  message: Message;
  subject: Subject;
}

function echoedEvent(message: string, fields: Fields): Said | undefined {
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
function schedulerVerdict(sentence: string, fields: Fields): Said | undefined {
  const match = SCHEDULER.exec(sentence);
  const pod = match && (fields.pod ?? match.groups?.pod ?? match.groups?.old);
  if (!match || !pod) return undefined;
  return {
    message: { about: 'Pod', reason: 'FailedScheduling', text: sentence.slice(match[0].length) },
    subject: refOf(pod.replace(' ', '/')) ?? {},
  };
}

/** The PV controller names its operations for their object, and gives the bare error. */
function controllerFailure(operation: string, text: string): Said | undefined {
  const [, verb, object] = CONTROLLER_OPERATION.exec(operation) ?? [];
  if (!object) return undefined;
  const subject = refOf(object) ?? {};
  return verb === 'provision'
    ? { message: { about: 'PersistentVolumeClaim', reason: 'ProvisioningFailed', text }, subject }
    : { message: { about: 'PersistentVolume', reason: 'VolumeFailedDelete', text }, subject };
}

function reportsOf(text: string, occurrence: Occurrence): Fact[] {
  const { message, fields } = splitStructured(text);
  const sentence = sentenceOf(message, fields);
  const retry = unwrapRetry(sentence);
  const said = (retry
    ? controllerFailure(retry.operation, retry.error)
    : (echoedEvent(message, fields) ?? schedulerVerdict(sentence, fields))) ?? {
    message: {
      about: '',
      text: retry?.error ?? sentence,
      names: retry ? { ...retry.names, ...namesOf(fields) } : namesOf(fields),
    },
    subject: {},
  };
  const failing = retry && {
    firstAt: Math.max(0, occurrence.envelope.at - retry.failingMs),
    count: retry.failures,
  };
  return messageReports(
    said.message,
    said.subject,
    failing ? { ...occurrence, failing } : occurrence,
  );
}

function namesSomething(fact: Fact): boolean {
  return fact.kind !== 'Report' || fact.pod !== undefined || fact.volume !== undefined;
}

/** The facts of a line whose header has been read, or of a bare message. */
export function lineFacts(line: LogLine | string, envelope: Envelope, hints: LogHints): Fact[] {
  const isBare = typeof line === 'string';
  const {
    message,
    isKlog,
    host = hints.host,
    unit = hints.unit,
  }: LogLine = isBare ? { message: line, isKlog: false } : line;
  if (!mayMatter(message)) return [];
  const text = repaired(message.slice(0, MAX_MESSAGE_CHARS)).trim();
  const isNode = !host?.startsWith('localhost') && !CONTROL_PLANE_UNIT.test(unit ?? '');
  const occurrence: Occurrence = { envelope, via: 'log', host: isNode ? host : undefined };
  // Runtimes and operators use some of kubelet's words, about things that they do not name.
  const facts = reportsOf(text, occurrence).filter((fact) => isBare || namesSomething(fact));
  const start = facts.length > 0 || isKlog ? -1 : text.search(MESSAGE_START);
  return start < 0 ? facts : reportsOf(text.slice(start), occurrence);
}

/** One log message, with or without its header, or a message that stands alone or in prose. */
export function logFacts(text: string, envelope: Envelope, hints: LogHints = {}): Fact[] {
  return mayMatter(text) ? lineFacts(splitLogLine(text) ?? text, envelope, hints) : [];
}
