// The API server's audit log. It has no opening list, and its policy may leave out any later
// change, so each object in it is a snapshot.
import type { KubernetesObject } from '../../../schemas/kinds/index.js';
import {
  type AuditEvent,
  auditEventSchema,
  listSchema,
  successStatusSchema,
} from '../../../schemas/shippers.js';
import { readSnapshots } from './api-object.js';
import { type Context, contextOf, emptyReading, type Part, shipperShape } from './context.js';

const DELETE_VERBS = ['delete', 'deletecollection'];
const WRITE_VERBS = ['create', 'update', 'patch', ...DELETE_VERBS];

function changedSomething({ stage, verb, responseStatus, requestURI }: AuditEvent): boolean {
  const succeeded = Math.floor((responseStatus?.code ?? 0) / 100) === 2;
  const isDryRun = /[?&]dryRun=/.test(requestURI ?? '');
  return stage === 'ResponseComplete' && WRITE_VERBS.includes(verb) && succeeded && !isDryRun;
}

/** An object outlives a delete until its grace period and its finalizers are gone. */
function isGoneAfter(verb: string, object: KubernetesObject): boolean {
  if (object.kind === 'Event') return DELETE_VERBS.includes(verb);
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = object.metadata;
  if (finalizers?.length || deletionGracePeriodSeconds) return false;
  // A collection's answer lists its objects as they were before, so a pod may yet have its grace.
  if (verb === 'deletecollection' && object.kind === 'Pod') return !!deletionTimestamp;
  return DELETE_VERBS.includes(verb) || !!deletionTimestamp;
}

function readAuditEvent(record: AuditEvent, outer: Context): Part[] {
  const context = contextOf(record, outer);
  context.observedAt = record.stageTimestamp ?? context.observedAt;
  const { verb, objectRef, responseObject } = record;
  if (!responseObject || !changedSomething(record)) return [emptyReading(context)];

  // Of the kinds that matter, only a deleted Node is answered with a Status and not with itself.
  const { data: status } = successStatusSchema.safeParse(responseObject);
  if (!status) return readSnapshots(responseObject, context, (each) => isGoneAfter(verb, each));
  if (verb !== 'delete' || objectRef?.resource !== 'nodes' || objectRef.apiGroup)
    return [emptyReading(context)];
  const metadata = { name: objectRef.name, uid: status.details?.uid };
  return readSnapshots({ kind: 'Node', metadata }, context, () => true);
}

export const auditShape = shipperShape(
  (value) => 'auditID' in value,
  auditEventSchema,
  readAuditEvent,
);

/** The batches that the webhook backend posts. */
export const auditListShape = shipperShape(
  (value) =>
    'items' in value &&
    'apiVersion' in value &&
    typeof value.apiVersion === 'string' &&
    value.apiVersion.startsWith('audit.k8s.io/'),
  listSchema,
  ({ items }, outer) => (items ?? []).flatMap((item) => auditShape.read(item, outer)),
);
