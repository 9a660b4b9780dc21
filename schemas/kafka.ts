// The `kafka` part of the config.
import { z } from 'zod';
import { durationSchema } from './duration.js';
import { pathSchema, secretSchema } from './settings.js';

const isPort = (text: string): boolean => /^\d{1,5}$/.test(text) && Number(text) <= 65_535;

const brokerSchema = z
  .string()
  .refine((text) => isPort(/^[\w.-]+:(\d+)$/.exec(text)?.[1] ?? ''), 'expected HOST:PORT');
const kafkaNameSchema = z
  .string()
  .regex(/^[\w.-]{1,249}$/, 'expected letters, digits, ".", "_" or "-"');

export const kafkaSchema = z.strictObject({
  brokers: z.array(brokerSchema).default([]),
  /** `serve` reads these; `collect` writes to the first. */
  topics: z.array(kafkaNameSchema).default([]),
  factsTopic: kafkaNameSchema.default('volstate.facts'),
  findingsTopic: kafkaNameSchema.default('volstate.findings'),
  deadLetterTopic: kafkaNameSchema.default('volstate.dead-letters'),
  group: kafkaNameSchema.default('volstate'),
  /** For what volstate writes. It reads every codec, whatever this says. */
  compression: z.enum(['gzip', 'none']).default('gzip'),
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
      mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']).optional(),
      username: z.string().optional(),
      password: secretSchema,
      passwordFile: pathSchema.optional(),
    })
    .prefault({}),
});
export type KafkaConfig = z.output<typeof kafkaSchema>;
