// The `kafka` part of the config.
import { z } from 'zod';
import { durationSchema } from './duration.js';
import { pathSchema, secretSchema, urlSchema } from './settings.js';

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
