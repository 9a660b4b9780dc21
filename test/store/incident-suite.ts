import { describe, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { historyQuerySchema } from '../../schemas/incident-history.js';
import { findingQuerySchema } from '../../schemas/inspector.js';
import { incidentsOf } from '../../services/diagnosis/incidents.js';
import { historyOf, withSummaries } from '../../services/inspector/incident-history.js';
import { outlineOf } from '../../services/inspector/outlines.js';
import { listFindings, listIncidents, readIncidentHistory } from '../../services/store/listings.js';
import { readFindingPage } from '../../services/store/queries.js';
import {
  atMinute,
  commitAt,
  during,
  finding,
  type NewLocation,
  open,
  TO_FORMAT_THREE,
} from './commits.js';

const FINDINGS = [
  finding({ id: 'a', status: 'resolved' }),
  finding({ id: 'b', incident: 'a', rule: 'detach-stalled' }),
  finding({ id: 'c', incident: 'a' }),
  finding({ id: 'd', status: 'resolved' }),
  finding({ id: 'e', cluster: 'west' }),
];

const ODD = 'sh"op\0';
const heldOn = (node) => ({ heldBy: { node, instance: null, pods: [] } });
const PAST = [
  during(10, 20, { id: 'a', labels: { namespace: ODD }, claim: ODD, ...heldOn(ODD) }),
  during(15, 40, { id: 'b', incident: 'a', labels: { namespace: 'web' }, severity: 'critical' }),
  during(30, null, { id: 'c', labels: { namespace: ODD }, claim: ODD, ...heldOn(ODD) }),
  during(50, 60, { id: 'd', resolution: 'gone', cluster: 'west' }),
  finding({ id: 'u' }),
];

const idsOf = (list) => list.map(({ id }) => id).join('');
const historyIn = (store, query = {}) =>
  readIncidentHistory(store, historyQuerySchema.parse(query));
const historyOfAll = (findings, query = {}) =>
  withSummaries(
    historyOf(findings.map(outlineOf), [], historyQuerySchema.parse(query)),
    incidentsOf(findings),
  );

async function toFormatThree(store, findings) {
  await store.read(async (db) => {
    for (const { incident, culprit, ...old } of findings) {
      const body = JSON.stringify(old);
      await db.updateTable('findings').set({ body }).where('id', '=', old.id).execute();
    }
    for (const statement of TO_FORMAT_THREE) await sql.raw(statement).execute(db);
  });
}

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
      await toFormatThree(store, FINDINGS);
      const migrated = await open(location);
      expect(await listed(migrated, { status: 'open' })).toEqual(['b', 'c', 'e']);
      expect((await pageOf(migrated)).groups.map(({ findings }) => findings[0].incident)).toEqual([
        'b',
        'c',
        'e',
      ]);
    });
  });

  describe('the past', () => {
    test('is filtered by what was open at some moment of a range, and by namespace', async () => {
      const store = await storeOf(PAST);
      for (const [filter, findings, incidents] of [
        [{}, 'ucbad', 'ucad'],
        [{ from: atMinute(20) }, 'cbad', 'cad'],
        [{ from: atMinute(21) }, 'cbd', 'cad'],
        [{ from: atMinute(61) }, 'c', 'c'],
        [{ to: atMinute(9) }, '', ''],
        [{ to: atMinute(10) }, 'a', 'a'],
        [{ from: atMinute(35), to: atMinute(35) }, 'cb', 'ca'],
        [{ namespace: ODD }, 'ca', 'ca'],
        [{ namespace: ODD, from: atMinute(21) }, 'c', 'c'],
        [{ cluster: 'west', from: atMinute(0) }, 'd', 'd'],
      ]) {
        expect([
          filter,
          idsOf((await listFindings(store, filter)).findings),
          idsOf((await listIncidents(store, filter)).incidents),
        ]).toEqual([filter, findings, incidents]);
        expect(await historyIn(store, filter)).toEqual(historyOfAll(PAST, filter));
      }
      expect(await listIncidents(store, { namespace: 'web', status: 'resolved' })).toMatchObject({
        total: 1,
        incidents: [{ findings: ['b', 'a'] }],
      });
    });

    test('comes in pages that make up the whole list, with ties in the order of their ids', async () => {
      const tied = ['a', 'B', 'c', 'D'].map((id) => during(1, 2, { id: `tie-${id}` }));
      const store = await storeOf([...PAST, ...tied]);
      const findings = [];
      const incidents = [];
      for (let offset = 0; offset <= 10; offset += 2) {
        const pages = await Promise.all(
          [listFindings, listIncidents].map((list) => list(store, { offset, limit: 2 })),
        );
        expect(pages.map(({ total }) => total)).toEqual([9, 8]);
        findings.push(...pages[0].findings);
        incidents.push(...pages[1].incidents);
      }
      expect(idsOf(findings)).toBe('ucbtie-Btie-Dtie-atie-cad');
      expect(incidents).toEqual(incidentsOf([...PAST, ...tied]));
    });

    test('follows a finding that ends', async () => {
      const store = await storeOf([during(0, null, { id: 'a' })]);
      await store.commit(commitAt(1, 'b', { findings: [during(0, 5, { id: 'a' })] }));
      expect(await store.findings({ from: atMinute(5) })).toHaveLength(1);
      expect(await store.findings({ from: atMinute(6) })).toEqual([]);
      expect((await historyIn(store)).recovery.longestSeconds).toBe(300);
    });

    test('is whole in a store of format 3, past one chunk and past a damaged finding', async () => {
      const location = await newLocation();
      const findings = Array.from({ length: 300 }, (_, index) =>
        during(index, index + 3, { id: `f${index}`, claim: 'shop/data', ...heldOn('node-a') }),
      );
      const damaged = finding({ id: 'damaged', cluster: 'west' });
      const store = await storeOf([...findings, damaged], location);
      await toFormatThree(store, [...findings, { id: damaged.id }]);
      const query = { cluster: 'east', from: atMinute(3) };
      const history = await historyIn(await open(location), query);
      expect(history).toEqual(historyOfAll(findings, query));
      expect(history.offenders.node.worst).toMatchObject([{ name: 'node-a', incidents: 300 }]);
    });
  });
}
