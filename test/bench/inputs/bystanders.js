// Records that say nothing of volumes, made from the real objects of a recording.
import { readFileSync } from 'node:fs';

const RECORDING = new URL('../../../examples/healthy-move.jsonl', import.meta.url);
const NODES = 500;
const EVENTS = [
  ['Normal', 'Pulled', 'Container image "example.com/api:1.42" already present on machine'],
  ['Normal', 'Started', 'Started container app'],
  ['Warning', 'Unhealthy', 'Readiness probe failed: HTTP probe failed with statuscode: 503'],
  ['Warning', 'DNSConfigForming', 'Nameserver limits were exceeded, some have been omitted'],
];

/** Of ten records, three update a Node. The rest are one pod's life: three versions, four Events. */
const CYCLE = 'Pod Event Node Event Pod Node Event Event Node Pod'.split(' ');

/** Gives a function that writes the next record, as observed at a given time. */
export function bystanders() {
  const objects = readFileSync(RECORDING, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).object);
  const [node, pod, event] = ['Node', 'Pod', 'Event'].map((kind) =>
    objects.findLast((object) => object?.kind === kind),
  );
  delete node.status.volumesInUse;
  delete node.status.volumesAttached;
  pod.spec.volumes = pod.spec.volumes.filter((volume) => !volume.persistentVolumeClaim);
  for (const container of pod.spec.containers)
    container.volumeMounts = container.volumeMounts.filter(({ name }) => name !== 'data');
  const uid = (kind, serial) =>
    `${serial.toString(16).padStart(8, '0')}-${kind}-4bbb-9ccc-5e0d1a7f3c92`;

  // The recording's own dates would lie in the stream's future.
  const undated = (object) => JSON.stringify(object).replace(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, '@TIME');
  const [nodeText, podText, eventText] = [node, pod, event].map(undated);
  let version = 0;
  let firstTime;
  let podTime;
  return (at) => {
    const observedAt = new Date(at).toISOString();
    const time = `${observedAt.slice(0, 19)}Z`;
    const serial = Math.floor(version / CYCLE.length);
    const step = version++ % CYCLE.length;
    firstTime ??= time;
    if (step === 0) podTime = time;
    const name = `api-6d4cf56db6-${serial.toString(36).padStart(5, '0')}`;
    const ref = { name, namespace: `team-${serial % 50}`, uid: uid('aaaa', serial) };
    const nodeName = `worker-${serial % NODES}`;
    let type = 'MODIFIED';
    let object;
    if (CYCLE[step] === 'Node') {
      object = JSON.parse(nodeText.replaceAll('@TIME', firstTime));
      const index = (serial * 3 + Math.floor(step / 3)) % NODES;
      Object.assign(object.metadata, { name: `worker-${index}`, uid: uid('bbbb', index) });
      object.metadata.annotations['csi.volume.kubernetes.io/nodeid'] = JSON.stringify({
        'disk.csi.example.com': `worker-${index}`,
      });
      object.status.conditions[0].lastHeartbeatTime = time;
    } else if (CYCLE[step] === 'Pod') {
      object = JSON.parse(podText.replaceAll('@TIME', podTime));
      Object.assign(object.metadata, ref);
      object.spec.nodeName = nodeName;
      type = { 0: 'ADDED', [CYCLE.length - 1]: 'DELETED' }[step] ?? type;
    } else {
      object = JSON.parse(eventText.replaceAll('@TIME', time));
      Object.assign(object.metadata, ref, { name: `${name}.${step}`, uid: uid('cccc', version) });
      Object.assign(object.involvedObject, ref);
      [object.type, object.reason, object.message] = EVENTS[{ 1: 0, 3: 1, 6: 2, 7: 3 }[step]];
      object.source.host = nodeName;
      object.reportingInstance = nodeName;
      type = 'ADDED';
    }
    object.metadata.resourceVersion = String(version);
    return JSON.stringify({ observedAt, type, object });
  };
}
