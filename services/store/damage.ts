import { type Finding, parseStoredFinding } from '../../schemas/finding.js';
import { parseJson } from '../program/json.js';
import { UserError } from '../program/user-error.js';
import { forEachChunk } from './chunks.js';

/** Whether a store has been found damaged. No retry mends that, whoever came upon it. */
export class Damage {
  private readonly found = new AbortController();

  constructor(private readonly storeName: string) {}

  /** Aborts with the error for the first damage that is found. */
  get signal(): AbortSignal {
    return this.found.signal;
  }

  /** Notes the damage, and returns the error to throw. */
  note(what: string): UserError {
    const error = new UserError(
      `${this.storeName} is damaged (${what}): restore it from a backup, or start serve on an empty store`,
    );
    this.found.abort(error);
    return error;
  }

  /** Reads what the store holds. The reader's own message is left out: it may quote the bytes. */
  guard<Result>(what: string, read: () => Result): Result {
    try {
      return read();
    } catch {
      throw this.note(`${what} cannot be read`);
    }
  }

  findingIn({ body }: { body: string }): Finding {
    return this.guard('a finding', () => parseStoredFinding(parseJson(body)));
  }

  async findingsIn(rows: { body: string }[]): Promise<Finding[]> {
    const findings: Finding[] = [];
    await forEachChunk(rows, (chunk) => findings.push(...chunk.map((row) => this.findingIn(row))));
    return findings;
  }
}
