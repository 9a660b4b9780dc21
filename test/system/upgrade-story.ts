// What a collector sends about one troubled cluster before, across and after an upgrade.
import { objectKindSchema } from '../../schemas/fact.js';
import { Cluster } from '../scenarios/cluster.js';
import { timestamp } from '../scenarios/feed.js';
import { Node } from '../scenarios/storage.js';

/** The seconds at which the three parts end. Each ends with a change, so `serve` stores it at once. */
const UPGRADE = 300;
const ALL_STALLED = 450;
const ALL_RECOVERED = 630;

const HEARTBEAT_SECONDS = 10;

const records: { second: number; record: object }[] = [];
const send = (second: number, record: object) =>
  records.push({
    second,
    record: { observedAt: timestamp(second), collector: 'main', ...record },
  });

/** Its records are kept for later, so each volume's story can begin at second 0. */
class RecordedCluster extends Cluster {
  override emit(type: string, object: { kind: string }) {
    send(this.now, { type, object });
  }

  /** Goes back to second 0, with a node that no other story writes to. */
  begin(node: string) {
    this.now = 0;
    return this.node(node);
  }

  node(name: string) {
    return new Node(this, name, `i-${name}`);
  }

  /** A pod that starts at once on a new volume of its name. */
  running(name: string, node: Node, options = {}) {
    const volume = this.volume(name, options);
    return { volume, pod: this.start(this.pod(name, volume).on(node), volume, node) };
  }
}

const inTree = (disk: string) => ({
  inTree: {
    source: { awsElasticBlockStore: { volumeID: `aws://eu-west-1a/${disk}` } },
    uniqueName: `kubernetes.io/aws-ebs/aws://eu-west-1a/${disk}`,
  },
  noVolumeAttachment: true,
});

/** Three pods on two nodes use a volume, and a fourth cannot mount it. */
function sharedVolume(c: RecordedCluster) {
  const [left, right] = [c.begin('shared-1'), c.node('shared-2')];
  const volume = c.volume('shared', { accessMode: 'ReadWriteMany' });
  c.start(c.pod('reader-1', volume).on(left), volume, left);
  c.start(c.pod('reader-2', volume).on(right), volume, right);
  c.at(20).pod('reader-3', volume).on(left).run();
  const fourth = c.at(250).pod('reader-4', volume).on(right);
  c.repeat(252, 460, () => fourth.mountFails(volume));
  c.at(470);
  fourth.run();
}

/** Of a pod's two volumes, one does not mount. */
function stalledMount(c: RecordedCluster) {
  const node = c.begin('db-1');
  const [data, logs] = [c.volume('data'), c.volume('logs')];
  const pod = c.at(10).pod('db', data, logs).on(node);
  data.attach(node);
  logs.attach(node);
  c.repeat(30, ALL_STALLED, () => pod.mountFails(logs));
  c.at(480);
  pod.run();
}

function multiAttach(c: RecordedCluster) {
  const [from, to] = [c.begin('queue-1'), c.node('queue-2')];
  const { volume, pod } = c.running('queue', from);
  const next = c.at(100).pod('queue-next', volume).on(to);
  next.multiAttach(volume, pod);
  c.at(480);
  pod.leave();
  c.at(485);
  volume.release(from);
  c.at(490).start(next, volume, to);
}

/** A node dies, and its volume is detached at `second` though it was never unmounted. */
function forcedDetach(c: RecordedCluster, name: string, second: number) {
  const [dead, spare] = [c.begin(`${name}-1`), c.node(`${name}-2`)];
  const { volume, pod } = c.running(name, dead);
  c.at(second - 60);
  dead.ready('Unknown');
  c.at(second);
  volume.startDetach(dead);
  c.at(second + 2);
  volume.detached(dead);
  c.at(500);
  pod.forceDelete();
  volume.unstage(dead);
  c.at(510).start(c.pod(`${name}-next`, volume).on(spare), volume, spare);
}

/** Only the node's list shows each attempt. One is under way at the upgrade. */
function failingInTreeDetach(c: RecordedCluster, name: string, disk: string, second: number) {
  const node = c.begin(`${name}-1`);
  const { volume, pod } = c.running(name, node, inTree(disk));
  c.at(second);
  pod.leave();
  volume.unstage(node);
  for (let attempt = second; attempt < ALL_STALLED; attempt += 50) {
    c.at(attempt);
    node.list('attached', volume, false);
    c.at(attempt + 45);
    node.list('attached', volume);
  }
  c.at(490);
  node.list('attached', volume, false);
}

/** An attach begins at second `from`, and nothing more is said of it until second `to`. */
function silentAttach(c: RecordedCluster, name: string, from: number, to: number) {
  const node = c.begin(`${name}-1`);
  const volume = c.volume(name);
  const pod = c.at(from).pod(name, volume).on(node);
  volume.startAttach(node);
  c.at(to).start(pod, volume, node);
}

function slowProvisioning(c: RecordedCluster) {
  c.now = 90;
  const volume = c.pendingClaim('pending');
  c.at(ALL_RECOVERED - HEARTBEAT_SECONDS);
  volume.bind();
}

for (const kind of objectKindSchema.options) send(0, { type: 'LIST_START', kind });
for (const kind of objectKindSchema.options) send(0, { type: 'LIST_END', kind });
const c = new RecordedCluster();
sharedVolume(c);
stalledMount(c);
multiAttach(c);
forcedDetach(c, 'forced', 200);
forcedDetach(c, 'just-forced', UPGRADE - 5);
failingInTreeDetach(c, 'in-tree', 'vol-0aaaaaaaaaaaaaaa1', 120);
failingInTreeDetach(c, 'in-tree-later', 'vol-0bbbbbbbbbbbbbbb2', 220);
slowProvisioning(c);
silentAttach(c, 'recovered', 10, 150);
silentAttach(c, 'silent', 240, 520);
// At the upgrade, the start of this attach has been applied, and its charts not yet stepped.
silentAttach(c, 'unstepped', UPGRADE, 530);
// And the end of this one is in the inbox. Were it lost, the attach would stall.
silentAttach(c, 'in-time', 260, UPGRADE + 3);

/** A heartbeat follows the records of the next few seconds, which then wait in the inbox. */
const HEARTBEAT_LAG_SECONDS = 4;
for (let second = 0; second <= ALL_RECOVERED; second += HEARTBEAT_SECONDS) {
  send(second + HEARTBEAT_LAG_SECONDS, { type: 'HEARTBEAT', observedAt: timestamp(second) });
}
records.sort((a, b) => a.second - b.second);

function part(from: number, to: number) {
  const isIn = ({ second }) =>
    second > from + HEARTBEAT_LAG_SECONDS && second <= to + HEARTBEAT_LAG_SECONDS;
  return { clock: timestamp(to), records: records.filter(isIn).map(({ record }) => record) };
}

/** Each part has its watch records, and the cluster's clock once they have been read. */
export const story = {
  beforeUpgrade: part(-Infinity, UPGRADE),
  stalls: part(UPGRADE, ALL_STALLED),
  recovery: part(ALL_STALLED, ALL_RECOVERED),
};
export type Part = typeof story.stalls;
