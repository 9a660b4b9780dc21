import { createRequire } from 'node:module';
import { unescape as percentDecode } from 'node:querystring';
import { type KafkaConfig as ClientOptions, type ISocketFactory, Kafka, logLevel } from 'kafkajs';
import type { Logger } from 'pino';
import type { KafkaConfig } from '../../../schemas/deployment.js';
import { registerCodecs } from './codecs.js';
import { reasonOf, withoutLoginAnswer } from './errors.js';
import { repairKafkajs } from './repairs.js';
import { saslOptions, tlsOptions } from './security.js';

const openSocket: ISocketFactory = createRequire(import.meta.url)(
  'kafkajs/src/network/socketFactory.js',
)();

/**
 * kafkajs cuts a broker's address at its first colon, so an IPv6 host passes through it escaped.
 * The hosts that brokers advertise come apart from their ports, and need no escaping.
 */
function connectionOptions(brokers: string[]): Pick<ClientOptions, 'brokers' | 'socketFactory'> {
  return {
    brokers: brokers.map((broker) =>
      broker.replace(/^\[(.+)\]/, (_bracketed, host: string) => encodeURIComponent(host)),
    ),
    socketFactory: (options) => openSocket({ ...options, host: percentDecode(options.host) }),
  };
}

/** At the kafkajs default, a partition whose leader has moved goes unread for five minutes. */
export const METADATA_MAX_AGE_MS = 5000;

/**
 * kafkajs logs in again before any request in this last stretch of a SASL session. With its default
 * of 10 s, a shorter session would need that for every request, and a broker allows one a second.
 */
const REAUTHENTICATION_MARGIN_MS = 2000;

/** These log every attempt, a dozen a second in an outage. What fails in the end is logged above. */
const NOISY_NAMESPACES = /^(?:Connection$|BrokerPool$|SaslAuthenticator)/;

/** kafkajs logs as errors what it goes on to retry, so here they are only warnings. */
export function createKafka(config: KafkaConfig, log: Logger): Kafka {
  registerCodecs();
  repairKafkajs();
  return new Kafka({
    clientId: 'volstate',
    ...connectionOptions(config.brokers),
    ssl: tlsOptions(config.tls),
    sasl: saslOptions(config.sasl),
    reauthenticationThreshold: REAUTHENTICATION_MARGIN_MS,
    connectionTimeout: 3000,
    retry: { retries: 3, initialRetryTime: 200, maxRetryTime: 5000 },
    logLevel: logLevel.WARN,
    logCreator:
      () =>
      ({ namespace, log: { message, error, broker, groupId } }) => {
        if (NOISY_NAMESPACES.test(namespace)) return;
        // `KafkajsBroker.consume` logs the same error, and says whether it tries again.
        if (namespace === 'Consumer' && message.startsWith('Crash: ')) return;
        // Only these fields: the others hold stacks and payloads.
        const fields = { kafkajs: namespace, broker, groupId, error: error && reasonOf(error) };
        log.warn(fields, withoutLoginAnswer(String(message)));
      },
  });
}
