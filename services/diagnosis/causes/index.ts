// Every known error. Ingest takes a failure's class from here, and the diagnosis its cause.
import { ANY_DRIVER } from './any-driver.js';
import { AWS_EBS } from './aws-ebs.js';
import { AZURE_DISK } from './azure-disk.js';
import { CEPH } from './ceph.js';
import { CINDER } from './cinder.js';
import { CONTROLLERS } from './controllers.js';
import { CSI } from './csi.js';
import type { Explanation, KnownError } from './entry.js';
import { MOUNT, UNMOUNT } from './file-system.js';
import { GCE_PD } from './gce-pd.js';
import { ISCSI } from './iscsi.js';
import { KUBELET } from './kubelet.js';
import { LONGHORN } from './longhorn.js';
import { NFS } from './nfs.js';
import { SCHEDULER } from './scheduler.js';
import { VSPHERE } from './vsphere.js';

/** The first match gives the cause, so a specific wording stands before a loose one. */
export const KNOWN_ERRORS: readonly KnownError[] = [
  ...KUBELET,
  ...CSI,
  ...MOUNT,
  ...NFS,
  ...ISCSI,
  ...UNMOUNT,
  ...AWS_EBS,
  ...GCE_PD,
  ...AZURE_DISK,
  ...CINDER,
  ...VSPHERE,
  ...CEPH,
  ...LONGHORN,
  ...CONTROLLERS,
  ...SCHEDULER,
  ...ANY_DRIVER,
];

type ExplainedError = KnownError & Explanation;

export const EXPLAINED_ERRORS: readonly ExplainedError[] = KNOWN_ERRORS.filter(
  (error) => error.cause !== undefined,
);

export interface Recognised {
  error: ExplainedError;
  name?: string;
}

export function recognise(message: string): Recognised | undefined {
  for (const error of EXPLAINED_ERRORS) {
    const match = error.pattern.exec(message);
    if (match) return { error, name: match[1] };
  }
  return undefined;
}
