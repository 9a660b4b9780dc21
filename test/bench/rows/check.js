// `check` against merely reading the same file.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { kubeletLog } from '../inputs/kubelet-log.js';
import { fleetStream, watchStream } from '../inputs/watch.js';
import { benchFile, medians, megabytes, runForJson, runNode, seconds } from '../measure.js';
import { assertChecked } from '../truth.js';

const PASTE = benchFile('../fixtures/reports/longhorn-2021-a/input.txt');

async function againstReading({ main, dist, nodeArgs, runs }, input, { what, parse, atLeast }) {
  const { rate, ceiling, baselineMs, checkMs } = await medians(runs, async () => {
    const baseline = await runForJson([benchFile('probes/read-lines.js'), input.path, parse]);
    const check = await runForJson([...nodeArgs, main, 'check', '--json', input.path], [0, 1]);
    assertChecked(check, { records: baseline.records, ...input });
    assert.equal(baseline.records, check.read.records);
    const ingest = await runForJson([benchFile('probes/read-facts.js'), dist, input.path]);
    assert.equal(baseline.records, ingest.records);
    assert(ingest.facts > 0, 'reading alone gave no fact');
    return {
      rate: baseline.ms / check.ms,
      ceiling: baseline.ms / ingest.ms,
      baselineMs: baseline.ms,
      checkMs: check.ms,
    };
  });
  const times = `${seconds(checkMs)}; readline${parse && ' + JSON.parse'} ${seconds(baselineMs)}`;
  return {
    work: `check, ${megabytes(input.bytes)} ${what}`,
    figure: rate,
    unit: "of the baseline's rate",
    atLeast,
    detail: `${times}; ${ceiling.toFixed(2)} with no monitor`,
  };
}

export async function* watch(options) {
  const { scaled, watchFile: path } = options;
  yield againstReading(options, watchStream(scaled(32_000)), {
    what: 'watch stream, all about volumes',
    parse: 'parse',
    atLeast: 0.35,
  });
  if (path === undefined) return;
  const given = { path, bytes: statSync(path).size };
  yield againstReading(options, given, {
    what: 'given watch stream',
    parse: 'parse',
    atLeast: 0.55,
  });
}

export async function* fleet(options) {
  yield againstReading(options, fleetStream(options.scaled(1960)), {
    what: "fleet's mix, 10% about volumes",
    parse: 'parse',
  });
}

export async function* log(options) {
  yield againstReading(options, kubeletLog(options.scaled(2600)), {
    what: 'kubelet log, 1% about volumes',
    parse: '',
    atLeast: 0.6,
  });
  yield againstReading(options, kubeletLog(options.scaled(240), { withRestarts: true }), {
    what: 'kubelet log, with 18% container restarts',
    parse: '',
  });
}

export async function* paste({ main, runs }) {
  const { extraMs, baselineMs, checkMs } = await medians(runs, async () => {
    const baseline = await runNode(['-e', '0']);
    const check = await runNode([main, 'check', PASTE], [1]);
    assert.match(check.stdout, /\d open finding/);
    return { extraMs: check.ms - baseline.ms, baselineMs: baseline.ms, checkMs: check.ms };
  });
  yield {
    work: 'check, a small paste',
    figure: extraMs / 1000,
    unit: 's more',
    atMost: 0.4,
    detail: `${seconds(checkMs)}; node -e 0 ${seconds(baselineMs)}`,
  };
}
