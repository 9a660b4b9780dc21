import type { Reading } from '../reading.js';
import { lineFacts } from './facts.js';
import { splitLogLine } from './header.js';
import { withYearAndZone } from './retry.js';

/** Any line with a log header or prefix, relevant or not. A bare `file.go:12]` gives no time. */
export function readLogLine(text: string): Reading | undefined {
  const line = splitLogLine(text);
  if (!line) return undefined;
  const { observedAt, localTime, message } = line;
  const reading: Reading = {
    contentAt: () => observedAt,
    facts: (envelope) => lineFacts(line, envelope, {}),
  };
  if (observedAt !== undefined) reading.observedAt = observedAt;
  else if (localTime) reading.localTime = withYearAndZone(localTime, message);
  return reading;
}
