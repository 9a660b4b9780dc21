// How time and memory grow with ten times the volumes, and with ten times the input.
import { mountedVolumes } from '../inputs/mounted.js';
import { lifeCycles } from '../inputs/watch.js';
import { benchFile, grouped, medians, megabytes, runForJson, seconds } from '../measure.js';
import { assertChecked } from '../truth.js';

function compare({ dist, runs }, smallInput, largeInput) {
  async function check(input) {
    const result = await runForJson([
      '--expose-gc',
      benchFile('probes/check.js'),
      dist,
      input.path,
    ]);
    assertChecked(result, input);
    return result;
  }
  return medians(runs, async () => {
    const [small, large] = [await check(smallInput), await check(largeInput)];
    return Object.fromEntries(
      ['ms', 'retainedBytes', 'withFindingsBytes', 'peakBytes', 'volumes'].flatMap((name) => [
        [`small.${name}`, small[name]],
        [`large.${name}`, large[name]],
        [name, large[name] / small[name]],
      ]),
    );
  });
}

const both = (result, name, format) =>
  `${format(result[`large.${name}`])} against ${format(result[`small.${name}`])}`;

const timeRow = (work, result) => ({
  work,
  figure: result.ms,
  unit: 'times the time',
  atMost: 12,
  detail: both(result, 'ms', seconds),
});

export async function* volumes(options) {
  const few = Math.max(50, options.scaled(10_000));
  const result = await compare(options, mountedVolumes(few), mountedVolumes(few * 10));
  yield timeRow('check, ten times the volumes', result);
}

export async function* length(options) {
  const perPeriod = options.scaled(1500);
  const result = await compare(options, lifeCycles(perPeriod, 2), lifeCycles(perPeriod, 20));
  yield timeRow('check, ten times the input', result);
  yield {
    work: "check, ten times the input, the monitor's heap",
    figure: result.retainedBytes,
    unit: 'times the memory',
    atMost: 1.5,
    detail: [
      both(result, 'retainedBytes', megabytes),
      `with the findings to print ${both(result, 'withFindingsBytes', megabytes)}`,
      `peak RSS ${both(result, 'peakBytes', megabytes)}`,
      `volumes ${both(result, 'volumes', grouped)}`,
    ].join('; '),
  };
}
