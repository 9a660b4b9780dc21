import type { Config } from '../../../schemas/config.js';
import { incidentsOf } from '../../diagnosis/incidents.js';
import type { TimeFlags } from '../../ingest/calendar.js';
import { systemClock } from '../../program/clock.js';
import { abortOnStopSignal, exitOnStopSignal, type Job, runTogether } from '../../program/jobs.js';
import { createLog } from '../../program/log.js';
import { Progress } from '../../program/progress.js';
import { formatReport } from '../../program/report.js';
import { createUnreadableWarner, printable } from '../../program/terminal.js';
import { UserError } from '../../program/user-error.js';
import { openStore } from '../../store/open.js';
import { keepPruned } from '../../store/retention.js';
import { IN_MEMORY } from '../../store/sqlite.js';
import { deliverAlerts, sinksOf } from '../alerts/outputs.js';
import { createApi, listen, reachableAt } from '../http/api.js';
import { readStatus } from '../http/routes.js';
import { Metrics } from '../metrics.js';
import { KAFKA_SINK, type Service } from '../service.js';
import { loadFiles } from './files.js';
import { limitHeapGrowth } from './heap-growth.js';

export type ServeInput = { paths: string[]; time: TimeFlags } | 'kafka' | 'kube';

export interface StatelyTarget {
  url: string;
  volumeName: string;
}

const LIVE_STORE = 'volstate.db';

/** Inside the 30 s that Kubernetes allows. Leaving early loses nothing: commits are atomic. */
const STOP_DEADLINE_MS = 15_000;

/** Time for output to drain before retries that a client cannot cancel are cut off. */
const EXIT_DELAY_MS = 500;

const aborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve()),
  );

/** Does what must succeed before the address is announced, and returns the work that goes on after. */
async function openInput(input: ServeInput, service: Service): Promise<Job> {
  if (input === 'kube') return (await import('./kube.js')).openKube(service);
  if (input === 'kafka') {
    const { KafkaPipeline } = await import('../stages/pipeline.js');
    const { KafkajsBroker } = await import('../../kafka/kafkajs/broker.js');
    const { IngestThread } = await import('../stages/ingest-thread.js');
    const { config, log } = service;
    const broker = new KafkajsBroker(config.kafka, log);
    const pipeline = new KafkaPipeline(service, broker, new IngestThread(config));
    await pipeline.connect();
    return (signal) => pipeline.run(signal);
  }
  const progress = new Progress();
  const { onUnreadable, finish } = createUnreadableWarner(progress.warn);
  const options = { ...input.time, onProgress: progress.showBytes };
  await loadFiles(service, input.paths, onUnreadable, options)
    .finally(progress.clear)
    .finally(finish);
  const findings = await service.store.findings();
  const report = formatReport(findings, incidentsOf(findings), { rest: 'in the inspector' });
  process.stdout.write(`${report}\n`);
  for (const { blindSpots = [] } of (await readStatus(service)).clusters) {
    for (const { rules, message } of blindSpots)
      process.stdout.write(`${printable(`Not judged: ${rules.join(', ')}. ${message}`)}\n`);
  }
  service.setReady(true);
  return aborted;
}

/** Runs the monitor, its outputs and the API until a signal stops them. */
export async function serve(
  input: ServeInput,
  config: Config,
  stately?: StatelyTarget,
): Promise<void> {
  const isLive = typeof input === 'string';
  const log = createLog(config);
  const endStart = isLive ? exitOnStopSignal(log) : undefined;
  const store = await openStore(config.store.url ?? (isLive ? LIVE_STORE : IN_MEMORY));
  let isReady = false;
  const stream =
    stately &&
    new (await import('../../inspector/stately.js')).StatelyStream(
      stately.url,
      stately.volumeName,
      log,
    );
  const service: Service = {
    config,
    store,
    log,
    clock: systemClock,
    observer: stream,
    metrics: new Metrics(store),
    sinks: sinksOf(config),
    incidentSinks: config.alerts.perIncident ? sinksOf(config) : [],
    setReady: (ready) => {
      isReady = ready;
    },
  };
  const api = createApi(service, () => isReady);
  try {
    const address = await listen(api, config.http.host.replace(/[[\]]/g, ''), config.http.port);
    config.http.externalUrl ??= reachableAt(config.http.host, address);
    await stream?.open();
    const jobs: Job[] = [
      await openInput(input, service),
      (signal) => deliverAlerts(service, signal),
    ];
    const kept = {
      retentionMs: config.store.retention,
      sinks: [KAFKA_SINK, ...service.sinks],
      log,
    };
    if (isLive) jobs.push((signal) => keepPruned(store, kept, signal), limitHeapGrowth(service));
    else if (stream && !stream.hasMatched)
      throw new UserError(`--stately-volume: no volume is called ${stately.volumeName}`);
    const stopping = abortOnStopSignal(
      log,
      STOP_DEADLINE_MS,
      'stopped without an answer from the brokers or the store',
    );
    endStart?.();
    process.stdout.write(
      `Serving findings at ${address}/api/findings\nOpen the inspector at ${address}/\n`,
    );
    await runTogether(jobs, stopping.signal);
  } finally {
    stream?.close();
    await api.close();
    await store.close();
    if (isLive) setTimeout(() => process.exit(), EXIT_DELAY_MS).unref();
  }
}
