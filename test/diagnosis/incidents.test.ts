import { expect, test } from '@jest/globals';
import { runbookOf } from '../../machines/rules/index.js';
import {
  advice,
  forceDeletePod,
  KEEP_PODS_RUNNING,
  retainVolume,
} from '../../machines/rules/steps.js';
import { incidentSchema } from '../../schemas/incident.js';
import { incidentOf, incidentsOf } from '../../services/diagnosis/incidents.js';
import { finding } from '../store/commits.js';

const member = (id: string, more = {}) =>
  finding({
    id,
    incident: 'a',
    summary: `summary of ${id}`,
    cause: `cause of ${id}`,
    culprit: { kind: 'Driver', name: 'ebs' },
    volume: { name: `pv-${id}`, aliases: [] },
    ...more,
  });
const at = (minute: number) => `2026-01-01T00:0${minute}:00.000Z`;

test('a lone finding keeps its words', () => {
  const nextSteps = [retainVolume('pv-a'), forceDeletePod('shop/db')];
  const labels = { namespace: 'shop' };
  const incident = incidentOf([member('a', { nextSteps, labels, workload: 'Job/x' })]);
  expect(incidentSchema.parse(incident)).toEqual({
    id: 'a',
    cluster: 'east',
    severity: 'warning',
    status: 'open',
    summary: 'summary of a',
    cause: 'cause of a',
    culprit: { kind: 'Driver', name: 'ebs' },
    since: null,
    resolvedAt: null,
    workloads: ['shop/Job/x'],
    findings: ['a'],
    nextSteps,
  });
});

test.each([
  [{}, { kind: 'Volume', name: 'pv-a' }],
  [
    { volume: { name: null }, pods: ['shop/db'] },
    { kind: 'Pod', name: 'shop/db' },
  ],
  [
    { rule: 'source-silent', labels: { source: 's' } },
    { kind: 'Source', name: 's' },
  ],
])('a finding with no culprit is blamed on its subject: %j', (more, culprit) => {
  expect(incidentOf([member('a', { culprit: null, ...more })]).culprit).toEqual(culprit);
});

test.each([
  ['Node', 'n1', 'Node n1 is not Ready, so it is.', 'Node n1 is not Ready'],
  ['Node', 'n1', 'It has no free slots.', 'Node n1 cannot serve its volumes'],
  ['NodePlugin', 'ebs on n1', null, 'The node plugin of ebs on n1 is failing'],
  ['Workload', 'shop/Deployment/web', null, 'Deployment shop/web is stuck'],
  ['Secret', 'shop/key', 'Secret key does not exist here.', 'Secret shop/key does not exist'],
])('the summary speaks of the %s %s', (kind, name, cause, fault) => {
  const findings = ['a', 'b'].map((id) => member(id, { culprit: { kind, name }, cause }));
  expect(incidentOf(findings).summary).toBe(`${fault}, which affects 2 volumes`);
});

test('the summary names a critical finding that is not the root', () => {
  const grave = member('b', { severity: 'critical', causedBy: 'a' });
  expect(incidentOf([member('a'), grave]).summary).toMatch(/2 volumes\. Critical: summary of b$/);
});

test('the root follows from no other, has a cause of its own, and is then the worst and oldest', () => {
  const ranked = [
    member('e', { since: at(2) }),
    member('d', { since: at(3) }),
    member('c', { since: at(1), severity: 'info' }),
    member('b', { since: at(0), cause: runbookOf('attach-stalled').usualCause }),
    member('a', { since: at(0), causedBy: 'e', severity: 'critical' }),
  ];
  for (const [index, { id, cause }] of ranked.entries()) {
    const incident = incidentOf(ranked.slice(index).reverse());
    expect([incident.findings[0], incident.cause, incident.severity]).toEqual([
      id,
      cause,
      'critical',
    ]);
  }
});

test('a finding that has ended dates the incident, but gives it neither culprit nor severity', () => {
  const ended = (minute: number) => ({ status: 'resolved', resolvedAt: at(minute) });
  const culprit = { kind: 'Volume', name: 'pv-a' };
  const first = member('a', { ...ended(1), since: at(0), culprit, severity: 'critical' });
  const blamed = { culprit: { kind: 'Driver' }, since: at(0), findings: ['b', 'a'] };
  expect(incidentOf([first, member('b')])).toMatchObject({
    ...blamed,
    severity: 'warning',
    resolvedAt: null,
  });
  expect(incidentOf([first, member('b', ended(5))])).toMatchObject({
    ...blamed,
    status: 'resolved',
    resolvedAt: at(5),
  });
});

test('incidents come open first, then worst first', () => {
  const findings = [
    finding({ id: 'a', status: 'resolved', severity: 'critical' }),
    finding({ id: 'b', severity: 'info' }),
    finding({ id: 'c' }),
  ];
  expect(incidentsOf(findings).map(({ id }) => id)).toEqual(['c', 'b', 'a']);
});

test('every PV that a finding would retain is retained before a step with a risk', () => {
  const risky = forceDeletePod('shop/db');
  const endangered = [...'cdefgh'].map((id) =>
    member(id, {
      causedBy: 'a',
      nextSteps: [retainVolume('pv-b'), retainVolume(`pv-${id}`), KEEP_PODS_RUNNING],
    }),
  );
  const { nextSteps } = incidentOf([
    member('a', { nextSteps: [advice('Look.'), risky] }),
    ...endangered,
  ]);
  expect(nextSteps).toMatchObject([
    ...[...'bcdef'].map((id) => ({ command: retainVolume(`pv-${id}`).command })),
    { text: expect.stringContaining('2 more') },
    KEEP_PODS_RUNNING,
    advice('Look.'),
    { ...risky, risk: `${risky.risk} Not before each of the PVs above shows Retain.` },
  ]);
});
