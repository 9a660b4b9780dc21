// kafkajs cuts a broker's address at its first colon, so an IPv6 host passes through it escaped.
import { createRequire } from 'node:module';
import { unescape as percentDecode } from 'node:querystring';
import type { ISocketFactory, KafkaConfig } from 'kafkajs';

const openSocket: ISocketFactory = createRequire(import.meta.url)(
  'kafkajs/src/network/socketFactory.js',
)();

/** The hosts that brokers advertise come apart from their ports, and need no escaping. */
export function connectionOptions(
  brokers: string[],
): Pick<KafkaConfig, 'brokers' | 'socketFactory'> {
  return {
    brokers: brokers.map((broker) =>
      broker.replace(/^\[(.+)\]/, (_bracketed, host: string) => encodeURIComponent(host)),
    ),
    socketFactory: (options) => openSocket({ ...options, host: percentDecode(options.host) }),
  };
}
