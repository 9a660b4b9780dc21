// A CA and the certificates that it signs, made by openssl.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tool } from './tools.js';

const folder = mkdtempSync(join(tmpdir(), 'volstate-tls-'));
export const file = (name: string) => join(folder, name);
export const read = (name: string) => readFileSync(file(name), 'utf8');

function makeCertificate(name: string, ...more: string[]) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
  const out = ['-subj', `/CN=${name}`, '-keyout', `${name}.key`, '-out', `${name}.crt`];
  execFileSync(tool('openssl'), ['req', '-x509', ...key, ...out, ...more], {
    cwd: folder,
    stdio: 'pipe',
  });
  // Kafka's PEM key store is both in one file.
  writeFileSync(file(`${name}.pem`), read(`${name}.key`) + read(`${name}.crt`));
}

/** `server` is for 127.0.0.1 and `misnamed` is not. The CA did not sign `stranger`. */
export function makeCertificates() {
  const signed = ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'];
  for (const name of ['ca', 'stranger']) makeCertificate(name);
  for (const name of ['client', 'misnamed']) makeCertificate(name, ...signed);
  makeCertificate('server', ...signed, '-addext', 'subjectAltName=IP:127.0.0.1');
  // As an editor on Windows saves them.
  for (const name of ['client.crt', 'client.key']) {
    writeFileSync(file(name), `\ufeff${read(name).replaceAll('\n', '\r\n')}`);
  }
}

export const removeCertificates = () => rmSync(folder, { recursive: true });
