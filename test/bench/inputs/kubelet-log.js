// A busy kubelet's log, in which one line in a hundred is about a volume.
import { PROFILES } from '../../../dist/machines/model/cluster.js';
import { uidOf, wordsOf } from '../../../dist/machines/model/manifests.js';
import { Random } from '../../../dist/services/verify/simulator/random.js';
import { cached } from './cache.js';
import { START_AT } from './copies.js';

const LINES_PER_VOLUME_LINE = 100;
const LINE_MS = 50;
const VOLUMES_PER_FAULT = 20;
/** Volume lines are 5 s apart, so these failures outlast the timeout of 2 minutes. */
const FAILURES = 30;
const PODS = 110;

/** Each with its weight. They are as kubelet writes them at `-v=2` and `-v=3`. */
const CHATTER = [
  [
    10,
    'I',
    'kubelet.go:2542',
    (p) => `"SyncLoop (probe)" probe="readiness" status="ready" pod="${p.name}"`,
  ],
  [4, 'I', 'kubelet.go:2428', (p) => `"SyncLoop UPDATE" source="api" pods=["${p.name}"]`],
  [
    20,
    'I',
    'prober.go:116',
    (p) =>
      `"Probe succeeded" probeType="Liveness" pod="${p.name}" podUID="${p.uid}" containerName="app"`,
  ],
  [
    12,
    'I',
    'prober.go:107',
    (p) =>
      `"Probe failed" probeType="Readiness" pod="${p.name}" podUID="${p.uid}" containerName="app" probeResult="failure" output="Get \\"http://10.244.3.${p.index}:8080/healthz\\": context deadline exceeded (Client.Timeout exceeded while awaiting headers)"`,
  ],
  [8, 'I', 'scope.go:117', (p) => `"RemoveContainer" containerID="${p.container}"`],
  [
    6,
    'I',
    'generic.go:334',
    (p) =>
      `"Generic (PLEG): container finished" podID="${p.uid}" containerID="${p.container}" exitCode=1`,
  ],
  [
    6,
    'E',
    'dns.go:153',
    () =>
      '"Nameserver limits exceeded" err="Nameserver limits were exceeded, some nameservers have been omitted, the applied nameserver line is: 10.0.0.2 10.0.0.3 10.0.0.4"',
  ],
  [
    6,
    'I',
    'status_manager.go:874',
    (p) =>
      `"Patch status for pod" pod="${p.name}" podUID="${p.uid}" patch="{\\"metadata\\":{\\"uid\\":\\"${p.uid}\\"},\\"status\\":{\\"conditions\\":[{\\"status\\":\\"True\\",\\"type\\":\\"Ready\\"}]}}"`,
  ],
  [
    5,
    'I',
    'httplog.go:132',
    (p) =>
      `"HTTP" verb="GET" URI="/metrics/cadvisor" latency="${p.index}.204ms" userAgent="Prometheus/2.53.0" audit-ID="" srcIP="10.244.0.9:41862" resp=200`,
  ],
  [5, 'I', 'eviction_manager.go:359', () => '"Eviction manager: no resources are starved"'],
];

/** These prove that a pod's volumes are mounted, so each is a fact. */
const RESTARTS = [
  [
    14,
    'I',
    'kubelet.go:2453',
    (p) =>
      `"SyncLoop (PLEG): event for pod" pod="${p.name}" event={"ID":"${p.uid}","Type":"ContainerStarted","Data":"${p.container}"}`,
  ],
  [
    4,
    'E',
    'pod_workers.go:1301',
    (p) =>
      `"Error syncing pod, skipping" err="failed to \\"StartContainer\\" for \\"app\\" with CrashLoopBackOff: \\"back-off 5m0s restarting failed container=app pod=${p.name.split('/')[1]}_${p.name.split('/')[0]}(${p.uid})\\"" pod="${p.name}" podUID="${p.uid}"`,
  ],
];

