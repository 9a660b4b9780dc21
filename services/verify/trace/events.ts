// Reads a recording's Events in the model's vocabulary.
import type { Index } from '../../../machines/model/cluster.js';
import { MESSAGES, type MessageName } from '../../../machines/model/messages.js';
import { type Message, nodeName, podName } from '../../../machines/model/step.js';
import type { Observation, Places } from './bounds.js';
import { ECHO_SKEW_MS } from './timing.js';
import { ANNOUNCEMENTS, messagesIn } from './wording.js';

/** An Event recorder sends this many about one object, and then one every five minutes. */
const BURST = 25;

/** A message, in a form in which a recording's and the model's can be compared. */
export const sayingOf = ({ name, pod }: Message): string =>
  MESSAGES[name].about === 'Pod' ? `${name} of ${podName(pod ?? 0)}` : name;

export const restartOf = (node: Index): string => `kubelet ${nodeName(node)} restarts`;

export interface Heard extends Pick<Observation, 'record' | 'atMs'> {
  /** The run must say one of these. */
  sayings: string[];
  text: string;
}

export class EventReader {
  readonly heard: Heard[] = [];
  private readonly counts = new Map<string, number>();
  private readonly usedNodes = new Set<unknown>();

  constructor(private readonly places: Places) {}

  read({ object, isDeleted, record, atMs }: Observation): void {
    if (object.kind === 'Pod') this.usedNodes.add(object.spec?.nodeName);
    if (object.kind !== 'Event' || isDeleted) return;
    const { kind, name, uid } = object.involvedObject ?? object.regarding ?? {};
    const [reason, text] = [object.reason ?? '', object.message ?? object.note ?? ''];
    if (kind === 'Node') {
      const node = this.places.nodes.get(name);
      if (node !== undefined && this.usedNodes.has(name) && text === 'Starting kubelet.')
        this.heard.push({ record, atMs, sayings: [restartOf(node)], text: restartOf(node) });
      return;
    }
    const pod = this.places.pods.get(uid);
    if (kind === 'Pod' && pod === undefined) return;
    const subject = `${kind}${pod ?? ''}`;
    this.counts.set(subject, (this.counts.get(subject) ?? 0) + 1);
    const names = messagesIn(reason, text);
    if (!names) return;
    const sayings = names.map((each) => sayingOf({ name: each, pod }));
    if (!this.isRepeat(names, sayings, atMs))
      this.heard.push({ record, atMs, sayings, text: `an Event says ${reason}: ${text}` });
  }

  /** One step may leave several Events: on the claim and on the pod, or at two tries in a burst. */
  private isRepeat(names: MessageName[], [saying = '']: string[], atMs: number): boolean {
    const last = this.heard.findLast(({ sayings }) => sayings.includes(saying));
    const isAnnouncement = names.some((name) => ANNOUNCEMENTS.includes(name));
    return last !== undefined && (isAnnouncement || atMs - last.atMs < ECHO_SKEW_MS);
  }

  /** Whether a run may say this. A Warning leaves an Event, unless the rate limit has been reached. */
  allows(message: Message): boolean {
    const { type, about } = MESSAGES[message.name];
    if (type !== 'Warning') return true;
    const [saying, subject] = [sayingOf(message), about === 'Pod' ? `Pod${message.pod}` : about];
    const isLimited = (this.counts.get(subject) ?? 0) >= BURST;
    return isLimited || this.heard.some(({ sayings }) => sayings.includes(saying));
  }
}
