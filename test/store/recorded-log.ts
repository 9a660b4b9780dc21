import { readInputs } from '../../services/ingest/files.js';
import { factsOf, recording as recordsOf } from '../monitor/support.js';
import { recordingPath } from '../pipeline/program.js';

/** A recording's facts, as the entries of one partition. */
export async function logOf(recording: string) {
  const facts = [];
  const { batches } = readInputs([recordingPath(recording)], { cluster: 'c', onUnreadable() {} });
  for await (const batch of batches) facts.push(...batch);
  return facts.map((fact, offset) => ({ offset, body: JSON.stringify(fact) }));
}

/** A recording's facts as a collector would send them, with a heartbeat every 10 s. */
export function liveFactsOf(recording: string) {
  const facts = factsOf(recordsOf(recording)).slice(0, -2);
  const { cluster, source, at: endAt } = facts.at(-1);
  const beats = [];
  for (let at = facts[0].at - 1; at < endAt + 10_000; at += 10_000)
    beats.push({ v: 1, kind: 'Heartbeat', cluster, source, at });
  return [...facts, ...beats]
    .sort((a, b) => a.at - b.at)
    .map((fact) => ({ ...fact, receivedAt: fact.at }));
}
