import { expect, test } from '@jest/globals';
import { incidentsOf } from '../../services/diagnosis/incidents.js';
import { formatIncidents } from '../../services/program/report.js';

const formatFindings = (findings, options) =>
  formatIncidents(findings, incidentsOf(findings), options);

const finding = (more) => ({
  id: 'a',
  rule: 'attached-elsewhere',
  severity: 'warning',
  cluster: 'default',
  summary: 'node-b waits for pv-1',
  cause: 'node-a is not ready',
  causedBy: null,
  incident: more.id ?? 'a',
  culprit: null,
  status: 'open',
  resolution: null,
  certainty: 'confirmed',
  volume: { name: 'pv-1', aliases: [] },
  otherVolumes: [],
  lastedSeconds: null,
  driver: null,
  claim: 'shop/data',
  workload: 'Deployment/web',
  pods: ['shop/web-1'],
  nodes: ['node-b'],
  heldBy: { node: 'node-a', instance: null, pods: ['shop/web-0'] },
  since: '2026-03-01T12:00:00.000Z',
  raisedAt: '2026-03-01T12:02:00.000Z',
  resolvedAt: null,
  labels: {},
  nextSteps: [{ text: 'Taint it.', command: 'kubectl taint', risk: 'Power it off first.' }],
  evidence: [{ source: 'w.jsonl', line: 7, at: '2026-03-01T12:00:01.500Z', text: 'Multi-Attach' }],
  ...more,
});

const outage = (count: number, more = {}) =>
  Array.from({ length: count }, (_, index) =>
    finding({
      id: `f${index}`,
      incident: 'f0',
      culprit: { kind: 'Driver', name: 'ebs' },
      summary: `pv-${index} waits`,
      claim: `shop/data-${index}`,
      workload: `Deployment/web-${index}`,
      ...more,
    }),
  );

test('an open finding is a block, and a resolved one a line after it', () => {
  const ended = { status: 'resolved', resolution: 'gone', resolvedAt: '2026-03-01T12:03:10.000Z' };
  const endAt = new Map([['default', Date.parse('2026-03-01T12:05:00Z')]]);
  expect(
    formatFindings([finding({ id: 'b', ...ended }), finding({})], { color: false, endAt }),
  ).toBe(
    `WARNING attached-elsewhere: node-b waits for pv-1
  Volume     pv-1
  Claim      shop/data
  Pods       shop/web-1 (Deployment/web)
  Nodes      node-b
  Held by    node node-a, pod shop/web-0
  Since      2026-03-01T12:00:00Z (5m)
  Cause      node-a is not ready
  Evidence   Multi-Attach
               at w.jsonl:7 (2026-03-01T12:00:01Z)
  Next       1. Taint it.
                $ kubectl taint
                Risk: Power it off first.

Resolved
  attached-elsewhere shop/data: gone at 2026-03-01T12:03:10Z after 3m10s
`,
  );
});

test.each([
  ['suspected', 'confirmed', 'WARNING detach-stalled (suspected): '],
  ['confirmed', 'suspected', 'WARNING detach-stalled: '],
])('a heading that names a %s finding is as sure as that one is', (ofRoot, ofOther, heading) => {
  const root = finding({ rule: 'detach-stalled', certainty: ofRoot });
  const other = finding({ id: 'b', incident: 'a', causedBy: 'a', certainty: ofOther });
  expect(formatFindings([root, other], { color: false }).split('\n')[0]).toBe(
    `${heading}node-b waits for pv-1`,
  );
});

test('the worst comes first', () => {
  const findings = ['info', 'critical', 'warning'].map((severity) =>
    finding({ id: severity, severity }),
  );
  const headings = formatFindings(findings, { color: false }).match(/^[A-Z]+/gm);
  expect(headings).toEqual(['CRITICAL', 'WARNING', 'INFO']);
});

test('no field can steer the terminal or forge a line', () => {
  const text = 'x\u001b[2J\u009b\u202e\r\nCRITICAL';
  const evil = { summary: text, cause: text, claim: text, pods: [text], nodes: [text] };
  const evidence = [{ source: text, line: null, at: null, text }];
  const findings = [
    finding({ ...evil, evidence }),
    finding({ ...evil, id: 'b', status: 'resolved' }),
    ...outage(2, { ...evil, evidence, workload: text, culprit: { kind: 'Node', name: text } }),
  ];
  expect(formatFindings(findings, { color: false })).not.toMatch(
    /(?!\n)[\p{Cc}\p{Bidi_Control}]|^CRITICAL/mu,
  );
});

test.each([
  ['open', 'and 992 more with --all'],
  ['resolved', 'and 980 more with --all'],
])(
  'a thousand %s findings of one incident take a few lines, unless all are asked for',
  (status, rest) => {
    const findings = outage(1000, { status });
    const text = formatFindings(findings, { color: false });
    expect(text.split('\n').length).toBeLessThan(30);
    expect(text).toContain(rest);
    const whole = formatFindings(findings, { color: false, all: true });
    expect(new Set(whole.match(/shop\/data-\d+/g)).size).toBe(1000);
  },
);

test.each(['open', 'resolved'])(
  'a sample hides no critical finding that is %s, and no rule',
  (status) => {
    const findings = outage(100, { status });
    const grave = {
      rule: 'double-attach',
      severity: 'critical',
      causedBy: 'f0',
      cause: 'Two write.',
    };
    for (const each of findings.slice(50, 80)) Object.assign(each, grave);
    findings[99].rule = 'teardown-stalled';
    const text = formatFindings(findings, { color: false });
    for (const { claim } of [...findings.slice(50, 80), findings[99]])
      expect(text).toContain(claim);
    // One of them is given in full, since the incident's cause is not theirs.
    expect(text.includes('Two write.')).toBe(status === 'open');
  },
);
