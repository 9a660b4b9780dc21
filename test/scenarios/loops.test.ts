import { describe, expect, test } from '@jest/globals';
import { bound, running } from './cluster.js';
import { failsToAttach, failsToMount, loop, runs } from './loops.js';

describe.each([
  ['mount-stalled', failsToMount, 'bad superblock'],
  ['attach-stalled', failsToAttach, 'busy'],
])('%s across replaced pods', (rule, fails, error) => {
  const story = (options) => {
    const { c, data } = bound();
    const last = loop(c, data, { times: 6, everySeconds: 80, lives: fails(c, data), ...options });
    return { c, data, ...last };
  };

  test.each([
    ['from node to node', () => ({})],
    ['with some seconds between two pods', () => ({ gapSeconds: 4 })],
    ['with each pod outlasting the timeout', () => ({ everySeconds: 200, gapSeconds: 4 })],
  ])('is one finding %s', (_, options) => {
    const { c } = story(options());
    const findings = c.inputEnds();
    expect(findings).toMatchObject([{ rule, ends: 'open' }]);
    expect(findings[0].raisedAt).toBeGreaterThanOrEqual(120);
    expect(findings[0].raisedAt).toBeLessThanOrEqual(125);
    expect(c.finding(rule).cause).toContain(error);
  });

  test('ends when a pod starts', () => {
    const { c, data, pod, node } = story();
    c.at(420).start(pod, data, node);
    expect(c.tenMinutesOn()).toMatchObject([{ rule, ends: 'recovered', resolvedAt: 420 }]);
  });

  test('ends a back-off after the last pod has gone', () => {
    const { c, data, pod, node } = story();
    c.at(420);
    pod.leave();
    data.release(node);
    expect(c.tenMinutesOn()).toMatchObject([{ rule, ends: 'gone', resolvedAt: 542 }]);
  });

  test('is not raised where replacing the pod was the cure', () => {
    const { c, data, pod, node } = story({ times: 1 });
    c.at(115);
    pod.leave();
    data.release(node);
    const next = c.pod('next', data).on(c.b);
    c.at(140).start(next, data, c.b);
    expect(c.tenMinutesOn()).toEqual([]);
  });

  test('is not raised for one failed try each of two pods that are minutes apart', () => {
    const { c, data, pod, node } = story({ times: 2, everySeconds: 300, gapSeconds: 280 });
    c.at(330).start(pod, data, node);
    expect(c.tenMinutesOn()).toEqual([]);
  });
});

test('a run of failed mounts gives way to one of failed attaches', () => {
  const { c, data } = bound();
  const { pod, node } = loop(c, data, { times: 1, everySeconds: 80, lives: failsToMount(c, data) });
  pod.leave();
  data.release(node);
  loop(c.at(10), data, { times: 7, everySeconds: 80, lives: failsToAttach(c, data) });
  expect(c.inputEnds()).toMatchObject([{ rule: 'attach-stalled', ends: 'open' }]);
});

test('attached-elsewhere goes on while the pod that waits is replaced', () => {
  const { c, b, data, web } = running();
  loop(c, data, {
    times: 5,
    everySeconds: 80,
    gapSeconds: 3,
    nodes: [b],
    lives: (pod) => pod.multiAttach(data, web),
    ends: (pod) => [pod.leave(), data.unstage(b)],
  });
  expect(c.inputEnds()).toMatchObject([
    { rule: 'attached-elsewhere', raisedAt: 220, ends: 'open', heldBy: { node: 'node-a' } },
  ]);
});

describe('attach-flapping', () => {
  const story = (options = () => ({})) => {
    const { c, data } = bound();
    loop(c, data, { times: 12, everySeconds: 40, lives: runs(c, data), ...options(c, data) });
    return c;
  };

  test('a pod that is recreated in a loop is one finding, which ends when the loop does', () => {
    const c = story();
    expect(c.tenMinutesOn()).toMatchObject([
      { rule: 'attach-flapping', raisedAt: 160, ends: 'recovered', resolvedAt: 740 },
    ]);
    expect(c.finding('attach-flapping').cause).toMatch(/pod is deleted and created again/);
  });

  test('an attachment that keeps going from under a running pod is one incident', () => {
    const { c, a, data } = running();
    for (let second = 400; second < 1200; second += 50) {
      c.at(second);
      data.detach(a);
      c.at(second + 20);
      data.attach(a);
    }
    const rules = c.tenMinutesOn().map(({ rule }) => rule);
    expect(rules.filter((rule) => rule === 'attach-flapping')).toHaveLength(1);
    expect(rules.length).toBeLessThanOrEqual(6);
    expect(c.finding('attach-flapping').cause).toMatch(/driver or the storage system/);
  });

  test.each([
    ['three cycles', () => ({ times: 4 })],
    ['a move every two minutes', () => ({ everySeconds: 120 })],
    ['rollouts', () => ({ revision: (turn) => `r${turn}` })],
    ['a CronJob whose pods are killed at their deadline', () => ({ owner: () => 'Job/report' })],
    [
      'pods that run to their end',
      (_, data) => ({ ends: (pod, node) => [pod.stop(), data.release(node), pod.forceDelete()] }),
    ],
    [
      'drains',
      (_, data) => ({
        ends(pod, node) {
          node.write({ spec: { taints: [{ key: 'node.kubernetes.io/unschedulable' }] } });
          const evicted = {
            type: 'DisruptionTarget',
            status: 'True',
            reason: 'EvictionByEvictionAPI',
          };
          pod.write({ status: { conditions: [evicted] } });
          pod.leave();
          data.release(node);
        },
      }),
    ],
  ])('is not raised for %s', (_, options) => {
    expect(story(options).tenMinutesOn()).toEqual([]);
  });
});
