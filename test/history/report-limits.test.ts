import { expect, test } from '@jest/globals';
import { sharedFindingRecords } from '../inspector/shared-finding.js';
import { factsOf } from '../monitor/support.js';
import { reportOf } from './support.js';

test('a report that is full still lists every stuck volume, with its present and its finding', async () => {
  const facts = factsOf(sharedFindingRecords());
  const { v, cluster, at } = facts[0];
  const failing = Array.from({ length: 300 }, (_, index) => ({
    ...{ v, cluster, at, kind: 'Report', source: 'events', via: 'event' },
    ...{ step: 'mount', outcome: 'failed', text: 'fails', firstAt: at - 600_000, lastAt: at },
    pod: { namespace: 'other', name: `pod-${index}` },
    volume: { persistentVolume: `pv-${index}` },
  }));
  const { volumes, omittedVolumes } = await reportOf([...failing, ...facts]);
  expect([volumes.length, omittedVolumes]).toEqual([302, 0]);
  expect(
    volumes
      .slice(300)
      .map(({ volume, frames, findings, isCutShort }) => [
        volume.claim,
        frames.length,
        findings.map(({ rule }) => rule),
        isCutShort,
      ]),
  ).toEqual([
    ['app-16/data', 1, ['teardown-stalled'], true],
    ['app-16/logs', 1, ['teardown-stalled'], true],
  ]);
});