function chatterOf(kinds) {
  const random = new Random('kubelet');
  const pods = Array.from({ length: PODS }, (_, index) => ({
    index,
    name: `team-${index % 12}/api-6d4cf56db6-${(index + 36 ** 4).toString(36)}`,
    uid: uidOf(0xa0000000 + index, 2),
    container: Array.from({ length: 64 }, () => random.whole(0, 16).toString(16)).join(''),
  }));
  const lines = kinds.flatMap(([share, level, place, text]) =>
    pods.flatMap((pod) => Array(share).fill([level, place, text(pod)])),
  );
  return () => random.pick(lines);
}

function lifeOf({ namespace, pv, uniqueName, pod, podUid }, failures) {
  const subject = `volume "${pv}" (UniqueName: "${uniqueName}") pod "${pod}" (UID: "${podUid}")`;
  const said = (place, text) => ['I', place, `${JSON.stringify(text)} pod="${namespace}/${pod}"`];
  const failure = `Operation for "{volumeName:${uniqueName} podName: nodeName:}" failed. No retries permitted until @RETRY +0000 UTC m=+18.729107727 (durationBeforeRetry 4s). Error: MountVolume.MountDevice failed for ${subject} : rpc error: code = Internal desc = wrong fs type, bad option, bad superblock`;
  return [
    said(
      'reconciler_common.go:251',
      `operationExecutor.VerifyControllerAttachedVolume started for ${subject} `,
    ),
    said(
      'operation_generator.go:1469',
      `Controller attach succeeded for ${subject} device path: ""`,
    ),
    said('reconciler_common.go:225', `operationExecutor.MountVolume started for ${subject} `),
    ...Array(failures).fill(['E', 'nestedpendingoperations.go:348', failure]),
    said(
      'operation_generator.go:557',
      `MountVolume.MountDevice succeeded for ${subject} device mount path "/var/lib/kubelet/plugins/kubernetes.io/csi/disk.csi.example.com/globalmount"`,
    ),
    said('operation_generator.go:615', `MountVolume.SetUp succeeded for ${subject} `),
    [
      'I',
      'reconciler_common.go:163',
      JSON.stringify(
        `operationExecutor.UnmountVolume started for volume "data" (UniqueName: "${uniqueName}") pod "${podUid}" (UID: "${podUid}") `,
      ),
    ],
    [
      'I',
      'operation_generator.go:781',
      `UnmountVolume.TearDown succeeded for volume "${uniqueName}" (OuterVolumeSpecName: "data") pod "${podUid}" (UID: "${podUid}"). InnerVolumeSpecName "${pv}". PluginName "kubernetes.io/csi", VolumeGIDValue ""`,
    ],
    [
      'I',
      'operation_generator.go:895',
      `UnmountDevice succeeded for volume "${pv}" (UniqueName: "${uniqueName}") on node "node-a"`,
    ],
  ];
}

/** A volume takes about 210 kB. */
export const kubeletLog = (volumes, { withRestarts = false } = {}) =>
  cached(`kubelet-${withRestarts ? 'restarts' : 'calm'}-${volumes}.log`, () => {
    const all = Array.from({ length: volumes }, (_, serial) => ({
      ...wordsOf({ serial, profile: PROFILES[0] }),
      failures: serial % VOLUMES_PER_FAULT === 0 ? FAILURES : 0,
    }));
    function* lines() {
      const chatter = chatterOf(withRestarts ? [...CHATTER, ...RESTARTS] : CHATTER);
      let at = START_AT;
      const line = ([level, place, text]) => {
        at += LINE_MS;
        const time = new Date(at).toISOString();
        return `${level}${time.slice(5, 7)}${time.slice(8, 10)} ${time.slice(11, 23)}000    1412 ${place}] ${text}`;
      };
      for (const entry of all.flatMap((words) => lifeOf(words, words.failures))) {
        for (let count = 1; count < LINES_PER_VOLUME_LINE; count++) yield line(chatter());
        const retryTime = new Date(at + 4000).toISOString().slice(0, 23).replace('T', ' ');
        yield line(entry).replace('@RETRY', retryTime);
      }
    }
    const faults = all
      .filter(({ failures }) => failures > 0)
      .map(({ pv, namespace, pod }) => ({
        rule: 'mount-stalled',
        volume: pv,
        claim: `${namespace}/data`,
        subject: `${namespace}/${pod}`,
      }));
    return { lines: lines(), faults };
  });
