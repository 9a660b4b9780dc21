import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { readInputs } from '../../services/ingest/files.js';
import { readNode } from '../../services/server/http/node.js';
import { entriesOf, monitorOn, reportOf } from '../history/support.js';
import { config } from '../monitor/support.js';
import { INCIDENTS, incidentPath, ROOT, recordingPath } from '../pipeline/program.js';
import { listOf, node, pod, volume } from '../preflight/cluster.js';
import { type NewLocation, open } from './commits.js';
import { liveFactsOf } from './recorded-log.js';

const DRAINS = join(ROOT, 'test/fixtures/drains');
const INPUTS = [
  ...readdirSync(DRAINS, { recursive: true })
    .filter((file) => file.endsWith('before.json'))
    .map((file) => join(DRAINS, file)),
  ...INCIDENTS.map(incidentPath),
  ...['detach-never-completes', 'healthy-move'].map(recordingPath),
];

async function factsIn(paths, cluster) {
  const facts = [];
  for await (const batch of readInputs(paths, { cluster, onUnreadable() {} }).batches)
    facts.push(...batch);
  return facts;
}

export function nodeSuite(newLocation: NewLocation) {
  describe("a node's page", () => {
    test('is the same from its stored rows as from the whole cluster in memory', async () => {
      const facts = [];
      // Names that LIKE would take as patterns, or that differ only in case or are too long for a key.
      const names = ['east', 'EAST', 'e_st', 'e%', 'x'.repeat(600)];
      for (const [index, path] of INPUTS.entries())
        facts.push(...(await factsIn([path], names[index] ?? `cluster-${index}`)));
      const shared = volume('files', { isTerminating: true, accessModes: ['ReadWriteMany'] });
      facts.push(
        ...listOf([
          node('a'),
          node('b'),
          shared,
          pod('one', 'a', ['files']),
          pod('two', 'b', ['files']),
        ]),
      );
      const store = await open(await newLocation());
      await monitorOn(store).append(entriesOf(facts));
      const { nodes, status } = await reportOf(facts);
      expect(nodes.length).toBeGreaterThan(INPUTS.length);
      const ask = (cluster, name) => readNode({ store, config }, { cluster, name }, status);
      for (const each of nodes) expect(await ask(each.cluster, each.name)).toEqual(each);
      expect(await ask('east', 'node-_-102')).toBeUndefined();
      expect(await ask('west', nodes[0].name)).toBeUndefined();
    });

    test('follows a live cluster', async () => {
      const store = await open(await newLocation());
      const monitor = monitorOn(store);
      const entries = entriesOf(liveFactsOf('healthy-move'));
      const seen = [];
      for (let from = 0; from < entries.length; from += 5) {
        await monitor.append(entries.slice(from, from + 5));
        const address = { cluster: 'default', name: 'node-a-02' };
        const detail = await readNode({ store, config }, address, { clusters: [] });
        const volumes = detail?.volumes.length ?? 0;
        if (seen.at(-1) !== volumes) seen.push(volumes);
      }
      expect(seen).toEqual([0, 1, 0]);
    });

    test('gives no all-clear while its cluster is not reporting', async () => {
      const store = await open(await newLocation());
      await monitorOn(store).append(
        entriesOf(await factsIn([join(DRAINS, 'clear/before.json')], 'c')),
      );
      const verdictUnder = async (blindSpots) => {
        const status = { clusters: [{ cluster: 'c', blindSpots }] };
        const detail = await readNode(
          { store, config },
          { cluster: 'c', name: 'node-a-101' },
          status,
        );
        return detail.preflight.verdict;
      };
      expect(await verdictUnder([])).toBe('no-known-risk');
      expect(await verdictUnder([{ reason: 'silent', rules: [], message: 'It is silent.' }])).toBe(
        'unknown',
      );
    });
  });
}
