// Turns what `kubectl describe` prints back into the object, as far as it shows.

import type { Line } from './block.js';
import { DATE, dateAt } from './moments.js';
import { accessModes } from './object-row.js';
import { rejoinings } from './wrapping.js';

/** Each top-level key with its own value as the first line, then the lines below it. */
export type Sections = Map<string, Line[]>;
type Draft = Record<string, unknown>;

const FIELD = /^([^:]{1,80}):\s*(.*)$/;
const CONDITION = new RegExp(
  String.raw`^(?<type>[A-Z]\w+)\s+(?<status>True|False|Unknown)(?:\s+${DATE}\s+(?<changed>${DATE}))?(?<message>\s.*)?$`,
);

const stated = (text: string | undefined): string | undefined =>
  text && !/^<(?:none|unset|nil)>$/.test(text) ? text : undefined;

export const topValue = (sections: Sections, key: string): string | undefined =>
  stated(sections.get(key)?.[0]?.body);

export function wordsOf(sections: Sections, key: string): string[] {
  const words = sections.get(key)?.flatMap(({ body }) => body.split(/[\s,[\]]+/)) ?? [];
  return words.filter(stated);
}

function fieldsOf(lines: Line[] = []): [string, string][] {
  return lines.flatMap(({ body }): [string, string][] => {
    const [, key, value = ''] = FIELD.exec(body) ?? [];
    return key ? [[key, value]] : [];
  });
}

const field = (lines: Line[] | undefined, name: string): string | undefined =>
  stated(fieldsOf(lines).find(([key]) => key === name)?.[1]);

function iso(text: string | undefined): string | undefined {
  const at = dateAt(text);
  return at === undefined ? undefined : new Date(at).toISOString();
}

/** Labels and annotations, which releases print as `key=value` or `key: value`. */
function pairs(lines: Line[] = []): Draft {
  const matches = lines.map(({ body }) => /^([\w./-]+)(?:=|: )(\S+)$/.exec(body));
  return Object.fromEntries(matches.flatMap((match) => (match ? [[match[1], match[2]]] : [])));
}

export interface Condition {
  type?: string;
  status?: string;
  lastTransitionTime?: string;
  message?: string;
}

export function conditionsOf(sections: Sections): Condition[] {
  const rows: { cells: Record<string, string | undefined>; lines: Line[] }[] = [];
  for (const line of sections.get('Conditions') ?? []) {
    const cells = CONDITION.exec(line.body)?.groups;
    if (cells) rows.push({ cells, lines: [line] });
    else rows.at(-1)?.lines.push(line);
  }
  return rows.map(({ cells: { type, status, changed, message = '' }, lines }) => ({
    type,
    status,
    lastTransitionTime: iso(changed),
    message: rejoinings(message.trim(), lines)[0],
  }));
}

export function describedKind(sections: Sections): string | undefined {
  const has = (...keys: string[]): boolean => keys.some((key) => sections.has(key));
  if (has('Kind')) return topValue(sections, 'Kind');
  if (has('Roles', 'Taints', 'Unschedulable')) return 'Node';
  if (has('Node', 'Containers', 'Start Time')) return 'Pod';
  if (has('Claim', 'Reclaim Policy')) return 'PersistentVolume';
  if (has('Volume', 'Used By', 'Mounted By')) return 'PersistentVolumeClaim';
  return has('VolumeBindingMode') ? 'StorageClass' : undefined;
}

/** The object in the API's own form, still to be checked against its schema. */
export function describedObject(kind: string, name: string, sections: Sections): Draft | undefined {
  const metadata = {
    name,
    namespace: topValue(sections, 'Namespace'),
    labels: pairs(sections.get('Labels')),
    annotations: pairs(sections.get('Annotations')),
    finalizers: wordsOf(sections, 'Finalizers'),
  };
  const phase = /^(?!Terminating)\w+/.exec(topValue(sections, 'Status') ?? '')?.[0];
  switch (kind) {
    case 'Pod':
      return pod(sections, metadata, phase);
    case 'PersistentVolumeClaim':
      return {
        metadata,
        spec: { ...storageSpec(sections), volumeName: topValue(sections, 'Volume') },
        status: {
          phase,
          capacity: { storage: topValue(sections, 'Capacity') },
          conditions: conditionsOf(sections),
        },
      };
    case 'PersistentVolume':
      return persistentVolume(sections, metadata, phase);
    case 'Node':
      return node(sections, metadata);
    case 'VolumeAttachment':
      return attachment(sections, metadata);
    case 'VolumeSnapshot':
    case 'VolumeSnapshotContent':
      return snapshot(kind, sections, metadata);
    case 'StorageClass':
      // In a paste that stops short of it, the binding mode would read as Immediate.
      if (!sections.has('VolumeBindingMode')) return undefined;
      return {
        metadata: {
          ...metadata,
          annotations: {
            'storageclass.kubernetes.io/is-default-class': `${topValue(sections, 'IsDefaultClass') === 'Yes'}`,
          },
        },
        provisioner: topValue(sections, 'Provisioner'),
        volumeBindingMode: topValue(sections, 'VolumeBindingMode'),
      };
    default:
      return undefined;
  }
}

