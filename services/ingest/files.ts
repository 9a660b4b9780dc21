import TinyQueue from 'tinyqueue';
import type { Fact } from '../../schemas/fact.js';
import type { CheckResult } from '../../schemas/finding.js';
import { endMark, FileInput } from './file-input.js';
import { newest } from './known.js';
import { expandPaths } from './paths.js';

const BATCH_FACTS = 1000;

export interface ReadOptions {
  /** The cluster of records that name none. */
  cluster: string;
  onUnreadable(place: string, reason: string): void;
}

export interface Inputs {
  batches: AsyncIterable<Fact[]>;
  /** Fills as `batches` is read. */
  counts: CheckResult['read'];
  /** The given paths that had records, none of them recognised. Final once all is read. */
  unrecognisedPaths(): string[];
}

/** Streams files, folders and `-` as one run of facts in time order. Throws for a bad path. */
export function readInputs(paths: string[], options: ReadOptions): Inputs {
  const counts = { records: 0, recognised: 0, unreadable: 0 };
  const tallies = expandPaths(paths).map((given) => ({ ...given, recognised: 0, unreadable: 0 }));
  const inputs = tallies.flatMap((tally) => {
    const count = (result: 'recognised' | 'unreadable'): void => {
      counts.records += 1;
      counts[result] += 1;
      tally[result] += 1;
    };
    return tally.files.map(
      (file) =>
        new FileInput(file, {
          cluster: options.cluster,
          onRecognised: () => count('recognised'),
          onUnreadable: (place, reason) => {
            count('unreadable');
            options.onUnreadable(place, reason);
          },
        }),
    );
  });
  return {
    batches: merge(inputs),
    counts,
    unrecognisedPaths: () =>
      tallies.filter((tally) => tally.unreadable && !tally.recognised).map(({ path }) => path),
  };
}

async function* merge(inputs: FileInput[]): AsyncGenerator<Fact[]> {
  const heads = new TinyQueue<{ input: FileInput; at: number; order: number }>(
    [],
    (a, b) => a.at - b.at || a.order - b.order,
  );
  const endAt = new Map<string, number | undefined>();
  let batch: Fact[] = [];
  try {
    for (const [order, input] of inputs.entries()) {
      await input.fill();
      if (input.nextAt !== undefined) heads.push({ input, at: input.nextAt, order });
    }
    for (let head = heads.pop(); head; head = heads.pop()) {
      const { input, order } = head;
      for (const fact of input.take()) {
        batch.push(fact);
        if (fact.kind !== 'SourceEnd') continue;
        endAt.set(fact.cluster, newest([endAt.get(fact.cluster), fact.at]));
      }
      if (batch.length >= BATCH_FACTS) {
        yield batch;
        batch = [];
      }
      if (!input.fillFromMemory()) await input.fill();
      if (input.nextAt !== undefined) heads.push({ input, at: input.nextAt, order });
    }
  } finally {
    await Promise.all(inputs.map((input) => input.close()));
  }
  for (const [cluster, at] of endAt) batch.push(endMark('InputEnd', cluster, 'input', at));
  if (batch.length > 0) yield batch;
}
