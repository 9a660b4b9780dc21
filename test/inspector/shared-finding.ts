import { recording } from '../monitor/support.js';

/** The same object for a second claim, `logs`, with a PV, disk and VolumeAttachment of its own. */
const twinOf = (value) =>
  JSON.parse(
    JSON.stringify(value)
      .replaceAll('"data"', '"logs"')
      .replaceAll('34bd5230', 'ffff0000')
      .replaceAll('csi-2674', 'csi-ffff'),
  );

/** A pod that is not cleaned up. Its claims `app-16/data` and `app-16/logs` share the finding. */
export const sharedFindingRecords = () =>
  recording('unpublish-fails-terminating').flatMap((record) => {
    const { kind, spec, status } = record.object;
    const doubled = (list) => list?.push(twinOf(list[0]));
    if (kind === 'Pod') [spec.volumes, spec.containers[0].volumeMounts].forEach(doubled);
    if (kind === 'Node') [status.volumesInUse, status.volumesAttached].forEach(doubled);
    return /Volume/.test(kind) ? [record, twinOf(record)] : record;
  });
