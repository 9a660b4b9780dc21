// The timeline's content: a lane for each chart instance that any frame has.
import type { ChartName, Frame, Instance, LoggedFact } from '../../../../schemas/inspector.js';
import type { GraphState } from '../../diagram/graph.js';
import { GRAPHS, regionsOf, stateById } from '../statechart/graphs.js';
import type { Failure } from './failures.js';
import { type Phase, phasesOf, rulesIn } from './phases.js';

export interface Bar extends Phase {
  fromMs: number;
  /** Null while it lasts. */
  toMs: number | null;
}

export interface Mark {
  kind: Failure['kind'] | 'raised' | 'resolved';
  atMs: number;
  /** The failure's operation and message, or the finding's rule. */
  subject: string;
}

export interface Lane extends Pick<Instance, 'key' | 'chart' | 'node' | 'pod' | 'snapshot'> {
  /** The first and last frame that have the instance. */
  firstFrame: number;
  lastFrame: number;
  bars: Bar[];
  marks: Mark[];
}

export const LANE_KINDS: Record<ChartName, string> = {
  volume: 'Volume',
  attachment: 'Node',
  mount: 'Pod',
  snapshot: 'Snapshot',
};

export function laneName({
  chart,
  node,
  pod,
  snapshot,
}: Pick<Lane, 'chart' | 'node' | 'pod' | 'snapshot'>): string {
  if (chart === 'volume') return 'claim and PV';
  return (chart === 'attachment' ? node : pod) ?? snapshot ?? '(name unknown)';
}

export const instanceIn = (frame: Frame | undefined, key: string): Instance | undefined =>
  frame?.instances.find((instance) => instance.key === key);

function extendBars(lane: Lane, phases: Phase[], atMs: number): void {
  const isSame = (a: Phase, b: Phase): boolean =>
    a.region === b.region && a.label === b.label && a.tone === b.tone;
  const open = lane.bars.filter(({ toMs }) => toMs === null);
  for (const bar of open) if (!phases.some((phase) => isSame(phase, bar))) bar.toMs = atMs;
  for (const phase of phases) {
    if (!open.some((bar) => isSame(phase, bar)))
      lane.bars.push({ ...phase, fromMs: atMs, toMs: null });
  }
}

/** The verdicts that the instance is in at its frame, then those that it passed on the way there. */
export const verdictsMet = ({ states, taken }: Instance): GraphState[] =>
  [...states, ...taken.map(({ to }) => to)]
    .flatMap((id) => stateById(id) ?? [])
    .filter(({ rule }) => rule !== null);

export const rulesMet = (instance: Instance): string[] =>
  rulesIn(verdictsMet(instance).map(({ id }) => id));

/** A finding may be raised and resolved within one frame, which only the transitions show. */
function findingMarks(before: string[], instance: Instance | undefined, atMs: number): Mark[] {
  const held = rulesIn(instance?.states ?? []);
  const raised = (instance ? rulesMet(instance) : []).filter((rule) => !before.includes(rule));
  const resolved = [...before, ...raised].filter((rule) => !held.includes(rule));
  return [
    ...raised.map((subject): Mark => ({ kind: 'raised', atMs, subject })),
    ...resolved.map((subject): Mark => ({ kind: 'resolved', atMs, subject })),
  ];
}

/** The lane of the fact's pod, else of its node, else the volume's. */
function laneOfFact(lanes: Lane[], { pod, node }: LoggedFact, index: number): Lane | undefined {
  // A StatefulSet's pods share a name, so prefer the one that was there at the time.
  const pods = lanes.filter((lane) => pod !== null && lane.pod === pod);
  const podsThen = pods.filter((lane) => lane.firstFrame <= index && index <= lane.lastFrame);
  return (
    podsThen.findLast((lane) => lane.node === node) ??
    podsThen.at(-1) ??
    pods[0] ??
    lanes.find((lane) => lane.chart === 'attachment' && node !== null && lane.node === node) ??
    lanes.find((lane) => lane.chart === 'volume')
  );
}

