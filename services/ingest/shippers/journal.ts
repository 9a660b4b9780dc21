// Entries as `journalctl -o json` gives them.
import { journalEntrySchema } from '../../../schemas/shippers.js';
import { contextOf, shipperShape } from './context.js';
import { readLogText } from './log-text.js';

const KUBERNETES_UNIT = /kube|k3s|k0s|rke2|microshift/;
const LEFT_OUT = 'journalctl left out a message of over 4096 bytes; run it with --all';

export const journalShape = shipperShape(
  // Vector keeps the journal's time, but renames the message.
  (value) => '__REALTIME_TIMESTAMP' in value && !('message' in value),
  journalEntrySchema,
  (entry, outer) => {
    const unit = entry._SYSTEMD_UNIT ?? entry.SYSLOG_IDENTIFIER ?? undefined;
    if (entry.MESSAGE === null && KUBERNETES_UNIT.test(unit ?? ''))
      return [{ unreadable: LEFT_OUT }];
    return readLogText(entry.MESSAGE ?? '', {
      cluster: contextOf(entry, outer).cluster,
      observedAt: entry.__REALTIME_TIMESTAMP,
      host: outer.host ?? entry._HOSTNAME ?? undefined,
      unit,
    });
  },
);
