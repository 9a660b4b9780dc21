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
  tokenUrl: urlSchema.optional(),
  clientId: z.string().optional(),
  clientSecret: secretSchema,
  clientSecretFile: pathSchema.optional(),
  scope: z.string().optional(),
  audience: z.string().optional(),
  /** For the token endpoint. The brokers' is `tls.caFile`. */
  caFile: pathSchema.optional(),
  extensions: saslExtensionsSchema.optional(),
});

export const kafkaSchema = z.strictObject({
  brokers: z.array(brokerSchema).default([]),
  /** `serve` reads these; `collect` writes to the first. */
  topics: z.array(kafkaNameSchema).default([]),
  factsTopic: kafkaNameSchema.default('volstate.facts'),
  findingsTopic: kafkaNameSchema.default('volstate.findings'),
  deadLetterTopic: kafkaNameSchema.default('volstate.dead-letters'),
  group: kafkaNameSchema.default('volstate'),
  /** For what volstate writes. It reads every codec, whatever this says. */
  compression: z.enum(['gzip', 'snappy', 'none']).default('gzip'),
  /** How long the partitions of an instance that has died wait for another. */
  sessionTimeout: durationSchema.prefault('30s'),
  tls: z
    .strictObject({
      /** Naming any of the files turns it on too. */
      enabled: z.boolean().default(false),
      caFile: pathSchema.optional(),
      certFile: pathSchema.optional(),
      keyFile: pathSchema.optional(),
    })
    .prefault({}),
  sasl: z
    .strictObject({
      mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer']).optional(),
      username: z.string().optional(),
      password: secretSchema,
      passwordFile: pathSchema.optional(),
      oauth: oauthSchema.prefault({}),
    })
    .prefault({}),
});
export type KafkaConfig = z.output<typeof kafkaSchema>;

export const deploymentShape = {
  kafka: kafkaSchema.prefault({}),
  kube: z
    .strictObject({
      kubeconfig: pathSchema.optional(),
      context: z.string().optional(),
      /** The monitor takes a gap of 25 s between heartbeats for a break. */
      heartbeatInterval: durationSchema
        .refine((durationMs) => durationMs <= 10_000, 'expected at most 10s')
        .prefault('10s'),
    })
    .prefault({}),
  store: z
    .strictObject({
      /** A SQLite file, or a `postgres://` URL. */
      url: secretSchema,
      urlFile: pathSchema.optional(),
      /** How long facts and resolved findings are kept. */
      retention: durationSchema.prefault('7d'),
    })
    .prefault({}),
  http: z
    .strictObject({
      host: z.string().min(1).default('127.0.0.1'),
      port: z.int({ error: 'expected a number from 0 to 65535' }).min(0).max(65_535).default(8080),
      token: secretSchema,
      tokenFile: pathSchema.optional(),
      /** Serve off loopback without a token. */
      allowAnonymous: z.boolean().default(false),
      /** How people reach this server, for the links in alerts. */
      externalUrl: urlSchema.optional(),
    })
    .prefault({}),
  alerts: z
    .strictObject({
      /** Alertmanager and the webhook are told of incidents, in place of their findings. */
      perIncident: z.boolean().default(false),
    })
    .prefault({}),
  alertmanager: z
    .strictObject({
      /** Every replica, not a load balancer. */
      urls: z.array(urlSchema).default([]),
      token: secretSchema,
      tokenFile: pathSchema.optional(),
      resendInterval: durationSchema.prefault('1m'),
    })
    .prefault({}),
  webhook: z
    .strictObject({
      url: urlSchema.optional(),
      token: secretSchema,
      tokenFile: pathSchema.optional(),
    })
    .prefault({}),
  log: z
    .strictObject({ level: z.enum(['debug', 'info', 'warn', 'error']).default('info') })
    .prefault({}),
};