/** The volume, then each node followed by its pods, then the pods that have no node's lane. */
function inReadingOrder(lanes: Lane[]): Lane[] {
  const nodes = lanes.filter(({ chart }) => chart === 'attachment');
  const rank = (lane: Lane): number => {
    if (lane.chart === 'volume') return -1;
    if (lane.chart === 'attachment') return nodes.indexOf(lane);
    const index = nodes.findIndex(({ node }) => node === lane.node);
    return index < 0 ? nodes.length : index + 0.5;
  };
  return lanes.toSorted((a, b) => rank(a) - rank(b));
}

/** Lanes with nothing drawn yet, under the last names that their instances were known by. */
function emptyLanes(frames: Frame[]): Lane[] {
  const byKey = new Map<string, Lane>();
  for (const [index, { instances }] of frames.entries()) {
    for (const { key, chart, node, pod, snapshot } of instances) {
      const lane = byKey.get(key) ?? {
        key,
        chart,
        node,
        pod,
        firstFrame: index,
        lastFrame: index,
        bars: [],
        marks: [],
      };
      lane.node = node ?? lane.node;
      lane.pod = pod ?? lane.pod;
      lane.snapshot = snapshot ?? lane.snapshot;
      lane.lastFrame = index;
      byKey.set(key, lane);
    }
  }
  return [...byKey.values()];
}

function drawStates(lane: Lane, frames: Frame[]): void {
  let before: string[] = [];
  for (const [after, frame] of frames.slice(lane.firstFrame, lane.lastFrame + 2).entries()) {
    const instance = instanceIn(frame, lane.key);
    const isLeftOut = !instance && frame.omittedInstances > 0;
    // A gap must mean a gap, so bars run on through frames that merely leave the instance out.
    if (isLeftOut && lane.firstFrame + after < lane.lastFrame) continue;
    const states = instance?.states ?? [];
    if (!instance?.taken.length && states.join() === before.join()) continue;
    const atMs = Date.parse(frame.at);
    extendBars(lane, instance ? phasesOf(instance) : [], atMs);
    if (!isLeftOut) lane.marks.push(...findingMarks(rulesIn(before), instance, atMs));
    before = states;
  }
}

export function lanesOf(frames: Frame[], failures: Map<LoggedFact, Failure>): Lane[] {
  const lanes = emptyLanes(frames);
  for (const lane of lanes) drawStates(lane, frames);
  for (const [index, frame] of frames.entries()) {
    for (const fact of frame.facts) {
      const failure = failures.get(fact);
      if (!failure) continue;
      const subject = `${failure.operation}: ${fact.text}`;
      const mark: Mark = { kind: failure.kind, atMs: Date.parse(frame.at), subject };
      laneOfFact(lanes, fact, index)?.marks.push(mark);
    }
  }
  return inReadingOrder(lanes);
}

/** A lane's bars, in a row for its first region and for each other one that was ever busy. */
export const rowsOf = ({ chart, bars }: Lane): { region: string; bars: Bar[] }[] =>
  regionsOf(GRAPHS[chart])
    .map(({ id: region }) => ({ region, bars: bars.filter((bar) => bar.region === region) }))
    .filter((row, index) => index === 0 || row.bars.length > 0);

/** The times at which some bar begins or ends. */
export const changesOf = (lanes: Lane[]): number[] =>
  lanes.flatMap(({ bars }) => bars.flatMap(({ fromMs, toMs }) => [fromMs, toMs ?? fromMs]));

/** Why the frame at `index` does not have the lane's instance. */
export function absenceOf(lane: Lane, index: number, { omittedInstances }: Frame): string {
  if (omittedInstances > 0) return 'not in this step';
  return index < lane.firstFrame ? 'not seen yet' : 'no longer followed';
}
