import { writeFileSync } from 'node:fs';
import { afterEach, expect, test } from '@jest/globals';
import { loadConfig } from '../../services/cli/config.js';
import { scratch } from '../pipeline/program.js';

afterEach(() => {
  for (const name of Object.keys(process.env)) {
    if (/^VOLSTATE_(?!TEST_)/.test(name)) delete process.env[name];
  }
});

function file(text) {
  const path = scratch('file');
  writeFileSync(path, text);
  return path;
}

test('flags beat the environment, which beats the file', () => {
  const config = file('cluster: file\nhttp: {port: 1, host: localhost}\nkafka: {group: file}\n');
  Object.assign(process.env, {
    VOLSTATE_CLUSTER: 'env',
    VOLSTATE_HTTP_PORT: '2',
    VOLSTATE_KAFKA_GROUP: '',
  });
  expect(loadConfig({ config, port: '3' })).toMatchObject({
    cluster: 'env',
    http: { port: 3, host: 'localhost' },
    kafka: { group: 'file' },
  });
});

test("variables are read as their key's type", () => {
  Object.assign(process.env, {
    VOLSTATE_KAFKA_BROKERS: 'a:9092, [::1]:9092',
    VOLSTATE_HTTP_ALLOW_ANONYMOUS: 'true',
    VOLSTATE_STORE_RETENTION: '1d',
    VOLSTATE_KAFKA_SASL_PASSWORD: '0123',
    VOLSTATE_KAFKA_SASL_OAUTH_CLIENT_SECRET: '4567',
  });
  expect(loadConfig({})).toMatchObject({
    kafka: {
      brokers: ['a:9092', '[::1]:9092'],
      sasl: { password: '0123', oauth: { clientSecret: '4567' } },
    },
    http: { allowAnonymous: true },
    store: { retention: 86_400_000 },
  });
});

test('an error names the key as the user gave it, and never the value', () => {
  expect(() => loadConfig({ config: file('webhook: {url: "ftp://user:hunter2@h"}') })).toThrow(
    /: webhook\.url: expected an http or https URL$/,
  );
  expect(() => loadConfig({ port: '99999' })).toThrow(/^--port: /);
  process.env.VOLSTATE_KAFKA_BROKERS = 'no-port';
  expect(() => loadConfig({})).toThrow(/^VOLSTATE_KAFKA_BROKERS: expected HOST:PORT$/);
});

test.each(['s3cret', 's3cret\n', '\ufeffs3cret\r\n'])(
  'a secret is read from a file saved as %j',
  (text) => {
    process.env.VOLSTATE_HTTP_TOKEN_FILE = file(text);
    expect(loadConfig({ config: file('http: {token: replaced}') }).http.token).toBe('s3cret');
  },
);

test('a secret file that is empty, missing or beside its key is refused, if the command needs it', () => {
  expect(() => loadConfig({ config: file(`http: {tokenFile: ${file('\n')}}`) })).toThrow(
    /^http\.tokenFile: .*empty/,
  );
  expect(() => loadConfig({ config: file('http: {token: a, tokenFile: b}') })).toThrow(/not both/);
  const config = file('kafka: {sasl: {passwordFile: missing}}');
  expect(() => loadConfig({ config })).toThrow(/^kafka\.sasl\.passwordFile: /);
  expect(loadConfig({ config }, []).kafka.sasl.password).toBeUndefined();
});
