// What kafkajs's errors mean, in words that are safe to log.
import type { KafkaConfig } from '../../schemas/kafka.js';

type KafkaError = Error & { code?: unknown; type?: string; apiName?: string };

const LOGIN_FAILED = /SASL [\w ]+ authentication failed: (.*)/s;
const CONNECTION_LOST = /^(?:Closed connection|Connection |Not connected|Request .* timed out)/;
const NO_ANSWER = 'the broker took the connection, but did not answer';
const TLS_CODE = /^ERR_(?:SSL|TLS)_|^UNABLE_TO_|^EPROTO$|CERT/;

/** kafkajs wraps an error once for each layer of retries. */
export function rootCause(error: unknown): KafkaError {
  if (!(error instanceof Error)) return new Error(String(error));
  return error.cause instanceof Error ? rootCause(error.cause) : error;
}

/** kafkajs takes a broker that goes down during a login for one that refused it. */
export function isInterruptedLogin(text: string): boolean {
  return CONNECTION_LOST.test(LOGIN_FAILED.exec(text)?.[1] ?? '');
}

/** A broker's answer to a login may quote the credentials, so it is never passed on. */
export function withoutLoginAnswer(text: string): string {
  return text.replace(
    LOGIN_FAILED,
    isInterruptedLogin(text)
      ? 'the connection was lost during the SASL login'
      : 'the SASL login failed; check kafka.sasl.username, password and mechanism',
  );
}

/** One line on why a request failed. */
export function reasonOf(error: unknown): string {
  const { message, code, type, apiName } = rootCause(error);
  if (type === 'UNSUPPORTED_SASL_MECHANISM') {
    return 'the SASL login failed: the broker does not offer this kafka.sasl.mechanism';
  }
  if (type === 'UNSUPPORTED_FOR_MESSAGE_FORMAT' || type === 'UNSUPPORTED_COMPRESSION_TYPE') {
    return `the broker does not take this kind of batch (${type}); set kafka.compression to none`;
  }
  if (type === 'ILLEGAL_SASL_STATE' || apiName === 'SaslHandshake') {
    return 'the SASL login failed: this listener expects none';
  }
  // kafkajs says this when it retries on a connection whose first request timed out.
  if (message === 'Broker not connected') return NO_ANSWER;
  if (TLS_CODE.test(String(code)) || message.includes('before secure TLS connection')) {
    // OpenSSL's own text buries its reason among addresses and source files.
    const detail = /SSL routines:[^:]*:([^:]+)/.exec(message)?.[1] ?? message;
    return `the TLS handshake failed: ${detail.replace('Connection error: ', '').trim()}`;
  }
  // A name with several addresses fails with an empty message and only a code.
  return message.endsWith(': ') ? `${message}${code}` : withoutLoginAnswer(message);
}

/** A broker hangs up without a word on a client that lacks what its listener demands. */
export function cannotUseKafka({ brokers, tls, sasl }: KafkaConfig, error: unknown): string {
  const reason = reasonOf(error);
  const lacking = [
    !(tls.enabled || tls.caFile || tls.certFile)
      ? 'TLS (kafka.tls)'
      : `${tls.certFile ? 'another' : 'a'} client certificate (kafka.tls.certFile)`,
    ...(sasl.mechanism ? [] : ['a SASL login (kafka.sasl)']),
  ];
  const hungUp = /^Closed connection|ECONNRESET|EPIPE|^Request ApiVersions.* timed out/.test(
    reason,
  );
  const hint =
    hungUp || reason === NO_ANSWER ? `; the broker may demand ${lacking.join(' or ')}` : '';
  return `cannot use Kafka at ${brokers.join(',')}: ${reason}${hint}`;
}
