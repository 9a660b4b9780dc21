import { describe, expect, test } from '@jest/globals';
import { incidentOf } from '../../services/diagnosis/incidents.js';
import { codeBlock, inlineText } from '../../services/inspector/markdown.js';
import { postmortemOf } from '../../services/inspector/postmortem.js';
import { factsOf, findingsOf, recording } from '../monitor/support.js';
import { atMinute, during, finding } from '../store/commits.js';

const markdownOf = (findings, clusters = []) =>
  postmortemOf(incidentOf(findings), findings, clusters);
const section = (markdown, heading) => markdown.split(`\n## ${heading}\n\n`)[1].split('\n\n## ')[0];

describe("users' text", () => {
  test.each([
    ['Pod shop/web-0 (on node-a) is "stuck": why?', 'Pod shop/web-0 (on node-a) is "stuck": why?'],
    ['(1.26 and later)', '(1.26 and later)'],
    ['on the www.', 'on the `www`.'],
    ['a|b | c\\|d', '`a`&#124;`b` &#124; `c\\`&#124;`d`'],
    ['run `rm` ``x', 'run `` `rm` `` ``` ``x ```'],
    ['<img src=x> &amp;', '`<img` `src=x>` `&amp`;'],
    ['![a](b) [c]: d', '`![a](b)` `[c]`: d'],
    ['see https://a.example, www.b.example', 'see `https://a.example`, `www.b.example`'],
    ['me@a.example @team #1 :x:', '`me@a.example` `@team` `#1` `:x`:'],
    ['*a* _b_ ~c~ $d$', '`*a*` `_b_` `~c~` `$d$`'],
    ['one\r\n\n# two\u2028- three', 'one `#` two `-` three'],
    ['    1. first', '`1`. first'],
    ['red\u001b\u202e', '`red\ufffd\ufffd`'],
    ['a'.repeat(3000), `${'a'.repeat(2000)} …`],
  ])('stays text, case %#', (text, markdown) => {
    expect(inlineText(text)).toBe(markdown);
  });

  test('cannot close a block of code', () => {
    expect(codeBlock('a\r```\n````')).toEqual(['`````', 'a ```', '````', '`````']);
  });

  test('is set as code in every field of a postmortem', () => {
    const odd = '<b>\n|';
    const markdown = markdownOf([
      during(0, 1, {
        ...Object.fromEntries(
          ['id', 'cluster', 'summary', 'cause', 'driver', 'claim', 'workload', 'runbookUrl'].map(
            (field) => [field, odd],
          ),
        ),
        culprit: { kind: 'Node', name: odd },
        volume: { name: odd, aliases: [] },
        pods: [odd],
        nodes: [odd],
        labels: { namespace: odd },
        nextSteps: [{ text: odd, risk: odd, command: null }],
        evidence: [{ source: odd, line: 1, at: null, text: odd }],
      }),
    ]);
    expect(markdown).toContain('# `<b>` &#124;\n');
    expect(markdown.replace(/`[^`\n]+`/g, '')).not.toContain('<');
  });
});

test('a dead node is told with its cause, and its timeline in order', () => {
  const findings = findingsOf(factsOf(recording('node-dies-force-detach')));
  const markdown = markdownOf(findings);
  expect(markdown).toMatch(/^# Node node-a-14 /);
  expect(markdown).toContain(
    [
      '- **Outcome:** Recovered',
      '- **Began:** 2026-12-25 07:49:03 UTC',
      '- **Detected:** 2026-12-25 07:51:03 UTC',
      '- **Ended:** 2026-12-25 07:55:13 UTC',
      '- **Duration:** 6m10s',
    ].join('\n'),
  );
  expect(section(markdown, 'Cause')).toContain(inlineText(incidentOf(findings).cause));
  const rows = section(markdown, 'Timeline').split('\n').slice(2);
  const times = rows.map((row) => row.split(' | ')[0]);
  expect(times).toEqual(times.toSorted());
  expect(rows.filter((row) => row.includes('**Raised**'))).toHaveLength(3);
  expect(rows.at(-1)).toMatch(/07:55:13 .* \*\*Recovered\*\*/);
  expect(markdown).toMatch(/\n {3}```\n {3}kubectl /);
});

test("an open incident lasts until its cluster's clock, and one with no dates gets none", () => {
  const clusters = [{ cluster: 'east', isDated: true, clock: atMinute(7) }];
  expect(markdownOf([during(0, null, {})], clusters)).toContain(
    '7m, as of 2026-03-01 08:07:00 UTC',
  );
  const undated = markdownOf([finding({ lastedSeconds: 90 })], clusters);
  expect(undated).toContain('**Duration:** at least 1m30s');
  expect(undated).not.toContain('2026');
});

test('a large incident is sampled, with its start and its end, and says so', () => {
  const findings = Array.from({ length: 1000 }, (_, index) =>
    during(index, index + 5, { id: `f${index}`, incident: 'f0', claim: `shop/c${index}` }),
  );
  const markdown = markdownOf(findings);
  expect(markdown).toContain('25 of the 1000 findings');
  expect(markdown).toContain('and 980 more');
  expect(section(markdown, 'Findings')).toMatch(/\(f0\).*\(f999\)/s);
  expect(markdown.length).toBeLessThan(10_000);
});