function storageSpec(sections: Sections): Draft {
  return {
    storageClassName: topValue(sections, 'StorageClass'),
    accessModes: accessModes(topValue(sections, 'Access Modes')),
    volumeMode: topValue(sections, 'VolumeMode'),
  };
}

function pod(sections: Sections, metadata: Draft, phase: string | undefined): Draft {
  const owner = topValue(sections, 'Controlled By') ?? topValue(sections, 'Controllers');
  const [kind, name] = owner?.split('/') ?? [];
  const grace = /^\d{1,9}/.exec(topValue(sections, 'Termination Grace Period') ?? '')?.[0];
  const containers = ['Init Containers', 'Containers'].flatMap((key) => sections.get(key) ?? []);
  const volumeMounts = containers.flatMap(({ body }) => {
    const volume = /^\/\S* from (\S+)/.exec(body)?.[1];
    return volume ? [{ name: volume }] : [];
  });
  return {
    metadata: {
      ...metadata,
      ownerReferences: [{ kind, name, controller: true }],
      deletionGracePeriodSeconds: grace && Number(grace),
    },
    spec: {
      nodeName: topValue(sections, 'Node')?.split('/')[0],
      tolerations: taintsUnder(sections, 'Tolerations'),
      volumes: podVolumes(sections.get('Volumes') ?? []),
      containers: volumeMounts.length > 0 ? [{ volumeMounts }] : [],
    },
    status: {
      phase,
      startTime: iso(topValue(sections, 'Start Time')),
      conditions: conditionsOf(sections).map((condition) => ({
        ...condition,
        lastTransitionTime:
          condition.type === 'PodScheduled' ? iso(topValue(sections, 'Start Time')) : undefined,
      })),
      containerStatuses: containerStates(containers),
    },
  };
}

function containerStates(lines: Line[]): Draft[] {
  const statuses: Draft[] = [];
  let details: Draft = {};
  for (const [key, value] of fieldsOf(lines)) {
    if (key === 'State' || key === 'Last State') {
      details = {};
      statuses.push({
        [key === 'State' ? 'state' : 'lastState']: { [value.toLowerCase()]: details },
      });
    } else if (key === 'Reason') details.reason = value;
    else if (key === 'Started') details.startedAt = iso(value);
    else if (key === 'Finished') details.finishedAt = iso(value);
  }
  return statuses;
}

function podVolumes(lines: Line[]): Draft[] {
  const volumes: { name: string; lines: Line[] }[] = [];
  for (const line of lines) {
    const name = /^([a-z\d][a-z\d.-]*):$/.exec(line.body)?.[1];
    if (name) volumes.push({ name, lines: [] });
    else volumes.at(-1)?.lines.push(line);
  }
  return volumes.map(({ name, lines }) => ({ name, ...volumeSource(lines) }));
}

/** For each `Type:`, the API's field and the printed names of what identifies the volume. */
const SOURCES = new Map<string, [string, Record<string, string>?]>([
  ['PersistentVolumeClaim', ['persistentVolumeClaim', { claimName: 'ClaimName' }]],
  ['EphemeralVolume', ['ephemeral']],
  ['CSI', ['csi', { driver: 'Driver', volumeHandle: 'VolumeHandle' }]],
  ['AWSElasticBlockStore', ['awsElasticBlockStore', { volumeID: 'VolumeID' }]],
  ['GCEPersistentDisk', ['gcePersistentDisk', { pdName: 'PDName' }]],
  ['AzureDisk', ['azureDisk', { diskURI: 'DiskURI' }]],
  ['Cinder', ['cinder', { volumeID: 'VolumeID' }]],
  ['vSphereVolume', ['vsphereVolume', { volumePath: 'VolumePath' }]],
  ['RBD', ['rbd', { pool: 'RBDPool', image: 'RBDImage' }]],
  ['NFS', ['nfs']],
  ['CephFS', ['cephfs']],
  ['Glusterfs', ['glusterfs']],
  ['AzureFile', ['azureFile']],
  ['LocalVolume', ['local']],
  ['HostPath', ['hostPath']],
]);

function volumeSource(lines: Line[] | undefined): Draft {
  const [key, names = {}] = SOURCES.get(field(lines, 'Type')?.split(' ')[0] ?? '') ?? [];
  const values = Object.entries(names).map(([name, printed]) => [name, field(lines, printed)]);
  return key ? { [key]: Object.fromEntries(values) } : {};
}

