// The parts of the config that say where volstate runs. None of them changes a verdict.
import { z } from 'zod';
import { durationSchema } from './duration.js';

export const pathSchema = z.string().min(1, 'expected a file name');
const urlSchema = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' });

/** `loadConfig` fills a key from the file that its `<key>File` twin names. Never log either kind. */
const secretSchema = z.string().min(1, 'expected a value').optional();

function isBroker(text: string): boolean {
  const [, ipv6, port] = /^(?:[\w.-]+|\[(.+)\]):(\d{1,5})$/.exec(text) ?? [];
  return Number(port) <= 65_535 && z.ipv6().optional().safeParse(ipv6).success;
}

const brokerSchema = z.string().refine(isBroker, {
  error: ({ input }) =>
    `expected ${/:.*:/.test(String(input)) ? 'HOST:PORT or [IPV6]:PORT' : 'HOST:PORT'}`,
});
const kafkaNameSchema = z
  .string()
  .regex(/^[\w.-]{1,249}$/, 'expected letters, digits, ".", "_" or "-"');

/** RFC 7628 fixes what the names and values may hold. */
const saslExtensionsSchema = z.record(
  z.string().regex(/^(?!auth$)[A-Za-z]+$/),
  z.string().regex(/^[ -~]+$/, 'expected printable ASCII'),
  {
    error: ({ code }) =>
      code === 'invalid_key' ? 'expected a name of letters only, other than "auth"' : undefined,
  },
);

/** OAuth's client credentials grant, for the `oauthbearer` mechanism. */
const oauthSchema = z.strictObject({
  tokenUrl: urlSchema
    .optional()
    .describe("The provider's token endpoint. Redirects are not followed, and no proxy is used."),
  clientId: z
    .string()
    .optional()
    .describe('The client, which is sent with its secret by HTTP Basic authentication.'),
  clientSecret: secretSchema.describe("The client's secret."),
  clientSecretFile: pathSchema.optional().describe('A file that holds `clientSecret`.'),
  scope: z.string().optional().describe('The `scope` parameter of the token request.'),
  audience: z.string().optional().describe('The `audience` parameter of the token request.'),
  caFile: pathSchema
    .optional()
    .describe('The CA of the token endpoint, in place of the public ones.'),
  extensions: saslExtensionsSchema.optional().describe('SASL extensions to send with the token.'),
});

export const kafkaSchema = z.strictObject({
  brokers: z
    .array(brokerSchema)
    .default([])
    .describe('Brokers as `HOST:PORT` or `[IPV6]:PORT`. Flag: `--kafka`.'),
  topics: z
    .array(kafkaNameSchema)
    .default([])
    .describe('The topics that `serve` reads. `collect` writes to the first. Flag: `--topic`.'),
  factsTopic: kafkaNameSchema
    .default('volstate.facts')
    .describe('Carries facts from ingest to the monitor. Flag: `--facts-topic`.'),
  findingsTopic: kafkaNameSchema
    .default('volstate.findings')
    .describe('Receives each change to a finding. Flag: `--findings-topic`.'),
  deadLetterTopic: kafkaNameSchema
    .default('volstate.dead-letters')
    .describe('Receives the records that cannot be read.'),
  group: kafkaNameSchema
    .default('volstate')
    .describe('The consumer groups are `GROUP.ingest` and `GROUP.monitor`. Flag: `--group`.'),
  compression: z
    .enum(['gzip', 'snappy', 'none'])
    .default('gzip')
    .describe('The codec of what volstate writes. Azure Event Hubs needs `none`.'),
  sessionTimeout: durationSchema
    .prefault('30s')
    .describe('How long an instance that has died keeps its partitions.'),
  tls: z
    .strictObject({
      enabled: z
        .boolean()
        .default(false)
        .describe('Connects to the brokers with TLS. Naming any of the files turns it on too.'),
      caFile: pathSchema.optional().describe("The brokers' CA, in PEM."),
      certFile: pathSchema.optional().describe('The client certificate for mutual TLS, in PEM.'),
      keyFile: pathSchema.optional().describe('Its key, in PEM and with no passphrase.'),
    })
    .prefault({}),
  sasl: z
    .strictObject({
      mechanism: z
        .enum(['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer'])
        .optional()
        .describe('How to log in to the brokers.'),
      username: z.string().optional().describe('The user for PLAIN or SCRAM.'),
      password: secretSchema.describe("That user's password."),
      passwordFile: pathSchema.optional().describe('A file that holds `password`.'),
      oauth: oauthSchema.prefault({}),
    })
    .prefault({}),
});
export type KafkaConfig = z.output<typeof kafkaSchema>;

