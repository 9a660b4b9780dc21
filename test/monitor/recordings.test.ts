import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { factsOf, findingsOf, RECORDINGS, recording } from './support.js';

const LABELS = JSON.parse(
  readFileSync(new URL('../fixtures/recordings/labels.json', import.meta.url), 'utf8'),
);

const isAbout = ({ rule, volume, claim, pods }, must) =>
  rule === must.rule && JSON.stringify([volume, claim, pods]).includes(must.subject);

test.each(RECORDINGS)('%s gives its labelled findings, once each and on time', (name) => {
  const { must, may } = LABELS[name];
  const findings = findingsOf(factsOf(recording(name)));
  for (const label of must) {
    const hits = findings.filter((finding) => isAbout(finding, label));
    expect(hits).toMatchObject([label.ends === 'any' ? {} : { status: label.ends }]);
    expect(Date.parse(hits[0].raisedAt)).toBeGreaterThanOrEqual(Date.parse(label.notBefore));
    expect(Date.parse(hits[0].raisedAt)).toBeLessThanOrEqual(Date.parse(label.by));
  }
  const others = findings.filter((finding) => !must.some((label) => isAbout(finding, label)));
  expect(others.map(({ rule }) => rule).filter((rule) => !may.includes(rule))).toEqual([]);
});
