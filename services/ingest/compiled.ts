import { z } from 'zod';

/** Compiling takes as long as a few hundred parses, which a paste never earns back. */
export const PARSES_BEFORE_COMPILING = 500;

/** Gives the schema, in zod's compiled form once it has proved busy. */
function busy<Schema extends z.ZodType>(schema: Schema): () => Schema {
  let current = schema;
  let parses = 0;
  return () => {
    if (++parses === PARSES_BEFORE_COMPILING) current = z.compile(schema);
    return current;
  };
}

export function busyParser<Schema extends z.ZodType>(
  schema: Schema,
): (value: unknown) => z.ZodSafeParseResult<z.output<Schema>> {
  const current = busy(schema);
  return (value) => current().safeParse(value);
}

/** Cheaper than a parser, since it makes no copy. Unknown fields therefore stay. */
export function busyValidator<Schema extends z.ZodType>(
  schema: Schema,
): (value: unknown) => value is z.input<Schema> {
  const current = busy(schema);
  return (value) => current().validate(value);
}
