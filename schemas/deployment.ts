// The parts of the config that say where volstate runs. None of them changes a verdict.
import { z } from 'zod';
import { durationSchema } from './duration.js';
import { kafkaSchema } from './kafka.js';
import { pathSchema, secretSchema, urlSchema } from './settings.js';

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
