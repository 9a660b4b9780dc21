import { describe, expect, test } from '@jest/globals';
import { ROWS_PER_CHUNK } from '../../services/store/chunks.js';
import { FencedError } from '../../services/store/commit.js';
import { openStore, openStoreReadOnly } from '../../services/store/open.js';
import { Random } from '../../services/verify/simulator/random.js';
import { commitAt, contents, finding, type NewLocation, open, row, stateOf } from './commits.js';

/** What every kind of store must do. */
export function storeSuite(newLocation: NewLocation) {
  describe('a commit', () => {
    test('is there after the store is opened again', async () => {
      const location = await newLocation();
      const store = await openStore(location);
      await store.commit(commitAt(0, 'a', { config: '{}' }));
      await store.close();
      const reopened = await open(location, openStoreReadOnly);
      expect(await contents(reopened)).toEqual({
        facts: [{ offset: 0, body: 'a' }],
        offsets: new Map([[0, 1]]),
        configs: [{ offset: 0, body: '{}' }],
        state: [row('a', '1')],
        findings: [finding({ id: 'a' })],
        outbox: [expect.objectContaining({ sink: 'kafka', change: 'raised' })],
      });
    });

    test('from a writer that has fallen behind is fenced out', async () => {
      const location = await newLocation();
      const [owner, stale] = [await open(location), await open(location)];
      await owner.commit(commitAt(0, 'owner'));
      const before = await contents(owner);
      const late = commitAt(5, 'stale', { fromOffset: 0 });
      await expect(stale.commit(late)).rejects.toThrow(FencedError);
      expect(await contents(owner)).toEqual(before);
      await stale.commit({ ...late, partition: 1 });
      expect([...(await owner.offsets())]).toEqual([
        [0, 1],
        [1, 6],
      ]);
    });

    test('that fails in its last table leaves nothing in the others', async () => {
      const store = await open(await newLocation());
      const empty = await contents(store);
      const commit = commitAt(0, 'a', { config: '{}' });
      commit.deliveries.push(...commit.deliveries);
      await expect(store.commit(commit)).rejects.toMatchObject({
        message: expect.stringMatching(/unique constraint/i),
      });
      expect(await contents(store)).toEqual(empty);
    });

    test('replaces and deletes state rows, and keeps the newest version of a finding', async () => {
      const store = await open(await newLocation());
      await store.commit(commitAt(0, 'a', { state: [row('x', '1'), row('y', '1')] }));
      const resolved = finding({ id: 'a', status: 'resolved' });
      await store.commit(
        commitAt(1, 'a', { state: [row('x', '2'), row('y', null)], findings: [resolved] }),
      );
      expect(await stateOf(store)).toEqual([row('x', '2')]);
      expect(await store.findings({ status: 'resolved', cluster: 'east' })).toEqual([resolved]);
      expect(await store.findings({ status: 'open' })).toEqual([]);
    });

    test('may hold more facts than one statement or one page can', async () => {
      const store = await open(await newLocation());
      const facts = Array.from({ length: 12_000 }, (_, index) => ({
        offset: 2 * index,
        body: '{}',
      }));
      await store.commit(commitAt(0, 'a', { facts, nextOffset: 24_000 }));
      expect((await contents(store)).facts).toEqual(facts);
    });

    function* manyRows(count: number) {
      for (let index = 0; index < count; index++) yield row(String(index), '1');
    }

    test.each([ROWS_PER_CHUNK, 2 * ROWS_PER_CHUNK + 1])('may change %i rows', async (count) => {
      const store = await open(await newLocation());
      await store.commit(commitAt(0, 'a', { state: manyRows(count) }));
      const keys = (await stateOf(store)).map(({ key }) => Number(key));
      expect(keys.sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
    });

    test('gives the event loop a turn between chunks, of its facts as of its state', async () => {
      const store = await open(await newLocation());
      let turns = 0;
      let turn = setImmediate(function count() {
        turns++;
        turn = setImmediate(count);
      });
      const turnsSeen = { facts: new Set(), state: new Set() };
      const count = 4 * ROWS_PER_CHUNK;
      const facts = Array.from({ length: count }, (_, offset) => ({
        offset,
        get body() {
          turnsSeen.facts.add(turns);
          return '{}';
        },
      }));
      function* state() {
        for (const each of manyRows(count)) {
          turnsSeen.state.add(turns);
          yield each;
        }
      }
      await store
        .commit(commitAt(0, 'a', { nextOffset: count, facts, state: state() }))
        .finally(() => clearImmediate(turn));
      expect([turnsSeen.facts.size, turnsSeen.state.size]).toEqual([4, 4]);
    });

    test('writes its first rows before it builds the last, and takes them back on a failure', async () => {
      const store = await open(await newLocation());
      const empty = await contents(store);
      let built = 0;
      function* withBadRow() {
        for (const each of manyRows(3 * ROWS_PER_CHUNK))
          yield ++built === 2 * ROWS_PER_CHUNK ? row('bad', undefined) : each;
      }
      await expect(store.commit(commitAt(0, 'a', { state: withBadRow() }))).rejects.toMatchObject({
        message: expect.stringMatching(/not.null constraint/i),
      });
      expect(built).toBe(2 * ROWS_PER_CHUNK);
      expect(await contents(store)).toEqual(empty);
    });
  });

  test('each sink empties its own outbox, oldest first', async () => {
    const store = await open(await newLocation());
    const deliveries = ['kafka', 'webhook'].flatMap((sink) =>
      [10, 9].map((offset) => ({
        sink,
        offset,
        ordinal: 0,
        change: 'raised' as const,
        finding: finding({}),
      })),
    );
    await store.commit(commitAt(0, 'a', { deliveries }));
    await store.markDelivered(await store.undelivered('kafka', 1));
    const waiting = async (sink: string) =>
      (await store.undelivered(sink, 10)).map((entry) => entry.log_offset);
    expect([await waiting('kafka'), await waiting('webhook')]).toEqual([[10], [9, 10]]);
  });

  test('any text comes back as it went in, and names that differ stay apart', async () => {
    const store = await open(await newLocation());
    const random = new Random('long name');
    const long = Array.from({ length: 5000 }, () =>
      String.fromCharCode(random.whole(0x4e00, 0x9fff)),
    ).join('');
    const names = [
      'a\0b',
      'a\\u0000b',
      '\ud800',
      '\ud801',
      '\ufffd',
      `'"; --`,
      '💾',
      long,
      `${long}.`,
    ];
    const state = names.map((name) => ({
      cluster: name,
      table: 't',
      key: name,
      value: JSON.stringify(name),
    }));
    const findings = names.map((name, index) =>
      finding({ id: `f${index}`, cluster: name, summary: name }),
    );
    await store.commit(commitAt(0, 'a', { state, findings }));
    expect(new Set(await stateOf(store))).toEqual(new Set(state));
    for (const one of findings)
      expect(await store.findings({ cluster: one.cluster })).toEqual([one]);
    await store.commit(commitAt(1, 'a', { state: state.map((one) => ({ ...one, value: null })) }));
    expect(await stateOf(store)).toEqual([]);
  });

  test.each([999, 1000, 1001])('a state of %d rows is read whole, over pages', async (count) => {
    const store = await open(await newLocation());
    const state = Array.from({ length: count }, (_, id) => ({
      cluster: id % 2 ? 'A' : 'a',
      table: 't',
      key: `${id}`,
      value: '1',
    }));
    await store.commit(commitAt(0, 'a', { state }));
    const read = await stateOf(store);
    expect(read.sort((a, b) => a.key - b.key)).toEqual(state);
  });

  test('offsets past 32 bits and counts are numbers', async () => {
    const store = await open(await newLocation());
    const findings = [
      finding({ id: 'a' }),
      finding({ id: 'b' }),
      finding({ id: 'c', status: 'resolved' }),
    ];
    await store.commit(commitAt(2 ** 40, 'a', { fromOffset: 0, findings }));
    expect((await store.offsets()).get(0)).toBe(2 ** 40 + 1);
    expect((await store.undelivered('kafka', 1))[0].log_offset).toBe(2 ** 40);
    expect(await store.countOpenFindings()).toEqual([
      { rule: 'attach-stalled', severity: 'warning', count: 2 },
    ]);
  });

  test('a reader sees one moment while another connection commits', async () => {
    const location = await newLocation();
    const [writer, reader] = [await open(location), await open(location, openStoreReadOnly)];
    await writer.commit(commitAt(0, 'a'));
    await reader.atomically(async (snapshot) => {
      const before = await contents(snapshot);
      await writer.commit(commitAt(1, 'b'));
      expect(await contents(snapshot)).toEqual(before);
    });
    expect((await reader.offsets()).get(0)).toBe(2);
  });

  test('the first origin stays', async () => {
    const store = await open(await newLocation());
    for (const name of ['first', 'second']) await store.setOrigin({ kind: 'kafka', name });
    expect(await store.origin()).toEqual({ kind: 'kafka', name: 'first' });
  });

  test('a sink lock is free again after work that failed', async () => {
    const store = await open(await newLocation());
    await expect(
      store.withSinkLock('kafka', () => Promise.reject(new Error('refused'))),
    ).rejects.toThrow('refused');
    expect(await store.withSinkLock('kafka', () => store.undelivered('kafka', 1))).toBe(true);
  });
}
