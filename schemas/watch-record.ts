import { z } from 'zod';
import { EVERY_CLUSTER, objectKindSchema, unavailableSchema } from './fact.js';
import { kubernetesObjectSchema } from './kinds/index.js';
import { timestampSchema } from './kubernetes.js';

export const clusterNameSchema = z
  .string()
  .min(1, 'expected a name')
  .max(253, 'expected at most 253 characters')
  .refine((name) => name !== EVERY_CLUSTER, `${EVERY_CLUSTER} is reserved`);

const envelope = z.object({
  observedAt: timestampSchema,
  cluster: clusterNameSchema.nullish(),
  /** Names the sender, so that its records count as one source on any partition. */
  collector: z.string().min(1).max(253).nullish(),
});

export const changeSchema = envelope.extend({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED']),
  object: kubernetesObjectSchema,
});

/** One line of a watch, or a mark that a collector puts between them. */
export const watchRecordSchema = z.discriminatedUnion(
  'type',
  [
    changeSchema,
    /** Routine in any watch: a progress mark, or the end of the watch, as with 410 Gone. */
    envelope.extend({ type: z.enum(['BOOKMARK', 'ERROR']), object: z.object({}) }),
    envelope.extend({
      type: z.literal('HEARTBEAT'),
      forbidden: z.array(objectKindSchema).nullish(),
      /** Apart from `forbidden`, where a kind that volstate 0.1 does not know spoils the heartbeat. */
      unavailable: unavailableSchema.nullish(),
    }),
    envelope.extend({ type: z.enum(['LIST_START', 'LIST_END']), kind: objectKindSchema }),
  ],
  {
    error: 'expected ADDED, MODIFIED, DELETED, BOOKMARK, ERROR, HEARTBEAT, LIST_START or LIST_END',
  },
);
export type WatchRecord = z.infer<typeof watchRecordSchema>;
