// Lists a volume's chart instances, each with the facts that its chart reads.
import type { Chart } from '../../../machines/chart.js';
import { podLabel } from '../../../machines/rules/common.js';
import type { ChartName } from '../../../schemas/inspector.js';
import { CHARTS } from '../../monitor/judge.js';
import type { Judged } from '../../monitor/observer.js';
import type { AttachmentRecord, Instance, MountRecord } from '../../monitor/records.js';

export interface Placed {
  /** The same for as long as the instance lasts. It starts with the chart's name. */
  key: string;
  name: ChartName;
  chart: Chart<unknown>;
  instance: Instance;
  node?: string;
  pod?: string;
  facts(): unknown;
}

export function instancesOf({ volume: record, views }: Judged): Placed[] {
  const volume = views.volume(record);
  const placed: Placed[] = [
    { key: 'volume', name: 'volume', chart: CHARTS.volume, instance: record, facts: () => volume },
  ];
  for (const here of volume.attachments) {
    const instance = here.known as AttachmentRecord;
    placed.push({
      key: `attachment:${instance.node}`,
      name: 'attachment',
      chart: CHARTS.attachment,
      instance,
      node: here.nodeName,
      facts: () => ({ volume, here }),
    });
  }
  for (const mount of volume.mounts) {
    const instance = mount.known as MountRecord;
    placed.push({
      key: `mount:${instance.podId}`,
      name: 'mount',
      chart: CHARTS.mount,
      instance,
      node: mount.pod.node ?? mount.attachment?.nodeName,
      pod: podLabel(mount.pod),
      facts: () => views.mount(volume, mount),
    });
  }
  return placed;
}