/** `Term 0:  zone in [a b]`, with each further requirement on a line of its own. */
function affinityTerms(lines: Line[] = []): Draft[] {
  const terms: Draft[][] = [];
  for (const { body } of lines) {
    const [, term, key, values = ''] = /^(Term \d+:\s+)?(\S+) in \[([^\]]*)\]$/.exec(body) ?? [];
    if (term) terms.push([]);
    if (key) terms.at(-1)?.push({ key, operator: 'In', values: values.split(/,? /) });
  }
  return terms.map((matchExpressions) => ({ matchExpressions }));
}

const TAINT = /^(?!op=)([^\s=:]*)(?:=([^\s:]*))?(?::(\w+))?/;

/** Taints and tolerations both print as `key=value:Effect`, one a line. A toleration may lack any part. */
function taintsUnder(sections: Sections, heading: 'Taints' | 'Tolerations'): Draft[] {
  return (sections.get(heading) ?? []).flatMap(({ body }) => {
    const [, key, value, effect] = TAINT.exec(body) ?? [];
    const operator = /\bop=(\w+)/.exec(body)?.[1];
    return stated(body) ? { key, value, effect, operator } : [];
  });
}

function node(sections: Sections, metadata: Draft): Draft {
  return {
    metadata,
    spec: {
      taints: taintsUnder(sections, 'Taints'),
      unschedulable: topValue(sections, 'Unschedulable') === 'true',
      providerID: topValue(sections, 'ProviderID'),
    },
    status: {
      conditions: conditionsOf(sections),
      nodeInfo: { kubeletVersion: field(sections.get('System Info'), 'Kubelet Version') },
    },
  };
}

function persistentVolume(sections: Sections, metadata: Draft, phase: string | undefined): Draft {
  const [namespace, name] = topValue(sections, 'Claim')?.split('/') ?? [];
  return {
    metadata,
    spec: {
      ...storageSpec(sections),
      ...volumeSource(sections.get('Source')),
      claimRef: name ? { namespace, name } : undefined,
      persistentVolumeReclaimPolicy: topValue(sections, 'Reclaim Policy'),
      capacity: { storage: topValue(sections, 'Capacity') },
      nodeAffinity: {
        required: { nodeSelectorTerms: affinityTerms(sections.get('Node Affinity')) },
      },
    },
    status: { phase, message: topValue(sections, 'Message') },
  };
}

/** What `describe` prints of a kind that it has no layout for. */
function genericMetadata(sections: Sections, metadata: Draft): Draft {
  const lines = sections.get('Metadata');
  return {
    ...metadata,
    uid: field(lines, 'UID'),
    resourceVersion: field(lines, 'Resource Version'),
    creationTimestamp: iso(field(lines, 'Creation Timestamp')),
    deletionTimestamp: iso(field(lines, 'Deletion Timestamp')),
  };
}

function below(heading: string, lines: Line[] = []): Line[] | undefined {
  const start = lines.findIndex(({ body }) => body === `${heading}:`);
  return start < 0 ? undefined : lines.slice(start);
}

function errorBelow(heading: string, status: Line[] | undefined): Draft | undefined {
  const lines = below(heading, status);
  return lines && { message: field(lines, 'Message'), time: iso(field(lines, 'Time')) };
}

function attachment(sections: Sections, metadata: Draft): Draft {
  const [spec, status] = [sections.get('Spec'), sections.get('Status')];
  return {
    metadata: genericMetadata(sections, metadata),
    spec: {
      attacher: field(spec, 'Attacher'),
      nodeName: field(spec, 'Node Name'),
      source: { persistentVolumeName: field(spec, 'Persistent Volume Name') },
    },
    status: {
      attached: field(status, 'Attached') === 'true',
      attachError: errorBelow('Attach Error', status),
      detachError: errorBelow('Detach Error', status),
    },
  };
}

/** A VolumeSnapshot or its content. Each one's schema drops the other's fields. */
function snapshot(kind: string, sections: Sections, metadata: Draft): Draft | undefined {
  const [spec, status] = [sections.get('Spec'), sections.get('Status')];
  const ref = below('Volume Snapshot Ref', spec);
  const cutAt = field(status, 'Creation Time');
  // A paste that stops short of its status would read as a snapshot that nothing has answered.
  if (!spec || (status && !field(status, 'Ready To Use') && !below('Error', status)))
    return undefined;
  return {
    metadata: genericMetadata(sections, metadata),
    spec: {
      driver: field(spec, 'Driver'),
      source: {
        persistentVolumeClaimName: field(spec, 'Persistent Volume Claim Name'),
        volumeHandle: field(spec, 'Volume Handle'),
      },
      volumeSnapshotRef: ref && {
        namespace: field(ref, 'Namespace'),
        name: field(ref, 'Name'),
        uid: field(ref, 'UID'),
      },
    },
    status: {
      boundVolumeSnapshotContentName: field(status, 'Bound Volume Snapshot Content Name'),
      creationTime: kind === 'VolumeSnapshot' ? iso(cutAt) : Number(cutAt) || undefined,
      readyToUse: field(status, 'Ready To Use') === 'true',
      error: errorBelow('Error', status),
    },
  };
}
