// Bugs that are planted in the monitor's source, one at a time. The default `verify` must catch each.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { alteredBuild } from './altered/build-copy.js';

// The scenario is one that catches it, and is named only to save time.
const BUGS = [
  {
    bug: 'a UID is ignored, so that a re-created object stays dead',
    file: 'services/monitor/cache/versions.js',
    change: ['a.uid === b.uid', 'true'],
    scenario: 'stateful',
  },
  {
    bug: 'the resize timeout is 60 times too short',
    file: 'machines/volume-guards.js',
    change: ["timeoutsMs['resize-stalled']", "timeoutsMs['resize-stalled'] / 60"],
    scenario: 'resize-fails',
  },
  {
    bug: "the waiting node is the label's culprit",
    file: 'services/monitor/findings.js',
    change: ['details.heldBy?.node ?? verdict.labels.node', 'verdict.labels.node'],
    scenario: 'rollout-waits-on-itself',
  },
  {
    bug: 'the waiting node is named as the holder',
    file: 'machines/rules/attached-elsewhere.js',
    change: ['heldBy(verdict, holders,', 'heldBy(verdict, [verdict.attachment],'],
    scenario: 'rollout-waits-on-itself',
  },
  {
    bug: 'a Released PV with Retain is expected to go',
    file: 'machines/volume-guards.js',
    change: ["pv.reclaimPolicy === 'Recycle'", "pv.reclaimPolicy === 'Retain'"],
    scenario: 'stateful, no fault',
  },
  {
    bug: 'a disk with Retain is expected to go with its claim',
    file: 'machines/volume-state.js',
    change: ["!== 'Retain'", "!== ''"],
    scenario: 'stateful, claim-deleted-in-use',
  },
  {
    bug: "an unmount gets the detach's timeout",
    file: 'machines/attachment-guards.js',
    change: ["timeoutsMs['unmount-stalled']", "timeoutsMs['detach-stalled']"],
    scenario: 'unstage-fails',
  },
  {
    bug: "a detach gets the unmount's timeout",
    file: 'machines/attachment-guards.js',
    change: ["timeoutsMs['detach-stalled']", "timeoutsMs['unmount-stalled']"],
    scenario: 'detach-fails',
  },
  {
    bug: "a lost source's silence counts as evidence",
    file: 'services/monitor/cache/coverage.js',
    change: ['source.reportedUntil ?? ALWAYS', 'ALWAYS'],
    scenario: 'lost',
  },
  {
    bug: 'ReadWriteMany is taken for ReadWriteOnce',
    file: 'machines/attachment-state.js',
    change: ["['ReadWriteMany', 'ReadOnlyMany']", "['ReadOnlyMany']"],
    scenario: 'rwx, no fault',
  },
  {
    bug: 'an older version of an object replaces a newer',
    file: 'services/monitor/cache/versions.js',
    change: ['return next.version > known.version', 'return true'],
    scenario: 'duplicated',
  },
  {
    bug: 'a finding does not join the incident of its cause',
    file: 'services/monitor/cache/incidents.js',
    change: ['isWider ? [...alike, ...blamed, ...pointing] : alike', '[]'],
    scenario: 'detach-fails',
  },
];

test.concurrent.each(BUGS)(
  'verify fails when $bug',
  async ({ bug, file, change: [from, to], scenario }) => {
    const root = alteredBuild(bug.replace(/\W+/g, '-'), {
      [file]: (text) => text.replace(from, to),
    });
    const args = ['test/model/altered/first-break.js', root, scenario];
    const { stdout } = await promisify(execFile)(process.execPath, args);
    const { caughtBy, detail } = JSON.parse(stdout);
    expect(['sound', 'complete', 'clears', 'exact']).toContain(caughtBy);
    expect(detail).not.toContain('throws');
  },
  300_000,
);
