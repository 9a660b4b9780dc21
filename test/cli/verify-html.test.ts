// The page's script is found from the built code, so `RunPage` comes from dist/.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { RunPage } from '../../dist/services/cli/verify-html.js';
import { configSchema } from '../../schemas/config.js';
import { reportSchema } from '../../schemas/inspector.js';
import { doubleAttach } from '../inspector/shown-run.js';
import { recordingPath, scratch, volstate } from '../pipeline/program.js';

const config = configSchema.parse({});

const reportIn = (file: string) =>
  reportSchema.parse(JSON.parse(/id="report">(.*)<\/script>/.exec(readFileSync(file, 'utf8'))[1]));

test('the file holds the run, and what `check --html` makes of its records', async () => {
  const [file, checked] = [scratch('run.html'), scratch('checked.html')];
  const input = recordingPath('detach-fails-double-attach');
  await new RunPage(file).write(doubleAttach(), config);
  await volstate('check', '--html', checked, input);
  const { run, volumes, read } = reportIn(file);
  const expected = JSON.parse(JSON.stringify(reportIn(checked)).replaceAll(input, 'model'));
  expect(expected.run).toBeUndefined();
  expect({ volumes, read }).toEqual({ volumes: expected.volumes, read: expected.read });
  expect(run.steps.filter(({ isViolation }) => isViolation)).toMatchObject([
    { at: '2026-12-25T07:58:11.000Z', component: 'storage system' },
  ]);
});

test('a file that is no page is refused before any run is made', () => {
  const precious = scratch('volstate.yaml');
  writeFileSync(precious, 'timeouts: {}');
  expect(() => new RunPage(precious)).toThrow('exists: use verify --html run.html');
});

test.each([
  ['a reference that is not https', { reference: 'http://issues.example.com/1' }, 'reference'],
  ['steps out of order', { steps: doubleAttach().steps.toReversed() }, 'earlier than'],
  ['no steps', { steps: [] }, 'steps'],
])('a run with %s is not written', async (_name, change, reason) => {
  const file = scratch('run.html');
  const writing = new RunPage(file).write({ ...doubleAttach(), ...change }, config);
  await expect(writing).rejects.toThrow(reason);
  expect(existsSync(file)).toBe(false);
});
