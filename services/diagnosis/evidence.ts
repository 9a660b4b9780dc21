// The messages and object states that a finding rests on.
import { exists } from '../../machines/evidence.js';
import type { AttachmentView, Sighting } from '../../machines/knowledge.js';
import type { ObjectFact } from '../../schemas/fact.js';
import type { Evidence } from '../../schemas/finding.js';
import type { Incident } from './incident.js';
import { type Listing, objectText } from './object-text.js';
import type { Parties } from './parties.js';

const MAX_EVIDENCE = 12;
const MAX_POD_STATES = 3;

function seen(object: ObjectFact | undefined, listing?: Listing): Sighting[] {
  if (!object) return [];
  const { source, line, at, undated } = object;
  return [{ source, line, at, undated, text: objectText(object, listing) }];
}

function attachmentStates({
  known: { object, inUseSince, listedSince, forced },
  node,
}: AttachmentView): Sighting[] {
  const listing = { isInUse: inUseSince !== undefined, isAttached: listedSince !== undefined };
  return [...seen(object), ...seen(node, listing), ...(forced ? [forced] : [])];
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
      seen(claim),
    ),
    ...(isVolumeRule ? volume.persistentVolumes : []).flatMap((pv) => seen(pv)),
    ...pods
      .toSorted((a, b) => Number(a.name > b.name) - 0.5)
      .slice(0, MAX_POD_STATES)
      .flatMap((pod) => seen(pod)),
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
