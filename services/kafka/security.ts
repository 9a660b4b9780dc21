// The TLS and SASL settings, checked before any broker is contacted.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import type { SASLOptions } from 'kafkajs';
import type { KafkaConfig } from '../../schemas/kafka.js';
import { cannotRead, UserError } from '../program/user-error.js';

const MAX_PEM_BYTES = 4 * 1024 * 1024;

function readPem(key: string, path: string): string {
  try {
    if (statSync(path).size > MAX_PEM_BYTES) throw new Error('a PEM file is at most 4 MiB');
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw new UserError(`kafka.tls.${key}: ${cannotRead(path, error).message}`);
  }
}

/** Node takes any text as a CA, and then trusts nothing, so each file is parsed here first. */
function parsePem<Parsed>(key: string, expected: string, parse: () => Parsed): Parsed {
  try {
    return parse();
  } catch {
    throw new UserError(`kafka.tls.${key}: expected ${expected} in PEM format`);
  }
}

export function tlsOptions(tls: KafkaConfig['tls']): ConnectionOptions | undefined {
  const { enabled, caFile, certFile, keyFile } = tls;
  if (certFile && !keyFile) throw new UserError('kafka.tls.certFile needs kafka.tls.keyFile');
  if (keyFile && !certFile) throw new UserError('kafka.tls.keyFile needs kafka.tls.certFile');
  if (!enabled && !caFile && !certFile) return undefined;

  const options: ConnectionOptions = {};
  if (caFile) {
    const ca = readPem('caFile', caFile);
    parsePem('caFile', 'certificates', () => new X509Certificate(ca));
    options.ca = ca;
  }
  if (certFile && keyFile) {
    const [cert, key] = [readPem('certFile', certFile), readPem('keyFile', keyFile)];
    const certificate = parsePem('certFile', 'a certificate', () => new X509Certificate(cert));
    const privateKey = parsePem('keyFile', 'a private key without a passphrase', () =>
      createPrivateKey({ key, passphrase: '' }),
    );
    if (!certificate.checkPrivateKey(privateKey)) {
      throw new UserError('kafka.tls.keyFile is not the key of kafka.tls.certFile');
    }
    Object.assign(options, { cert, key });
  }
  return options;
}

export function saslOptions(sasl: KafkaConfig['sasl']): SASLOptions | undefined {
  const { mechanism, username, password } = sasl;
  if (!mechanism) {
    if (username === undefined && password === undefined) return undefined;
    throw new UserError(
      'kafka.sasl.mechanism: a login needs one of plain, scram-sha-256 or scram-sha-512',
    );
  }
  if (!username) throw new UserError('kafka.sasl.mechanism needs kafka.sasl.username');
  if (!password) {
    throw new UserError(
      'kafka.sasl.mechanism needs kafka.sasl.password or kafka.sasl.passwordFile',
    );
  }
  return { mechanism, username, password };
}