export const deploymentShape = {
  kafka: kafkaSchema.prefault({}),
  kube: z
    .strictObject({
      kubeconfig: pathSchema
        .optional()
        .describe(
          "The kubeconfig. Unset, it is found as kubectl finds it, or the pod's service account is used. Flag: `--kubeconfig`.",
        ),
      context: z
        .string()
        .optional()
        .describe('The context to use in place of the current one. Flag: `--context`.'),
      /** The monitor takes a gap of 25 s between heartbeats for a break. */
      heartbeatInterval: durationSchema
        .refine((durationMs) => durationMs <= 10_000, 'expected at most 10s')
        .prefault('10s')
        .describe(
          "The time between a collector's heartbeats, at most 10s. Keep `time.silence` several times longer.",
        ),
    })
    .prefault({}),
  store: z
    .strictObject({
      url: secretSchema.describe(
        'An SQLite file or a `postgres://` URL. Unset, it is `volstate.db`, or memory when `serve` reads files. Flag: `--store`.',
      ),
      urlFile: pathSchema.optional().describe('A file that holds `url`.'),
      retention: durationSchema
        .prefault('7d')
        .describe('How long facts and resolved findings are kept.'),
    })
    .prefault({}),
  http: z
    .strictObject({
      host: z
        .string()
        .min(1)
        .default('127.0.0.1')
        .describe('The address that `serve` listens on. Flag: `--host`.'),
      port: z
        .int({ error: 'expected a number from 0 to 65535' })
        .min(0)
        .max(65_535)
        .default(8080)
        .describe('Its port; 0 picks a free one. Flag: `--port`.'),
      token: secretSchema.describe(
        'The bearer token that the API, the inspector and `/metrics` ask for.',
      ),
      tokenFile: pathSchema.optional().describe('A file that holds `token`.'),
      allowAnonymous: z
        .boolean()
        .default(false)
        .describe('Serves off loopback without a token. Flag: `--allow-anonymous`.'),
      externalUrl: urlSchema
        .optional()
        .describe(
          "How people reach this server, for the links in alerts. Unset, they use the listening address, or the host's name for `0.0.0.0`.",
        ),
    })
    .prefault({}),
  alerts: z
    .strictObject({
      perIncident: z
        .boolean()
        .default(false)
        .describe(
          'Tells Alertmanager and the webhook of incidents, in place of their findings. The Helm chart turns it on.',
        ),
    })
    .prefault({}),
  alertmanager: z
    .strictObject({
      urls: z
        .array(urlSchema)
        .default([])
        .describe('Every Alertmanager replica, and not a load balancer. Flag: `--alertmanager`.'),
      token: secretSchema.describe('A bearer token for Alertmanager.'),
      tokenFile: pathSchema.optional().describe('A file that holds `token`.'),
      resendInterval: durationSchema
        .prefault('1m')
        .describe('How often open alerts are sent again.'),
    })
    .prefault({}),
  webhook: z
    .strictObject({
      url: urlSchema.optional().describe('Where to post each change. Flag: `--webhook`.'),
      token: secretSchema.describe('A bearer token for the webhook.'),
      tokenFile: pathSchema.optional().describe('A file that holds `token`.'),
    })
    .prefault({}),
  log: z
    .strictObject({
      level: z
        .enum(['debug', 'info', 'warn', 'error'])
        .default('info')
        .describe('The least severe level to log. Logs are JSON lines on stderr.'),
    })
    .prefault({}),
};
