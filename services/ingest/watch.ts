import { z } from 'zod';
import type { Envelope, Fact, Heartbeat, ListMark } from '../../schemas/fact.js';
import { withKnown } from '../../schemas/fact-base.js';
import { isObjectKind, KINDS, type ObjectKind } from '../../schemas/kinds/index.js';
import { changeSchema, type WatchRecord, watchRecordSchema } from '../../schemas/watch-record.js';
import { isMapping } from '../program/json.js';
import { newestPastAt, objectFacts } from './objects.js';
import { malformed } from './reading.js';
import { isForeign } from './shippers/api-object.js';
import type { ShipperShape } from './shippers/context.js';

const compiledChanges = new Map<ObjectKind, z.ZodType<WatchRecord>>();

/** zod's compiled form checks the fields as it copies them. V8 optimises a union of all kinds slowly. */
function changeSchemaOf(kind: ObjectKind): z.ZodType<WatchRecord> {
  let schema = compiledChanges.get(kind);
  if (!schema) {
    schema = z.compile(changeSchema.extend({ object: KINDS[kind].schema }));
    compiledChanges.set(kind, schema);
  }
  return schema;
}

function parseRecord(value: { object?: unknown }): z.ZodSafeParseResult<WatchRecord> {
  const { object } = value;
  // A change to an object of no interest tells as little as a bookmark.
  if (isForeign(object)) return watchRecordSchema.safeParse({ ...value, type: 'BOOKMARK' });
  const kind = isMapping(object) ? object.kind : undefined;
  const change = isObjectKind(kind) ? changeSchemaOf(kind).safeParse(value) : undefined;
  return change?.success ? change : watchRecordSchema.safeParse(value);
}

export const watchShape: ShipperShape = {
  // A bare Event has a `type` too.
  fits: (value) => 'object' in value || ('type' in value && !('metadata' in value)),
  read(value, outer) {
    const { data: record, error } = parseRecord(value);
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
