// The TLS and SASL settings, checked before any broker is contacted.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import type { Mechanism, SASLOptions } from 'kafkajs';
import type { KafkaConfig } from '../../../schemas/deployment.js';
import { cannotRead, UserError } from '../../program/user-error.js';
import { AccessTokens } from './access-tokens.js';
import { oauthBearer } from './oauth-bearer.js';

const MAX_PEM_BYTES = 4 * 1024 * 1024;

function readPem(key: string, path: string): string {
  try {
    if (statSync(path).size > MAX_PEM_BYTES) throw new Error('a PEM file is at most 4 MiB');
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw new UserError(`${key}: ${cannotRead(path, error).message}`);
  }
}

function parsePem<Parsed>(key: string, expected: string, parse: () => Parsed): Parsed {
  try {
    return parse();
  } catch {
    throw new UserError(`${key}: expected ${expected} in PEM format`);
  }
}

/** Node takes any text as a CA, and then trusts nothing, so the file is parsed here first. */
function readCa(key: string, path: string): string {
  const ca = readPem(key, path);
  parsePem(key, 'certificates', () => new X509Certificate(ca));
  return ca;
}

export function tlsOptions(tls: KafkaConfig['tls']): ConnectionOptions | undefined {
  const { enabled, caFile, certFile, keyFile } = tls;
  if (certFile && !keyFile) throw new UserError('kafka.tls.certFile needs kafka.tls.keyFile');
  if (keyFile && !certFile) throw new UserError('kafka.tls.keyFile needs kafka.tls.certFile');
  if (!enabled && !caFile && !certFile) return undefined;

  const options: ConnectionOptions = {};
  if (caFile) options.ca = readCa('kafka.tls.caFile', caFile);
  if (certFile && keyFile) {
    const cert = readPem('kafka.tls.certFile', certFile);
    const key = readPem('kafka.tls.keyFile', keyFile);
    const certificate = parsePem(
      'kafka.tls.certFile',
      'a certificate',
      () => new X509Certificate(cert),
    );
    const privateKey = parsePem('kafka.tls.keyFile', 'a private key without a passphrase', () =>
      createPrivateKey({ key, passphrase: '' }),
    );
    if (!certificate.checkPrivateKey(privateKey)) {
      throw new UserError('kafka.tls.keyFile is not the key of kafka.tls.certFile');
    }
    Object.assign(options, { cert, key });
  }
  return options;
}

function oauthOptions({ username, password, oauth }: KafkaConfig['sasl']): Mechanism {
  const { tokenUrl, clientId, clientSecret, scope, audience, caFile, extensions } = oauth;
  if (username !== undefined || password !== undefined) {
    throw new UserError('oauthbearer takes kafka.sasl.oauth, not kafka.sasl.username or password');
  }
  if (!tokenUrl) throw new UserError('oauthbearer needs kafka.sasl.oauth.tokenUrl');
  if (!clientId) throw new UserError('oauthbearer needs kafka.sasl.oauth.clientId');
  if (!clientSecret) {
    throw new UserError('oauthbearer needs kafka.sasl.oauth.clientSecret or clientSecretFile');
  }
  const ca = caFile && readCa('kafka.sasl.oauth.caFile', caFile);
  const tokens = new AccessTokens({ tokenUrl, clientId, clientSecret, scope, audience, ca });
  return oauthBearer(tokens, extensions);
}

export function saslOptions(sasl: KafkaConfig['sasl']): SASLOptions | Mechanism | undefined {
  const { mechanism, username, password, oauth } = sasl;
  if (mechanism === 'oauthbearer') return oauthOptions(sasl);
  if (Object.keys(oauth).length > 0) {
    throw new UserError('kafka.sasl.oauth needs kafka.sasl.mechanism to be oauthbearer');
  }
  if (!mechanism) {
    if (username === undefined && password === undefined) return undefined;
    throw new UserError(
      'kafka.sasl.mechanism: a login needs one of plain, scram-sha-256, scram-sha-512 or oauthbearer',
    );
  }
  if (!username) throw new UserError('kafka.sasl.mechanism needs kafka.sasl.username');
  if (!password) {
    throw new UserError(
      'kafka.sasl.mechanism needs kafka.sasl.password or kafka.sasl.passwordFile',
    );
  }
  return { mechanism, username, password } as SASLOptions;
}
