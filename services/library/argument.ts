import { z } from 'zod';
import { LAST_TIME_MS } from '../../schemas/kubernetes.js';

/** A checked copy of what a caller passed. The error's `cause` is zod's own. */
export function parseArgument<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new TypeError(`invalid ${name}:\n${z.prettifyError(result.error)}`, {
    cause: result.error,
  });
}

/** Milliseconds since 1970, within the range of a fact's times. */
export const timeSchema = z.number().min(0).max(LAST_TIME_MS);
