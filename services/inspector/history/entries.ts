// The entries of a volume's history. They are stored as JSON, so their shape is a format.
import { z } from 'zod';

const picturedSchema = z.object({
  /** `volume`, `attachment:NODE`, `mount:POD_ID` or `snapshot:ID`. */
  key: z.string(),
  node: z.string().optional(),
  pod: z.string().optional(),
  snapshot: z.string().optional(),
  /** The leaf states of the regions that have left their initial one. */
  states: z.array(z.string()).optional(),
  timeouts: z
    .array(
      z.object({
        /** XState's name for the timer. */
        event: z.string(),
        since: z.number(),
        deadline: z.number().nullable(),
        isRunning: z.boolean(),
      }),
    )
    .optional(),
  findings: z.array(z.string()).optional(),
});
export type Pictured = z.infer<typeof picturedSchema>;

/** The charts took in the facts before this entry. Without `instances`, nothing changed. */
export const pictureEntrySchema = z.object({
  at: z.number(),
  instances: z.array(picturedSchema).optional(),
  omitted: z.number().optional(),
  /** By index in `instances`: `SOURCE_STATE GUARD_OR_DELAY` for each transition. */
  taken: z.record(z.string(), z.array(z.string())).optional(),
});
export type PictureEntry = z.infer<typeof pictureEntrySchema>;

export const entrySchema = z.union([
  /** The offset of a fact in the log. */
  z.number(),
  pictureEntrySchema,
  /** The volume with that id turned out to be this one. */
  z.object({ merged: z.number() }),
]);
export type Entry = z.infer<typeof entrySchema>;
