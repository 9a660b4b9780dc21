// The text that a log shipper carries.
import { isObject, parseJson } from '../../program/json.js';
import { logFacts } from '../log/facts.js';
import { readLogLine } from '../log/line.js';
import { mayMatter } from '../log/prefilter.js';
import { auditShape } from './audit.js';
import { type Context, emptyReading, type Part } from './context.js';
import { eventrouterShape, flatEventShape } from './events.js';

/** Event routers that print to stdout, and a tailed audit file, put JSON on a log line. */
const PRINTED_SHAPES = [auditShape, eventrouterShape, flatEventShape];
const PRINTED_JSON = /"(?:involvedObject|auditID)":/;

/** klog's JSON format, which a shipper has taken apart. klog nests only names, as in `pod`. */
export function klogJsonText(fields: object): string {
  const flat = (value: object): object =>
    Object.fromEntries(Object.entries(value).filter(([, field]) => !isObject(field)));
  const entries = Object.entries(fields).map(([key, value]) => [
    key,
    isObject(value) && !Array.isArray(value) ? flat(value) : flatList(value),
  ]);
  // A line is known as klog JSON by its first key, so the shipper's keys come later.
  return JSON.stringify({ ts: 0, ...Object.fromEntries(entries) });
}

function flatList(value: unknown): unknown {
  return Array.isArray(value) ? value.filter((item) => !isObject(item)) : value;
}

export function readLogText(text: string, context: Context): Part[] {
  const printed = PRINTED_JSON.test(text) && parseJson(text.slice(text.indexOf('{')));
  if (isObject(printed)) {
    const shape = PRINTED_SHAPES.find(({ fits }) => fits(printed));
    if (shape) return shape.read(printed, context);
  }
  const reading = emptyReading(context);
  if (!mayMatter(text)) return [reading];
  const { host, unit, isFromPod } = context;
  // Kubernetes' own pods write a log header. A build tool or a chat bot only quotes their words.
  if (isFromPod && !readLogLine(text)) return [reading];
  return [{ ...reading, facts: (envelope) => logFacts(text.trimEnd(), envelope, { host, unit }) }];
}
