import type { Envelope, Fact, Heartbeat, ListMark } from '../../schemas/fact.js';
import { withKnown } from '../../schemas/fact-base.js';
import { type WatchRecord, watchRecordSchema } from '../../schemas/watch-record.js';
import { newestPastAt, objectFacts } from './objects.js';
import { malformed } from './reading.js';
import { isForeign } from './shippers/api-object.js';
import type { ShipperShape } from './shippers/context.js';

export const watchShape: ShipperShape = {
  // A bare Event has a `type` too.
  fits: (value) => 'object' in value || ('type' in value && !('metadata' in value)),
  read(value, outer) {
    // A change to an object of no interest tells as little as a bookmark.
    const isIgnored = 'object' in value && isForeign(value.object);
    const { data: record, error } = watchRecordSchema.safeParse(
      isIgnored ? { ...value, type: 'BOOKMARK' } : value,
    );
    if (error) return [malformed(error)];
    return [
      {
        cluster: record.cluster ?? outer.cluster,
        collector: record.collector,
        observedAt: record.observedAt ?? outer.observedAt,
        added: record.type === 'ADDED',
        listMark: 'kind' in record ? listMarkOf(record) : undefined,
        contentAt: () => contentAt(record),
        facts: (envelope) => watchFacts(record, envelope),
      },
    ];
  },
};

function listMarkOf({
  type,
  kind,
}: Extract<WatchRecord, { kind: string }>): Pick<ListMark, 'of' | 'phase'> {
  return { of: kind, phase: type === 'LIST_START' ? 'start' : 'end' };
}

function contentAt(record: WatchRecord): number | undefined {
  return record.type === 'ADDED' || record.type === 'MODIFIED' || record.type === 'DELETED'
    ? newestPastAt(record.object)
    : undefined;
}

function watchFacts(record: WatchRecord, envelope: Envelope): Fact[] {
  switch (record.type) {
    case 'BOOKMARK':
    case 'ERROR':
      return [];
    case 'HEARTBEAT':
      return [
        withKnown<Heartbeat>(
          { kind: 'Heartbeat', ...envelope },
          { forbidden: record.forbidden, unavailable: record.unavailable },
        ),
      ];
    case 'LIST_START':
    case 'LIST_END':
      return [{ kind: 'List', ...envelope, ...listMarkOf(record) }];
    default:
      return objectFacts(record.object, {
        envelope,
        via: 'watch',
        deleted: record.type === 'DELETED',
      });
  }
}
