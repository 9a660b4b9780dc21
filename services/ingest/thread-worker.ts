// Reads the inputs of one run, and posts what it finds.
import { parentPort, workerData } from 'node:worker_threads';
import { UserError } from '../program/user-error.js';
import { readExpanded } from './files.js';
import { MAX_MESSAGES_AHEAD, type ReaderJob, type ReaderMessage } from './thread-messages.js';

const PROGRESS_STEP_BYTES = 1024 * 1024;

const { expanded, options, ahead }: ReaderJob = workerData;

function post(message: ReaderMessage): void {
  while (Atomics.wait(ahead, 0, MAX_MESSAGES_AHEAD) === 'ok');
  Atomics.add(ahead, 0, 1);
  parentPort?.postMessage(message);
}

let postedBytes = 0;
const { batches, counts, shortfall } = readExpanded(expanded, {
  ...options,
  onUnreadable: (place, reason) => post({ type: 'unreadable', place, reason }),
  onProgress: (readBytes, totalBytes): void => {
    if (readBytes - postedBytes < PROGRESS_STEP_BYTES && readBytes !== totalBytes) return;
    postedBytes = readBytes;
    post({ type: 'progress', readBytes, totalBytes });
  },
});

try {
  for await (const facts of batches) post({ type: 'facts', json: JSON.stringify(facts), counts });
  post({ type: 'end', counts, shortfall: shortfall() });
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  post({ type: 'refused', message: error.message });
}
