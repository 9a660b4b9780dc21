/** A mistake that the user can mend. It is printed as one line, and the command exits 2. */
export class UserError extends Error {
  override readonly name = 'UserError';
}

/** The system's words, less its codes. */
function reasonOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return /^E[A-Z]+: ([^,]+)/.exec(message)?.[1] ?? message;
}

export const cannotRead = (path: string, error: unknown): UserError =>
  new UserError(`cannot read ${path}: ${reasonOf(error)}`);

export const cannotWrite = (path: string, error: unknown): UserError =>
  new UserError(`cannot write ${path}: ${reasonOf(error)}`);
