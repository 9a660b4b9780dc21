// The pod runs, but its volume no longer works.
import { describe, expect, test } from '@jest/globals';
import { running } from './cluster.js';

const abnormal = (pod) => pod.kubelet('VolumeConditionAbnormal', 'Volume data: I/O errors');

describe('volume-unhealthy', () => {
  test('is raised while kubelet keeps warning, and ends when it has long stopped', () => {
    const { c, web } = running();
    c.repeat(100, 400, () => abnormal(web));
    expect(c.tenMinutesOn()).toMatchObject([
      {
        rule: 'volume-unhealthy',
        pods: ['shop/web'],
        raisedAt: 220,
        ends: 'recovered',
        resolvedAt: 880,
      },
    ]);
  });

  test('does not end because its source has stopped', () => {
    const { c, web } = running();
    c.repeat(100, 400, () => abnormal(web));
    expect(c.breaksFor(3600).findings.size).toBe(1);
    expect(c.finding('volume-unhealthy').status).toBe('open');
  });

  test('ends when the pod is replaced', () => {
    const { c, a, data, web } = running();
    c.repeat(100, 400, () => abnormal(web));
    c.at(410);
    web.leave();
    c.pod('next', data).on(a).run();
    expect(c.tenMinutesOn()).toMatchObject([{ rule: 'volume-unhealthy', resolvedAt: 410 }]);
  });

  test("ends at the health monitor's word", () => {
    const { c, data } = running();
    c.repeat(100, 400, () => data.claim.event('VolumeConditionAbnormal', 'degraded'));
    c.at(410);
    data.claim.event('VolumeConditionNormal', 'The Volume returns to the healthy state');
    expect(c.tenMinutesOn()).toMatchObject([
      { rule: 'volume-unhealthy', ends: 'recovered', resolvedAt: 410 },
    ]);
  });

  test.each([
    [60, [{ ends: 'suspected' }]],
    [180, []],
  ])('after one warning and %i s of input is %j', (seconds, findings) => {
    const { c, web } = running();
    abnormal(web);
    expect(c.at(100 + seconds).inputEnds()).toMatchObject(findings);
  });

  test.each(['stale NFS file handle', 'transport endpoint is not connected'])(
    'takes the place of phantom-mount-failure for a %s',
    (error) => {
      const { c, data, web } = running();
      c.repeat(100, 400, () => web.mountFails(data, `stat /var/lib/kubelet/x: ${error}`));
      expect(c.inputEnds()).toMatchObject([{ rule: 'volume-unhealthy', raisedAt: 220 }]);
    },
  );
});

describe('a disk that is detached behind Kubernetes', () => {
  const said = (c, data, step, outcome, problem?) =>
    c.log({ step, outcome, problem, volume: { attachment: data.attachment(c.a).name } });

  test('shows in an attachment that is attached and has an attach error', () => {
    const { c, a, data, web } = running();
    c.repeat(100, 400, () => data.fails('attach', a));
    web.leave();
    data.release(a);
    expect(c.tenMinutesOn()).toMatchObject([
      { rule: 'detach-while-in-use', severity: 'critical', raisedAt: 110, resolvedAt: 400 },
    ]);
    expect(c.finding('detach-while-in-use').cause).toMatch(/behind Kubernetes.*busy/);
  });

  test("shows in the attacher's log, and attaching it again does not mend the mount", () => {
    const { c, data } = running();
    said(c, data, 'verify', 'failed', 'transient');
    said(c.at(102), data, 'attach', 'succeeded');
    expect(c.tenMinutesOn()).toMatchObject([
      { rule: 'detach-while-in-use', raisedAt: 110, ends: 'open' },
    ]);
  });

  test('is not read into a comparison that falls into a healthy detach', () => {
    const { c, a, data, web } = running();
    web.leave();
    data.unstage(a);
    data.startDetach(a);
    said(c, data, 'verify', 'failed', 'transient');
    c.at(130);
    data.detached(a);
    expect(c.tenMinutesOn()).toEqual([]);
  });
});

describe('a deleted node', () => {
  test('has its volume detached by force after six minutes', () => {
    const { c, a, data, web } = running();
    a.gone();
    c.at(150);
    web.forceDelete();
    c.at(510);
    data.attachment(a).terminating();
    c.at(513);
    data.detached(a);
    expect(c.tenMinutesOn()).toMatchObject([
      { rule: 'detach-stalled', raisedAt: 270 },
      { rule: 'detach-while-in-use', raisedAt: 520 },
    ]);
    expect(c.finding('detach-while-in-use')).toMatchObject({
      cause: expect.stringMatching(/node-a is deleted/),
      incident: c.finding('detach-stalled').id,
    });
  });

  test('that had unmounted forces nothing, however late the detach', () => {
    const { c, a, data, web } = running();
    web.leave();
    data.unstage(a);
    c.at(101);
    a.gone();
    c.at(180);
    data.attachment(a).terminating();
    data.detached(a);
    expect(c.tenMinutesOn()).toEqual([]);
  });
});
