/** A mistake that the user can mend. It is printed as one line, and the command exits 2. */
export class UserError extends Error {
  override readonly name = 'UserError';
}

/** A UserError for a path that the system refused, in the system's words less its codes. */
export function cannotRead(path: string, error: unknown): UserError {
  const message = error instanceof Error ? error.message : String(error);
  return new UserError(`cannot read ${path}: ${/^E[A-Z]+: ([^,]+)/.exec(message)?.[1] ?? message}`);
}
