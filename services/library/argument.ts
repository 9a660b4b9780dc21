import { z } from 'zod';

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
