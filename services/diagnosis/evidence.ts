// The messages and object states that a finding rests on.
import { exists } from '../../machines/evidence.js';
import type { AttachmentView, Sighting } from '../../machines/knowledge.js';
import type { ClaimFact, ObjectFact, PodFact } from '../../schemas/fact.js';
import type { Evidence } from '../../schemas/finding.js';
import type { Incident } from './incident.js';
import type { Parties } from './parties.js';

const MAX_EVIDENCE = 12;
const MAX_POD_STATES = 3;

const words = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(', ');

function seen(object: ObjectFact | undefined, state: string): Sighting[] {
  if (!object) return [];
  const { source, line, at, undated, kind, name } = object;
  const namespace = 'namespace' in object && object.namespace ? `${object.namespace}/` : '';
  const text = `${kind} ${namespace}${name}: ${object.deleted ? 'deleted' : state}`;
  return [{ source, line, at, undated, text }];
}

const terminating = ({ deletingAt }: ObjectFact): string | false =>
  deletingAt !== undefined && 'Terminating';

const podState = (pod: PodFact): string =>
  words(
    pod.phase,
    terminating(pod),
    pod.node ? `on ${pod.node}` : pod.volumes.length > 0 && 'not scheduled',
  );

function claimState(claim: ClaimFact): string {
  const { requestedBytes = 0, capacityBytes = requestedBytes } = claim;
  const growth =
    requestedBytes > capacityBytes && `${capacityBytes} of ${requestedBytes} bytes requested`;
  return words(claim.phase, terminating(claim), growth);
}

function attachmentStates({
  known: { object, inUseSince, listedSince, forced },
  node,
}: AttachmentView): Sighting[] {
  const deleting = object?.deletingAt !== undefined && 'being deleted';
  const nodeState = words(
    node?.ready === false && 'not Ready',
    node?.outOfService && 'tainted out-of-service',
    `the volume is ${inUseSince === undefined ? 'not ' : ''}in volumesInUse`,
    `${listedSince === undefined ? 'not ' : ''}in volumesAttached`,
  );
  return [
    ...seen(object, words(`attached=${object?.attached} on ${object?.node}`, deleting)),
    ...seen(node, nodeState),
    ...(forced ? [forced] : []),
  ];
}

export function evidenceOf(incident: Incident, { failure, mounts, holders }: Parties): Evidence[] {
  const { rule, volume, here, mount, notes } = incident;
  const isVolumeRule = !here && !mount;
  const started =
    rule === 'provision-stalled'
      ? volume.trails.provision
      : rule === 'resize-stalled'
        ? volume.trails.resize
        : undefined;
  const attachments = new Set([...holders, ...(here ? [here] : [])]);
  const holderPods = holders.flatMap((holder) =>
    holder.mounts.filter(({ pod }) => exists(pod.object)),
  );
  const pods = [...new Set([...mounts, ...holderPods])].flatMap(({ pod }) => pod.object ?? []);
  const said = [
    ...(failure?.evidence ?? started?.started?.evidence ?? []),
    ...(rule === 'teardown-stalled'
      ? (mount?.mount.known.trails.mount?.failure?.evidence.slice(-1) ?? [])
      : []),
    ...[...attachments].flatMap((each) =>
      each === here ? [] : (each.known.trails.detach?.failure?.evidence.slice(-1) ?? []),
    ),
  ];
  const states = [
    ...[...attachments].flatMap(attachmentStates),
    ...(isVolumeRule || rule === 'schedule-blocked' ? volume.claims : []).flatMap((claim) =>
      seen(claim, claimState(claim)),
    ),
    ...(isVolumeRule ? volume.persistentVolumes : []).flatMap((pv) =>
      seen(
        pv,
        words(
          pv.phase,
          terminating(pv),
          pv.reclaimPolicy && `reclaim policy ${pv.reclaimPolicy}`,
          pv.deletingAt !== undefined && pv.finalizers && `finalizers ${pv.finalizers.join(' ')}`,
        ),
      ),
    ),
    ...pods
      .toSorted((a, b) => Number(a.name > b.name) - 0.5)
      .slice(0, MAX_POD_STATES)
      .flatMap((pod) => seen(pod, podState(pod))),
  ];
  const ordered = (list: Sighting[]): Sighting[] =>
    list.toSorted((a, b) => a.at - b.at || Number(a.text > b.text) - Number(a.text < b.text));
  return [...ordered([...new Set(said)]), ...ordered(states), ...notes]
    .slice(0, MAX_EVIDENCE)
    .map(({ source, line, at, undated, text }) => ({
      source,
      line: line ?? null,
      at: undated ? null : new Date(at).toISOString(),
      text,
    }));
}
