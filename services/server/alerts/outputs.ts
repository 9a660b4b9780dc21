// The outputs that the config asks for, besides Kafka's findings topic.
import { createHash } from 'node:crypto';
import type { Config } from '../../../schemas/config.js';
import { AlertmanagerSink } from './alertmanager.js';
import { WEBHOOK_SINK, webhookSink } from './cloud-events.js';
import { type Endpoint, type Post, poster } from './endpoint.js';
import { type OutputService, runSink, type Sink } from './sink.js';

const ALERTS_PATH = '/api/v2/alerts';

/** Where to post, by sink name. A name is logged and stored, so a path shows only as a digest. */
function replicasOf(config: Config): Map<string, URL> {
  const replicas = new Map<string, URL>();
  for (const given of config.alertmanager.urls) {
    const url = new URL(given);
    const prefix = url.pathname.replace(/(?:\/api\/v2\/alerts)?\/*$/, '');
    url.pathname = prefix + ALERTS_PATH;
    const rest = prefix + url.search;
    const digest = rest && `/${createHash('sha256').update(rest).digest('hex').slice(0, 6)}`;
    replicas.set(`alertmanager:${url.host}${digest}`, url);
  }
  return replicas;
}

/** The names under which changes wait in the outbox. */
export function sinksOf(config: Config): string[] {
  return [...replicasOf(config).keys(), ...(config.webhook.url ? [WEBHOOK_SINK] : [])];
}

/** Delivers to every sink, each at its own pace, until `signal` aborts. */
export async function deliverAlerts(service: OutputService, signal: AbortSignal): Promise<void> {
  const { alertmanager, webhook } = service.config;
  const counted = (sink: string, endpoint: Endpoint): Post => {
    const post = poster(endpoint, signal);
    return async (body) => {
      const answer = post(body);
      const isAccepted = (await answer.catch(() => undefined)) === 'accepted';
      service.metrics.countDelivery(sink, isAccepted ? 'ok' : 'failed');
      return answer;
    };
  };

  const announcedAt = new Map<string, number>();
  const sinks = [...replicasOf(service.config)].map(([name, url]): Sink => {
    const post = counted(name, { url, token: alertmanager.token, contentType: 'application/json' });
    return new AlertmanagerSink(name, post, service, announcedAt);
  });
  if (webhook.url) {
    const contentType = 'application/cloudevents+json';
    const endpoint = { url: new URL(webhook.url), token: webhook.token, contentType };
    sinks.push(webhookSink(counted(WEBHOOK_SINK, endpoint), service));
  }
  await Promise.all(sinks.map((sink) => runSink(sink, service, signal)));
}
