import { expect, test } from '@jest/globals';
import { KINDS } from '../../schemas/kinds/index.js';
import { trim } from '../../services/collector/resources.js';
import { ingestValue } from '../../services/ingest/record.js';
import { readRecording, recordingNames } from '../pipeline/program.js';

test('a listed pod gains its kind, and keeps nothing that could be secret', () => {
  const creationTimestamp = '2026-01-31T12:00:00Z';
  const pod = {
    metadata: {
      name: 'db',
      creationTimestamp,
      annotations: { 'kubectl.kubernetes.io/last-applied-configuration': 'secret' },
      labels: { team: 'secret' },
      managedFields: [{ manager: 'secret' }],
    },
    spec: {
      containers: [
        {
          args: ['secret'],
          command: ['secret'],
          env: [{ name: 'KEY', value: 'secret' }],
          volumeMounts: [{ name: 'keys', mountPath: '/secret' }],
        },
      ],
      volumes: [{ name: 'keys', secret: { secretName: 'secret' } }],
    },
  };
  expect(JSON.parse(JSON.stringify(trim('Pod', pod))).object).toEqual({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'db', creationTimestamp, labels: {} },
    spec: { containers: [{ volumeMounts: [{ name: 'keys' }] }], volumes: [{ name: 'keys' }] },
  });
});

test('an object that ingest would refuse is told by its field', () => {
  expect(trim('VolumeAttachment', { metadata: { name: 'a' }, spec: {} })).toEqual({
    unreadable: expect.stringContaining('spec.nodeName'),
  });
});

test.each(recordingNames())('trimming changes no fact of %s', (name) => {
  const origin = { source: name, cluster: 'default' };
  const records = readRecording(name).filter(
    ({ object }) => object?.metadata?.name && object.kind in KINDS,
  );
  expect(records.length).toBeGreaterThan(0);
  for (const record of records) {
    const sent = JSON.parse(
      JSON.stringify({ ...record, ...trim(record.object.kind, record.object) }),
    );
    expect(sent.unreadable).toBeUndefined();
    expect(ingestValue(sent, origin)).toEqual(ingestValue(record, origin));
  }
});
