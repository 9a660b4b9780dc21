import { readInputs } from '../../services/ingest/files.js';
import { recordingPath } from '../pipeline/program.js';

/** A recording's facts, as the entries of one partition. */
export async function logOf(recording: string) {
  const facts = [];
  const { batches } = readInputs([recordingPath(recording)], { cluster: 'c', onUnreadable() {} });
  for await (const batch of batches) facts.push(...batch);
  return facts.map((fact, offset) => ({ offset, body: JSON.stringify(fact) }));
}
