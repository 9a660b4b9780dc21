// The names that the entries' examples share.
export const UID = '1f0c2d3e-4a5b-4c6d-8e7f-901a2b3c4d5e';
export const UNIQUE = 'kubernetes.io/csi/ebs.csi.aws.com^vol-0a1b2c3d4e5f60718';
export const ATTACHMENT = `csi-${'5639abcd'.repeat(8)}`;
export const NAMES = `"pv-1" (UniqueName: "${UNIQUE}")`;
export const ON_NODE = `${NAMES} on node "node-a"`;
export const FOR_POD = `${NAMES} pod "web-0" (UID: "${UID}")`;
export const FROM_POD = `"data" (UniqueName: "${UNIQUE}") pod "${UID}" (UID: "${UID}")`;
