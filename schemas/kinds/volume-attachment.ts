import { z } from 'zod';
import {
  known,
  type Observation,
  objectBase,
  objectFactBase,
  text,
  withKnown,
} from '../fact-base.js';
import { message, metadata, name, part, time, word } from '../kubernetes.js';
import type { VolumeRef } from '../report.js';
import type { StatefulKind, StatusError } from './descriptor.js';
import { volumeSource, volumeSpec } from './volume-source.js';

const volumeError = part({ time, message });

const schema = z.object({
  kind: z.literal('VolumeAttachment'),
  metadata: metadata.extend({ annotations: part({ 'csi.alpha.kubernetes.io/node-id': word }) }),
  spec: z.object({
    attacher: word,
    nodeName: name,
    source: part({ persistentVolumeName: word, inlineVolumeSpec: volumeSpec }),
  }),
  status: part({
    attached: z.boolean().nullish(),
    attachError: volumeError,
    detachError: volumeError,
  }),
});
export type Attachment = z.infer<typeof schema>;

const factSchema = objectFactBase.extend({
  kind: z.literal('VolumeAttachment'),
  node: text,
  driver: text.optional(),
  volumeName: text.optional(),
  /** For a migrated inline disk, which has no PV. */
  uniqueName: text.optional(),
  attached: z.boolean(),
});
export type AttachmentFact = z.infer<typeof factSchema>;

export const volumeAttachment = {
  resource: {
    group: 'storage.k8s.io',
    version: 'v1',
    plural: 'volumeattachments',
    shortNames: [],
    namespaced: false,
    listOrder: 6,
  },
  schema,
  distinctiveFields: ['spec.attacher'],
  factSchema,
  toFact,
  statusErrors,
  pastTimes: ({ metadata, status }) => [
    metadata.creationTimestamp,
    metadata.deletionTimestamp,
    status?.attachError?.time,
    status?.detachError?.time,
  ],
  text: ({ attached, node, deletingAt }) => [
    `attached=${attached} on ${node}`,
    deletingAt !== undefined && 'being deleted',
  ],
} satisfies StatefulKind<Attachment, AttachmentFact>;

function toFact({ metadata, spec, status }: Attachment, observation: Observation): AttachmentFact {
  const fact = Object.assign(objectBase('VolumeAttachment', metadata, observation), {
    node: spec.nodeName,
    attached: status?.attached === true,
  });
  return withKnown<AttachmentFact>(fact, {
    driver: spec.attacher,
    volumeName: spec.source?.persistentVolumeName,
    uniqueName: volumeSource(spec.source?.inlineVolumeSpec).uniqueName,
  });
}

function statusErrors({ metadata, status }: Attachment, fact: AttachmentFact): StatusError[] {
  const errors: StatusError[] = [];
  for (const step of ['attach', 'detach'] as const) {
    const error = step === 'attach' ? status?.attachError : status?.detachError;
    if (!error) continue;
    // The attacher clears the error when it succeeds, so this is a second attach of a disk that has gone.
    const isReattach = step === 'attach' && fact.attached;
    errors.push({
      step: isReattach ? 'verify' : step,
      problem: isReattach ? 'outOfBand' : undefined,
      text: error.message || `The ${step} failed`,
      lastAt: error.time,
      volume: known<VolumeRef>({
        attachment: fact.name,
        persistentVolume: fact.volumeName,
        uniqueName: fact.uniqueName,
      }),
      node: fact.node,
      driverCall: {
        nodeNames: [fact.node, metadata.annotations?.['csi.alpha.kubernetes.io/node-id']],
      },
    });
  }
  return errors;
}
