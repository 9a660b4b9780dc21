import { expect, test } from '@jest/globals';
import { running } from '../scenarios/cluster.js';

const said = (cluster, rule) => [...cluster.findings.values()].find((each) => each.rule === rule);
const words = ({ summary, cause, heldBy, nextSteps, evidence }) => ({
  summary,
  cause,
  heldBy,
  nextSteps,
  evidence,
});

/** Lets the monitor reconcile every second before this one, with no fact about the volume. */
const tick = (cluster, second) => cluster.at(second).driver(`other-${second}.example.com`, true);

/** At second 300, `next` has waited for 200 s for the volume that `web` runs on. */
function heldByRunningPod() {
  const story = running();
  const next = story.c.pod('next', story.data).on(story.b);
  next.multiAttach(story.data, story.web);
  tick(story.c, 300);
  const atFault = words(said(story.c, 'attached-elsewhere'));
  expect(atFault.cause).toContain('Pod shop/web on another node uses the volume');
  return { ...story, next, atFault };
}

test.each([30, 900])(
  'a handover with %d s of grace leaves the finding its words',
  (graceSeconds) => {
    const { c, a, b, data, web, next, atFault } = heldByRunningPod();
    web.delete(graceSeconds);
    c.at(300 + graceSeconds);
    web.leave();
    c.at(c.now + 10);
    data.unstage(a);
    c.at(c.now + 5);
    data.detach(a);
    c.start(next, data, b);
    c.tenMinutesOn();
    expect(said(c, 'attached-elsewhere')).toMatchObject({ status: 'resolved', ...atFault });
  },
);

test('a recovery that stalls is told as such after the timeout, though no fact comes', () => {
  const { c, web, atFault } = heldByRunningPod();
  web.forceDelete();
  tick(c, 420);
  expect(words(said(c, 'attached-elsewhere'))).toEqual(atFault);
  tick(c, 421);
  expect(said(c, 'attached-elsewhere').cause).toContain('still reports the volume in use');
});

test('a new fault is told at once', () => {
  const { c, a } = heldByRunningPod();
  a.ready('Unknown');
  tick(c, 301);
  expect(said(c, 'attached-elsewhere').cause).toContain('Node node-a is not Ready');
});

test('an input that ends during the recovery is told as it stands', () => {
  const { c, web } = heldByRunningPod();
  web.forceDelete();
  c.at(305).inputEnds();
  expect(said(c, 'attached-elsewhere').cause).toContain('still reports the volume in use');
});

test('a resize that is asked for again keeps the error that stalled it', () => {
  const { c, data } = running();
  data.request('100Ti');
  data.claim.event(
    'VolumeResizeFailed',
    'resize volume "pv-data" by resizer "disk.example.com" failed: rpc error: code = OutOfRange desc = too large',
  );
  tick(c, 500);
  data.request('2Gi');
  data.claim.event('FileSystemResizeRequired', 'Require file system resize of volume on node');
  c.at(550);
  data.claim.write({ status: { capacity: { storage: '2Gi' } } });
  c.tenMinutesOn();
  expect(said(c, 'resize-stalled')).toMatchObject({
    status: 'resolved',
    cause: expect.stringContaining('cannot make the volume that large'),
  });
});
