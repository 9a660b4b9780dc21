// What passes between the ingest thread and the rest of the pipeline.
import type { IngestContext, IngestMetrics } from './context.js';

/** `ingest` is up while it is in its group. */
export type IngestPart = 'ingest' | 'brokers';

export type FromIngest =
  | { type: 'health'; part: IngestPart; isUp: boolean }
  | { type: 'skip'; args: Parameters<IngestContext['skip']> }
  | { type: 'countRecord'; args: Parameters<IngestMetrics['countRecord']> }
  | { type: 'countGap'; args: Parameters<IngestMetrics['countGap']> }
  | { type: 'setLag'; args: Parameters<IngestMetrics['setLag']> }
  /** A `UserError`. Any other failure is thrown, and ends the thread. */
  | { type: 'refused'; message: string };

export type ToIngest = { type: 'stop' } | { type: 'backlog'; facts: number };
