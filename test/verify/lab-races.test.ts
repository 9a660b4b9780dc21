// What makes each of these recordings a race in Kubernetes. Their findings are in labels.json.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { factsOf, findingsOf, recording } from '../monitor/support.js';

const MAX_WAIT_FOR_UNMOUNT_MS = 6 * 60_000;
const LIVE_CHECK_PASSED = 'Verified volume is safe to detach';
const LIVE_CHECK_REFUSED = 'volume is still in use by node, according to Node status';
const TIMER_EXPIRED = 'maxWaitForUnmountDuration expired, force detaching';

function evidenceOf(name) {
  const read = (suffix) =>
    readFileSync(new URL(`../fixtures/recordings/${name}.${suffix}`, import.meta.url), 'utf8');
  const calls = read('driver.txt')
    .trim()
    .split('\n')
    .map((line) => {
      const [time, call, result, mounts] = line.split(/ +/);
      return { at: Date.parse(time), call, result, mounts };
    });
  const records = recording(name).map((each) => ({ ...each, at: Date.parse(each.observedAt) }));
  const ofKind = (kind) => records.filter(({ object }) => object.kind === kind);
  return {
    calls,
    controllerLog: read('controller.log'),
    nodes: ofKind('Node'),
    pods: ofKind('Pod'),
    events: ofKind('Event'),
    podGone: ofKind('Pod').find(({ type }) => type === 'DELETED'),
    detach: ofKind('VolumeAttachment').find(({ object }) => object.metadata.deletionTimestamp),
  };
}

const after = (list, moment) => list.filter(({ at }) => at > moment.at);
const before = (list, moment) => list.filter(({ at }) => at < moment.at);
const succeeded = (name) => (each) => each.call === name && each.result === 'ok';
const isUnstage = ({ call }) => call === 'NodeUnstage';
const isDetach = ({ call }) => call === 'ControllerUnpublish';
const isInUse = ({ object }) => Boolean(object.status.volumesInUse?.length);
const isListed = ({ object }) => Boolean(object.status.volumesAttached?.length);
const isReady = ({ object }) =>
  object.status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');

function expectInOrder(...moments) {
  const times = moments.map(({ at }) => at);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
}

describe('a kubelet restart between unpublish and unstage (kubernetes/kubernetes#85476)', () => {
  const { calls, controllerLog, nodes, events, podGone, detach } = evidenceOf(
    'kubelet-restart-before-unstage',
  );
  const restart = after(events, podGone).find(({ object }) => object.reason === 'Starting');

  test('the kubelet restarts with the pod gone and the volume staged', () => {
    expectInOrder(calls.find(succeeded('NodeUnpublish')), podGone, restart);
    expect(before(calls, restart).at(-1)).toMatchObject({
      call: 'NodeUnstage',
      result: 'failed',
      mounts: 'staged',
    });
    expect(isInUse(before(nodes, restart).at(-1))).toBe(true);
  });

  test('the new kubelet reports the volume unused and never tries to unstage it', () => {
    expect(after(nodes, restart).map(isInUse)).toEqual([false, false, false]);
    expect(after(calls, restart).filter(isUnstage)).toEqual([]);
    expect(calls.at(-1)).toMatchObject({ call: 'end', mounts: 'staged' });
    expect(calls.at(-1).at - restart.at).toBeGreaterThan(150_000);
  });

  test('the live check passes, and the volume is detached while it is staged', () => {
    expect(controllerLog).toContain(LIVE_CHECK_PASSED);
    expectInOrder(restart, detach, calls.find(isDetach));
    expect(calls.filter(succeeded('NodeUnstage'))).toEqual([]);
    expect(calls.filter(isDetach)).toMatchObject([
      { result: 'began', mounts: 'staged' },
      { result: 'ok', mounts: 'staged' },
    ]);
  });
});

describe('a lagging controller detaches a volume that a new pod has mounted', () => {
  function raceOf(name) {
    const evidence = evidenceOf(name);
    const nodes = after(evidence.nodes, evidence.podGone);
    const unused = nodes.find((node) => !isInUse(node));
    return {
      ...evidence,
      unused,
      inUseAgain: after(nodes, unused).find(isInUse),
      running: after(evidence.pods, unused).find(({ object }) => object.status.phase === 'Running'),
      unlisted: nodes.find((node) => !isListed(node)),
    };
  }
  const skipped = raceOf('live-check-skipped');
  const refused = raceOf('live-check-refuses');

  test.each([
    ['the race', skipped],
    ['its control', refused],
  ])('in %s, the controller decides after the pod has started on a Ready node', (_name, race) => {
    const { calls, nodes, podGone, unused, inUseAgain, running, unlisted } = race;
    expectInOrder(
      calls.find(succeeded('NodeUnstage')),
      unused,
      inUseAgain,
      calls.findLast(succeeded('NodeStage')),
      calls.findLast(succeeded('NodePublish')),
      running,
      unlisted,
    );
    expect(isListed(inUseAgain)).toBe(true);
    expect(isInUse(unlisted)).toBe(true);
    for (const node of after(nodes, podGone)) {
      expect(isReady(node)).toBe(true);
      expect(node.object.spec.taints ?? []).toEqual([]);
    }
  });

  test('after six minutes there is no live check, and the mounted volume is detached', () => {
    const { calls, controllerLog, podGone, unused, unlisted, detach } = skipped;
    expect(unused.at - podGone.at).toBeGreaterThan(MAX_WAIT_FOR_UNMOUNT_MS);
    expect(controllerLog).toContain(TIMER_EXPIRED);
    expect(controllerLog).not.toContain(LIVE_CHECK_PASSED);
    expect(controllerLog).not.toContain(LIVE_CHECK_REFUSED);
    expectInOrder(unlisted, detach, calls.find(isDetach));
    expect(calls.filter(isDetach)).toMatchObject([
      { result: 'began', mounts: 'staged+published' },
      { result: 'ok', mounts: 'staged+published' },
    ]);
  });

  test('the volume is then attached again, but the pod keeps its old mount', () => {
    const { calls, pods, running, detach } = skipped;
    expect(after(calls, calls.findLast(isDetach))).toMatchObject([
      { call: 'ControllerPublish', result: 'ok' },
      { call: 'end', mounts: 'staged+published' },
    ]);
    expect(after(pods, running)).toEqual([]);
    const warnings = skipped.events.filter(({ object }) => object.type === 'Warning');
    expect(after(warnings, detach)).toEqual([]);
  });

  test('within six minutes the live check refuses the detach', () => {
    const { calls, controllerLog, podGone, unlisted, detach } = refused;
    expect(unlisted.at - podGone.at).toBeLessThan(MAX_WAIT_FOR_UNMOUNT_MS);
    expect(controllerLog).toContain(LIVE_CHECK_REFUSED);
    expect(controllerLog).not.toContain(TIMER_EXPIRED);
    expect(detach).toBeUndefined();
    expect(calls.filter(isDetach)).toEqual([]);
  });
});

test('the pod that lost its disk to a stale cache is told so, for as long as it runs', () => {
  const findings = findingsOf(factsOf(recording('live-check-skipped')));
  expect(findings.find(({ rule }) => rule === 'detach-while-in-use')).toMatchObject({
    status: 'open',
    cause: expect.stringContaining('the controller most likely acted on a cache'),
  });
});
