import { kindOf } from '../../../schemas/kinds/names.js';
import type { Topic } from './block.js';

const MAX_PROMPT_CHARS = 1000;
const KUBECTL = String.raw`(?:kubectl(?:\.exe)?|oc|kc?|kubecolor)(?= (?:-|get|describe|events?|logs|delete|apply|create|exec|edit|adm)\b| -)`;
const COMMAND = new RegExp(
  String.raw`^(?:.{0,120}?[$#%>❯➜»λ]\]?(?: {1,3}~)? {0,3}(?:[a-z]{1,12} (?=kubectl ))?)?(?:sudo )?(?:microk8s[ .]|k3s )?(?:(?<kubectl>${KUBECTL})|(?:journalctl|[ez]?grep|cat|tail|dmesg|docker|crictl|stern) )`,
);
const TAKES_VALUE = /^(?:-[nolc]|--(?:namespace|context|kubeconfig|output|selector|sort-by|for))$/;

/** What a typed command says about its output; nothing when the line is no command. */
export function readPrompt(text: string): Topic | undefined {
  const match = text.length <= MAX_PROMPT_CHARS ? COMMAND.exec(text) : null;
  if (!match) return undefined;
  if (!match.groups?.kubectl) return {};
  const [command = ''] = text.slice(match[0].length).split(/[|;&>]/);
  const namespace = /\s(?:-n|--namespace)[ =]{0,3}([a-z\d][a-z\d-]*)/.exec(command)?.[1];
  const words = command.trim().split(/\s+/);
  const [verb, ...operands] = words.filter(
    (word, index) => !word.startsWith('-') && !TAKES_VALUE.test(words[index - 1] ?? ''),
  );
  if (verb === 'exec')
    return {
      kind: 'Pod',
      name: /^(?:pods?\/)?([a-z\d][a-z\d.-]*)$/.exec(operands[0] ?? '')?.[1],
      namespace,
    };
  if (verb !== 'get' && verb !== 'describe') return { namespace };
  const [resource = '', name, another] = operands.flatMap((operand) => operand.split('/'));
  const isOne = verb === 'describe' && !another && /^[a-z\d][a-z\d.-]*$/.test(name ?? '');
  return { kind: kindOf(resource), name: isOne ? name : undefined, namespace };
}
