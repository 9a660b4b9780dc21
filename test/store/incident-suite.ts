import { describe, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { findingQuerySchema } from '../../schemas/inspector.js';
import { incidentsOf } from '../../services/diagnosis/incidents.js';
import { readFindingPage } from '../../services/store/queries.js';
import { commitAt, finding, type NewLocation, open, TO_FORMAT_THREE } from './commits.js';

const FINDINGS = [
  finding({ id: 'a', status: 'resolved' }),
  finding({ id: 'b', incident: 'a', rule: 'detach-stalled' }),
  finding({ id: 'c', incident: 'a' }),
  finding({ id: 'd', status: 'resolved' }),
  finding({ id: 'e', cluster: 'west' }),
];

const listed = async (store, filter) =>
  incidentsOf(await store.findingsOfIncidents(filter)).map(({ findings }) => findings.join(''));

const pageOf = (store, query = {}) =>
  store.read((db) => readFindingPage(db, findingQuerySchema.parse({ by: 'incident', ...query })));

export function incidentSuite(newLocation: NewLocation) {
  async function storeOf(findings, location = newLocation()) {
    const store = await open(await location);
    await store.commit(commitAt(0, 'a', { findings }));
    return store;
  }

  describe('incidents', () => {
    test('pass a filter whole, and follow a merge', async () => {
      const store = await storeOf(FINDINGS);
      expect(await listed(store, {})).toEqual(['bca', 'e', 'd']);
      expect(await listed(store, { status: 'open', cluster: 'east' })).toEqual(['bca']);
      expect(await listed(store, { status: 'resolved' })).toEqual(['d']);
      expect(await listed(store, { rule: 'detach-stalled' })).toEqual(['bca']);
      expect(await store.findings({ incident: '\0' })).toEqual([]);
      await store.commit(commitAt(1, 'b', { findings: [finding({ id: 'e', incident: 'a' })] }));
      expect(await store.findings({ incident: 'a', status: 'open' })).toHaveLength(3);
    });

    test('group a page of findings', async () => {
      const store = await storeOf(FINDINGS);
      expect(await pageOf(store)).toMatchObject({
        groups: [{ shared: { key: 'a' }, count: 2 }, { shared: null }],
        incidents: [{ id: 'a' }],
      });
      expect(await pageOf(store, { group: 'e' })).toMatchObject({
        groups: [{ findings: [{ id: 'e' }] }],
        incidents: [{ id: 'e' }],
      });
    });

    test('are one for each finding of a store of format 3', async () => {
      const location = await newLocation();
      const store = await storeOf(FINDINGS, location);
      for (const { incident, culprit, ...old } of FINDINGS) {
        const body = JSON.stringify(old);
        await store.read((db) =>
          db.updateTable('findings').set({ body }).where('id', '=', old.id).execute(),
        );
      }
      for (const statement of TO_FORMAT_THREE)
        await store.read((db) => sql.raw(statement).execute(db));
      const migrated = await open(location);
      expect(await listed(migrated, { status: 'open' })).toEqual(['b', 'c', 'e']);
      expect((await pageOf(migrated)).groups.map(({ findings }) => findings[0].incident)).toEqual([
        'b',
        'c',
        'e',
      ]);
    });
  });
}
