// The attach/detach controller's way back. None of it is ever an Event.
import { type Entry, forVolume, ON_NODE, proves, UNIQUE } from './entry.js';

const STARTED = /(?:attacherDetacher|operationExecutor)\.DetachVolume started|Started DetachVolume/;
const KEYS = `node="node-a" volumeName="${UNIQUE}"`;

export const DETACH_ENTRIES: Entry[] = [
  {
    ...forVolume(STARTED, 'persistentVolume', /maxWaitForUnmountDuration|not safe to detach/),
    proves: proves('detach', 'started', 'forced'),
    example: `attacherDetacher.DetachVolume started for volume ${ON_NODE} This volume is not safe to detach, but maxWaitForUnmountDuration 6m0s expired, force detaching`,
  },
  {
    ...forVolume(
      new RegExp(`${STARTED.source}|Verified volume is safe to detach`),
      'persistentVolume',
    ),
    proves: proves('detach', 'started'),
    example: `Verified volume is safe to detach for volume ${ON_NODE} `,
  },
  {
    pattern: /^Verified volume is safe to detach\. Volume /,
    keywords: ['volume'],
    operationOn: 'persistentVolume',
    proves: proves('detach', 'started'),
    example: `Verified volume is safe to detach. Volume "${UNIQUE}" (spec.Name: "pv-1") from node "node-a"`,
  },
  {
    pattern: /^attacherDetacher\.DetachVolume started: node has out-of-service taint/,
    keywords: ['Volume'],
    needs: ['uniqueName'],
    proves: proves('detach', 'started', 'outOfService'),
    example: `"attacherDetacher.DetachVolume started: node has out-of-service taint, force detaching" ${KEYS}`,
  },
  {
    pattern: /^attacherDetacher\.DetachVolume started: this volume is not safe to detach/,
    keywords: ['volume'],
    needs: ['uniqueName'],
    proves: proves('detach', 'started', 'forced'),
    example: `"attacherDetacher.DetachVolume started: this volume is not safe to detach, but maxWaitForUnmountDuration expired, force detaching" duration="6m0s" ${KEYS}`,
  },
  {
    pattern: /^attacherDetacher\.DetachVolume started/,
    keywords: ['Volume'],
    needs: ['uniqueName'],
    proves: proves('detach', 'started'),
    example: `"attacherDetacher.DetachVolume started" ${KEYS}`,
  },
  {
    ...forVolume(/DetachVolume\.Detach succeeded/, 'persistentVolume'),
    proves: proves('detach', 'succeeded'),
    example: `DetachVolume.Detach succeeded for volume ${ON_NODE} `,
  },
  {
    ...forVolume(
      /(?:attacherDetacher\.)?DetachVolume(?:\.\w{1,60})? failed(?: to start)?|Cannot trigger detach|Cannot detach volume because it is still mounted/,
      'persistentVolume',
    ),
    proves: proves('detach', 'failed'),
    example: `DetachVolume.Detach failed for volume ${ON_NODE} : the volume is stuck in state "detaching"`,
  },
  {
    pattern: /^Cannot detach volume because it is still mounted/,
    keywords: ['volume'],
    needs: ['uniqueName'],
    proves: proves('detach', 'failed'),
    example: `"Cannot detach volume because it is still mounted" ${KEYS}`,
  },
  {
    ...forVolume(
      /Node not found on API server\. DetachVolume will skip safe to detach check/,
      'persistentVolume',
    ),
    proves: proves('detach', 'noted'),
    example: `Node not found on API server. DetachVolume will skip safe to detach check for volume ${ON_NODE} `,
  },
  {
    pattern: /^VerifyVolumesAreAttached(?:\.\w{1,40})? determined volume /,
    keywords: ['volume'],
    operationOn: 'persistentVolume',
    proves: proves('detach', 'succeeded', 'outOfBand'),
    example: `VerifyVolumesAreAttached determined volume "${UNIQUE}" (spec.Name: "pv-1") is no longer attached to node "node-a", therefore it was marked as detached.`,
  },
];
