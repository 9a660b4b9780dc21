import TinyQueue from 'tinyqueue';
import type { Fact } from '../../schemas/fact.js';
import { newest } from '../../schemas/fact-base.js';
import type { Calendar } from './calendar.js';
import { Capture, endMark } from './dating.js';
import type { FileInput } from './file-input.js';

const BATCH_FACTS = 1000;

interface Head {
  from: FileInput | Capture;
  at: number;
  order: number;
}

/** The facts of opened files in time order, with an InputEnd for each cluster. */
export async function* merge(inputs: FileInput[], calendar: Calendar): AsyncGenerator<Fact[]> {
  const captures = dateAll(inputs, calendar);
  const heads = new TinyQueue<Head>([], (a, b) => a.at - b.at || a.order - b.order);
  // A capture goes ahead of the files at its time, which may end then. One with no time goes last.
  for (const [index, from] of captures.entries()) {
    heads.push({ from, at: from.at ?? Number.MAX_SAFE_INTEGER, order: index - captures.length });
  }
  for (const [order, from] of inputs.entries()) {
    await from.fill();
    if (from.nextAt !== undefined) heads.push({ from, at: from.nextAt, order });
  }
  const endAt = new Map<string, number | undefined>();
  let batch: Fact[] = [];
  for (let head = heads.pop(); head; head = heads.pop()) {
    const { from, order } = head;
    const isCapture = from instanceof Capture;
    for (const fact of isCapture ? from.take(from.at ?? endAt.get(from.cluster)) : from.take()) {
      if (fact.kind === 'SourceEnd') {
        endAt.set(fact.cluster, newest([endAt.get(fact.cluster), fact.undated ? null : fact.at]));
      }
      if (batch.push(fact) < BATCH_FACTS) continue;
      yield batch;
      batch = [];
    }
    if (isCapture) continue;
    if (!from.fillFromMemory()) await from.fill();
    if (from.nextAt !== undefined) heads.push({ from, at: from.nextAt, order });
  }
  for (const [cluster, at] of endAt) batch.push(endMark('InputEnd', cluster, 'input', at));
  if (batch.length > 0) yield batch;
}

function dateAll(inputs: FileInput[], calendar: Calendar): Capture[] {
  const captures = new Map<string, Capture>();
  const captureOf = (cluster: string): Capture => {
    const capture = captures.get(cluster) ?? new Capture(cluster);
    captures.set(cluster, capture);
    return capture;
  };
  for (const input of inputs) input.date(calendar, captureOf);
  return [...captures.values()];
}
