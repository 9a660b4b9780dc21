// Calls between a worker thread and its parent, in both directions.
import { type MessagePort, parentPort, Worker, type WorkerOptions } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import { UserError } from './user-error.js';

export interface Thread<Remote extends object> {
  worker: Worker;
  /** The thread's functions. Calls that are under way fail when the thread ends. */
  remote: BirpcReturn<Remote, object>;
}

/** The thread ended with no error of its own, as a terminated one does. */
export class ThreadExitError extends Error {
  override readonly name = 'ThreadExitError';
}

function connect<Remote extends object>(
  port: Worker | MessagePort,
  functions: object,
): Thread<Remote>['remote'] {
  return createBirpc<Remote, object>(functions, {
    post: (message) => port.postMessage(message),
    on: (receive) => port.on('message', receive),
    timeout: -1,
    // An error's class does not survive the passage, but its cause does.
    onFunctionError: (error) => {
      if (error instanceof UserError) error.cause = UserError.name;
    },
    onGeneralError: (error) => {
      if (error.cause === UserError.name) throw new UserError(error.message);
    },
  });
}

/** Starts a thread, which may call `functions`. It runs until its worker is terminated. */
export function startThread<Remote extends object>(
  url: URL,
  options: WorkerOptions,
  functions: object = {},
): Thread<Remote> {
  const worker = new Worker(url, options);
  const remote = connect<Remote>(worker, functions);
  worker.once('error', (error) => remote.$close(error));
  worker.once('exit', () => remote.$close(new ThreadExitError('a thread ended before its work')));
  return { worker, remote };
}

/** On a thread: offers `functions` to the parent, and returns the parent's. */
export function serveParent<Parent extends object>(functions: object): Thread<Parent>['remote'] {
  if (!parentPort) throw new Error('this file runs only on a worker thread');
  return connect<Parent>(parentPort, functions);
}
