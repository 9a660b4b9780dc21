// What kafkajs's errors mean, in words that are safe to log.
import type { KafkaConfig } from '../../../schemas/deployment.js';

type KafkaError = Error & { code?: unknown; type?: string; apiName?: string };

const LOGIN_FAILED = /SASL [\w ]+ authentication failed: (.*)/s;
const CONNECTION_LOST = /^(?:Closed connection|Connection |Not connected|Request .* timed out)/;
const NO_ANSWER = 'the broker took the connection, but did not answer';
/** Later than the start, a request has crossed a re-authentication on its connection. */
const LOGIN_OUT_OF_TURN = 'the SASL login failed: the broker did not expect one';
const HUNG_UP = /^Closed connection|ECONNRESET|EPIPE|^Request ApiVersions.* timed out/;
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
  if (type === 'ILLEGAL_SASL_STATE' || apiName === 'SaslHandshake') return LOGIN_OUT_OF_TURN;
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

/** What to do about a refusal at the start, where its reason does not say. */
function hintFor(reason: string, { tls, sasl }: KafkaConfig): string | undefined {
  const certificate = `${tls.certFile ? 'another' : 'a'} client certificate (kafka.tls.certFile)`;
  if (/alert .*(?:certificate|unknown ca)/.test(reason)) return `the broker demands ${certificate}`;
  if (/^the TLS.*(?:unable to|self.signed)/.test(reason)) return 'name its CA in kafka.tls.caFile';
  if (reason === LOGIN_OUT_OF_TURN) return 'remove kafka.sasl, or use a SASL listener';
  // A broker hangs up without a word on a client that lacks what its listener demands.
  if (!HUNG_UP.test(reason) && reason !== NO_ANSWER) return undefined;
  const lacking = [
    tls.enabled || tls.caFile || tls.certFile ? certificate : 'TLS (kafka.tls)',
    ...(sasl.mechanism ? [] : ['a SASL login (kafka.sasl)']),
  ];
  return `the broker may demand ${lacking.join(' or ')}`;
}

export function cannotUseKafka(settings: KafkaConfig, error: unknown): string {
  const reason = reasonOf(error);
  const hint = hintFor(reason, settings);
  return `cannot use Kafka at ${settings.brokers.join(',')}: ${reason}${hint ? `; ${hint}` : ''}`;
}
