// `serve` with many mounted volumes: its heap, its restart, and the inspector's requests.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { withBroker } from '../broker.js';
import { heartbeat, START_AT } from '../inputs/copies.js';
import { mountedVolumes } from '../inputs/mounted.js';
import { grouped, medians, megabytes, seconds } from '../measure.js';
import { withSite } from '../site.js';
import { assertFindings } from '../truth.js';

/** The list comes in pieces, of which at most two wait at a time. */
const RECORDS_PER_PIECE = 25_000;
const PAGE_SIZE = 20;

async function feed(broker, served, { path, records }) {
  const bytes = readFileSync(path);
  for (let start = 0, sent = 0; sent < records; ) {
    if (sent > RECORDS_PER_PIECE) await served.committed(sent - RECORDS_PER_PIECE);
    let end = start;
    for (const limit = Math.min(records, sent + RECORDS_PER_PIECE); sent < limit; sent++)
      end = bytes.indexOf('\n', end) + 1;
    await broker.produce(served.topic, bytes.subarray(start, end));
    start = end;
  }
  return served.committed(records - 1);
}

/** Each view asks for a page of findings and a page of volumes, of which so many must match. */
async function timeInspector(served, mounted, { faults }) {
  const all = mounted + faults.length;
  const views = {
    overview: ['', '', all],
    search: [`search=${faults.at(-1).volume}`, '', 1],
    filter: [`namespace=${faults.at(-1).claim.split('/')[0]}`, '', 1],
    'last page': ['', `offset=${Math.max(0, all - PAGE_SIZE)}`, all],
  };
  const times = {};
  for (const [view, [filter, page, total]] of Object.entries(views)) {
    const startAt = performance.now();
    const paths = [`api/finding-groups?${filter}`, `api/volumes?${filter}${page}`, 'api/status'];
    const answers = await Promise.all(paths.map((path) => served.get(path)));
    times[view] = performance.now() - startAt;
    const [findings, volumes] = answers.map((answer) => JSON.parse(answer));
    assert(findings.groups.length > 0 && volumes.volumes.length > 0, `${view} shows nothing`);
    assert.equal(volumes.total, total);
  }
  return times;
}

/** Ready means both that `/readyz` answers 200 and that a new record has been reconciled and stored. */
async function timeRestart(broker, serve) {
  const topic = await broker.newTopic();
  await broker.produce(topic, `${heartbeat(START_AT + 70_000)}\n`);
  const served = serve(topic);
  const readyAt = await served.ready();
  const committedAt = await served.committed(0);
  return {
    readyMs: readyAt - served.startAt,
    restartMs: committedAt - served.startAt,
    restartedBytes: (await served.memory()).heapBytes,
  };
}

function hold(options, mounted) {
  const input = mountedVolumes(mounted);
  return withBroker((broker) =>
    // The input's heartbeats end, which must not turn into a silence halfway through a slow run.
    withSite(options, broker, { time: { silence: '1h' } }, async ({ serve }) => {
      const served = serve(await broker.newTopic());
      const startAt = await served.ready();
      const loadMs = (await feed(broker, served, input)) - startAt;
      assertFindings(await served.findingsAfter(input.records), input.faults);
      const { total } = JSON.parse(await served.get('api/volumes?stage=mounted'));
      assert.equal(total, mounted);
      const memory = await served.memory();
      const views = await timeInspector(served, mounted, input);
      await served.stop();
      return { loadMs, ...memory, ...views, ...(await timeRestart(broker, serve)) };
    }),
  );
}

export async function* mounted(options) {
  const few = Math.max(50, options.scaled(10_000));
  const many = few * 10;
  const result = await medians(options.runs, async () => {
    const small = await hold(options, few);
    const large = await hold(options, many);
    const slopeOf = (name) => (large[name] - small[name]) / (many - few);
    return {
      ...large,
      slopeBytes: slopeOf('heapBytes'),
      restartedSlopeBytes: slopeOf('restartedBytes'),
      smallLoadMs: small.loadMs,
      growth: large.loadMs / small.loadMs,
    };
  });
  const what = `${grouped(many)} mounted volumes`;
  for (const [when, slopeBytes, bytes] of [
    ['', result.slopeBytes, result.heapBytes],
    [' after a restart', result.restartedSlopeBytes, result.restartedBytes],
  ]) {
    const detail = `${megabytes(bytes)} in all`;
    const figure = slopeBytes / 1000;
    yield { work: `${what}, heap${when}`, figure, unit: 'kB each', atMost: 3, detail };
  }
  yield {
    work: `${what}, peak memory`,
    figure: result.peakBytes / 1e9,
    unit: 'GB resident',
    atMost: 1,
  };
  yield {
    work: `${what}, event loop`,
    figure: result.blockedMs / 1000,
    unit: 's blocked at most',
    atMost: 0.5,
  };
  yield {
    work: `${what}, restart`,
    figure: result.restartMs / 1000,
    unit: 's to ready and reconciling',
    atMost: 10,
    detail: `/readyz after ${seconds(result.readyMs)}`,
  };
  yield {
    work: 'serve, ten times the volumes',
    figure: result.growth,
    unit: 'times the time',
    atMost: 12,
    detail: `${seconds(result.loadMs)}; ${seconds(result.smallLoadMs)} for ${grouped(few)}`,
  };
  for (const view of ['overview', 'search', 'filter', 'last page'])
    yield { work: `${what}, inspector's ${view}`, figure: result[view] / 1000, unit: 's' };
}
