import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { reportSchema } from '../../schemas/inspector.js';
import { recordingPath, scratch, volstate } from '../pipeline/program.js';

const input = recordingPath('stage-fails');

test('the file holds the findings that are printed, and may fetch nothing', async () => {
  const file = scratch('ticket.html');
  const { code, stdout } = await volstate('check', '--json', '--html', file, input);
  const html = readFileSync(file, 'utf8');
  const report = reportSchema.parse(JSON.parse(/id="report">(.*)<\/script>/.exec(html)[1]));
  expect(code).toBe(1);
  expect(report.findings.map(({ finding }) => finding)).toEqual(JSON.parse(stdout).findings);
  expect(html).toMatch(/Content-Security-Policy" content="default-src 'none';.*connect-src 'none'/);
});

test('an input that is taken for the file to write is left as it was', async () => {
  const precious = scratch('first.jsonl');
  copyFileSync(input, precious);
  const { code, stderr } = await volstate('check', '--html', precious, input);
  expect([code, stderr]).toEqual([2, expect.stringContaining('names the file to write')]);
  expect(readFileSync(precious, 'utf8')).toBe(readFileSync(input, 'utf8'));
});

test('no file is written for an input that says nothing, and a bad place is named', async () => {
  const file = scratch('ticket.html');
  expect((await volstate('check', '--html', file, 'tsconfig.json')).code).toBe(2);
  expect(existsSync(file)).toBe(false);
  expect(await volstate('check', '--html', `${file}/no/x.html`, input)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('cannot write'),
  });
});
