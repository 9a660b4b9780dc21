import { describe, expect, test } from '@jest/globals';
import { configSchema } from '../../schemas/config.js';
import { encodeFindings } from '../../services/program/report.js';
import { PartitionMonitor } from '../../services/server/pipeline/partition-monitor.js';
import { replay } from '../../services/server/pipeline/replay.js';
import type { Store } from '../../services/store/store.js';
import { commitAt, contents, finding, type NewLocation, open } from './commits.js';
import { logOf } from './recorded-log.js';

const RETENTION_MS = 8;

const pruneAt = (store: Store, nowMs: number, signal?: AbortSignal) =>
  store.prune({ nowMs, retentionMs: RETENTION_MS, sinks: ['kafka'], signal });

/** Reads as aborted from the given look onwards. */
function abortAtLook(looks: number) {
  return {
    get aborted() {
      return looks-- <= 0;
    },
  } as AbortSignal;
}

export function retentionSuite(newLocation: NewLocation) {
  async function liveStore(kind: 'kafka' | 'files' = 'kafka') {
    const store = await open(await newLocation());
    await store.setOrigin({ kind, name: 'facts' });
    return store;
  }

  describe('pruning', () => {
    test.each(['detach-never-completes', 'node-dies-force-detach', 'attach-error-recovers'])(
      'changes no verdict and keeps replay exact, across restarts and new configs: %s',
      async (recording) => {
        const log = await logOf(recording);
        const [pruned, whole] = [await liveStore(), await open(':memory:')];
        for (let step = 0; step * 5 < log.length; step++) {
          const config = configSchema.parse({
            timeouts: { 'attach-stalled': step % 8 < 4 ? '30s' : '40s' },
          });
          for (const store of [pruned, whole]) {
            await new PartitionMonitor(0, {
              store,
              config,
              sinks: ['kafka'],
              onUnreadable() {},
            }).append(log.slice(0, step * 5 + 5));
          }
          // Most rounds are cut short, each at another table.
          await pruneAt(pruned, 2 * step, abortAtLook(step % 8));
          expect(encodeFindings(await replay(pruned))).toBe(
            encodeFindings(await pruned.findings()),
          );
        }
        const [kept, all] = [await contents(pruned), await contents(whole)];
        expect(kept.facts.length).toBeLessThan(all.facts.length);
        expect(all.outbox.length).toBeGreaterThan(0);
        expect([kept.state, kept.outbox]).toEqual([all.state, all.outbox]);

        for (const nowMs of [1000, 2000]) await pruneAt(pruned, nowMs);
        const stillOpen = encodeFindings(await whole.findings({ status: 'open' }));
        expect(await contents(pruned)).toMatchObject({ facts: [], configs: all.configs.slice(-1) });
        expect(encodeFindings(await pruned.findings())).toBe(stillOpen);
        expect(encodeFindings(await replay(pruned))).toBe(stillOpen);
      },
    );

    test('takes only what is older than the retention, and no sink in force loses a change', async () => {
      const store = await liveStore();
      const commit = (offset: number, count: number, id: string) => {
        const ended = finding({ id, status: 'resolved' });
        return store.commit(
          commitAt(offset, id, {
            nextOffset: offset + count,
            facts: Array.from({ length: count }, (_, index) => ({
              offset: offset + index,
              body: '{}',
            })),
            findings: [ended, finding({ id: `${id}-open` })],
            deliveries: ['kafka', 'dropped'].map((sink) => ({
              sink,
              offset,
              ordinal: 0,
              change: 'resolved',
              finding: ended,
            })),
          }),
        );
      };
      await commit(0, 2500, 'old');
      await pruneAt(store, 0);
      await commit(2500, 1, 'new');
      await pruneAt(store, RETENTION_MS - 1);
      expect((await contents(store)).facts).toHaveLength(2501);

      await pruneAt(store, RETENTION_MS);
      const { facts, findings, outbox } = await contents(store);
      expect(facts).toEqual([{ offset: 2500, body: '{}' }]);
      expect(findings.map(({ id }) => id).sort()).toEqual(['new', 'new-open', 'old-open']);
      expect(outbox.map((entry) => entry.log_offset)).toEqual([0, 2500]);
      expect(await store.undelivered('dropped', 10)).toMatchObject([{ log_offset: 2500 }]);
    });

    test('holds a steady stream at a steady number of rows in every table', async () => {
      const store = await liveStore();
      const { db, tableNames } = Reflect.get(store, 'backend');
      const rowCounts = [];
      for (let offset = 0; offset <= 40; offset++) {
        const findings = [
          finding({ id: 'open' }),
          finding({ id: `f${offset}`, status: 'resolved' }),
        ];
        await store.commit(commitAt(offset, 'a', { findings, config: '{}', deliveries: [] }));
        await pruneAt(store, offset);
        if (offset !== 20 && offset !== 40) continue;
        const counts = {};
        for (const table of await tableNames(db))
          counts[table] = (await db.selectFrom(table).selectAll().execute()).length;
        rowCounts.push(counts);
      }
      expect(rowCounts[1]).toEqual(rowCounts[0]);
      expect(rowCounts[1]).toMatchObject({ facts: RETENTION_MS, checkpoints: 5 });
    });

    test('leaves a store of files alone', async () => {
      const store = await liveStore('files');
      await store.commit(commitAt(0, 'a'));
      const before = await contents(store);
      for (const nowMs of [0, 1000]) await pruneAt(store, nowMs);
      expect(await contents(store)).toEqual(before);
    });
  });
}
