import { z } from 'zod';

/** Compiling takes as long as a few hundred parses, which a paste never earns back. */
export const PARSES_BEFORE_COMPILING = 500;

/** The schema's `safeParse`, which turns to zod's compiled form once it has proved busy. */
export function busyParser<Schema extends z.ZodType>(
  schema: Schema,
): (value: unknown) => z.ZodSafeParseResult<z.output<Schema>> {
  let current = schema;
  let parses = 0;
  return (value) => {
    if (++parses === PARSES_BEFORE_COMPILING) current = z.compile(schema);
    return current.safeParse(value);
  };
}
