// One cause is one incident, and two causes are two.
import { describe, expect, test } from '@jest/globals';
import { ApiObject } from './api-object.js';
import { Cluster } from './cluster.js';
import { secret } from './pod.js';
import { DRIVER, Node, Snapshot } from './storage.js';

const UNREGISTERED = `driver name ${DRIVER} not found in the list of registered CSI drivers`;
const SOCKET = `rpc error: code = Unavailable desc = dial unix /var/lib/kubelet/plugins/x/csi.sock: connect: connection refused`;
const BACK_END =
  'rpc error: code = Unavailable desc = dial tcp 192.0.2.1:443: connect: connection refused';

/** Each incident as its culprit and its number of findings. */
function incidentsOf(c) {
  c.tenMinutesOn();
  const incidents = new Map();
  for (const { incident, culprit } of c.findings.values()) {
    const [, count = 0] = incidents.get(incident) ?? [];
    incidents.set(incident, [`${culprit.kind} ${culprit.name}`, count + 1]);
  }
  return [...incidents.values()].map((each) => each.join(': ')).sort();
}

function waitsToAttach(c, name, node, error?, options?) {
  const data = c.volume(name, options);
  c.pod(name, data).on(node);
  data.startAttach(node);
  if (error) data.fails('attach', node, error);
}

function failsToMount(c, name, node, error) {
  const data = c.volume(name);
  data.attach(node);
  c.pod(name, data).on(node).mountFails(data, error);
}

function runsOn(c, name, node) {
  const data = c.volume(name);
  return c.start(c.pod(name, data).on(node), data, node);
}

describe('one incident', () => {
  test('for a dead node', () => {
    const c = new Cluster();
    const pods = ['x', 'y', 'z'].map((name) => runsOn(c, name, c.a));
    c.at(100).a.ready('Unknown');
    for (const pod of pods) pod.delete();
    expect(incidentsOf(c)).toEqual(['Node node-a: 3']);
  });

  test.each([UNREGISTERED, SOCKET])(
    "for one node's plugin, with the silent teardown that came first",
    (error) => {
      const c = new Cluster();
      runsOn(c, 'old', c.a).delete().stop();
      c.at(30);
      for (const name of ['x', 'y']) failsToMount(c, name, c.a, error);
      expect(incidentsOf(c)).toEqual([`NodePlugin ${DRIVER} on node-a: 3`]);
      expect(c.finding('mount-stalled').incident).toBe(c.finding('teardown-stalled').id);
    },
  );

  test('for a plugin that only its CSINode shows to be gone', () => {
    const c = new Cluster();
    new ApiObject(c, 'CSINode', 'node-a').write({ spec: { drivers: null } });
    for (const name of ['x', 'y']) runsOn(c, name, c.a).delete().stop();
    expect(incidentsOf(c)).toEqual([`NodePlugin ${DRIVER} on node-a: 2`]);
    expect(c.finding('teardown-stalled').cause).toMatch(/not registered on node-a/);
  });

  test('for a plugin that is gone from many nodes', () => {
    const c = new Cluster();
    for (const name of ['p', 'q', 'r', 's'])
      failsToMount(c.at(c.now + 10), name, new Node(c, name, `i-${name}`), UNREGISTERED);
    expect(incidentsOf(c)).toEqual([`Driver ${DRIVER}: 4`]);
  });

  test('for a controller that answers nothing', () => {
    const c = new Cluster();
    waitsToAttach(c, 'x', c.a);
    waitsToAttach(c.at(20), 'y', c.b);
    c.pendingClaim('z');
    expect(incidentsOf(c)).toEqual([`Driver ${DRIVER}: 3`]);
  });

  test('for a back end that cannot be reached, whatever the step', () => {
    const c = new Cluster();
    waitsToAttach(c, 'x', c.a, BACK_END);
    c.pendingClaim('y').claim.event('ProvisioningFailed', BACK_END);
    expect(incidentsOf(c)).toEqual([`Driver ${DRIVER}: 2`]);
  });

  test('for an unknown error that differs only in names', () => {
    const c = new Cluster();
    waitsToAttach(c, 'x', c.a, 'cannot attach vol-0123abc to node-a: the array is sulking');
    waitsToAttach(c, 'y', c.b, 'cannot attach vol-0456def to node-b: the array is sulking');
    expect(incidentsOf(c)).toEqual([`Driver ${DRIVER}: 2`]);
  });

  test('for a Secret that many pods lack', () => {
    const c = new Cluster();
    for (const node of [c.a, c.b])
      c.pod(node.name, secret('tls')).on(node).mountFails('tls', 'secret "tls" not found');
    expect(incidentsOf(c)).toEqual(['Secret shop/tls: 2']);
  });

  test('for mounts that go stale together', () => {
    const c = new Cluster();
    const pods = ['x', 'y', 'z'].map((name) => runsOn(c, name, c.a));
    c.repeat(100, 700, () => {
      for (const pod of pods)
        pod.kubelet('VolumeConditionAbnormal', `Volume ${pod.name}: stale file handle`);
    });
    expect(incidentsOf(c)).toEqual([`Driver ${DRIVER}: 3`]);
  });

  test('for a snapshot controller that is down, which is no fault of the driver', () => {
    const c = new Cluster();
    for (const name of ['x', 'y', 'z']) new Snapshot(c, name, c.volume(name));
    expect(incidentsOf(c)).toEqual(['Controller snapshot controller: 3']);
  });

  test("for one volume's chain", () => {
    const c = new Cluster();
    const data = c.volume('data');
    c.start(c.pod('web', data).on(c.a), data, c.a).forceDelete();
    c.pod('next', data).on(c.b).multiAttach(data);
    expect(incidentsOf(c)).toEqual(['Volume pv-data: 2']);
  });
});

describe('two incidents', () => {
  test('for two errors on one node in one minute', () => {
    const c = new Cluster();
    failsToMount(c, 'x', c.a, 'the array is sulking');
    failsToMount(c, 'y', c.a, 'the key is wrong');
    expect(incidentsOf(c)).toEqual(['Volume pv-x: 1', 'Volume pv-y: 1']);
  });

  test('for two damaged file systems', () => {
    const c = new Cluster();
    for (const name of ['x', 'y'])
      failsToMount(c, name, c.a, "'fsck' found errors on device /dev/vdb");
    expect(incidentsOf(c)).toHaveLength(2);
  });

  test('for two silent teardowns on one node', () => {
    const c = new Cluster();
    for (const name of ['x', 'y']) runsOn(c, name, c.a).delete().stop();
    expect(incidentsOf(c)).toHaveLength(2);
  });

  test('for two drivers', () => {
    const c = new Cluster();
    waitsToAttach(c, 'x', c.a, BACK_END);
    waitsToAttach(c, 'y', c.a, BACK_END, { driver: 'other.example.com' });
    expect(incidentsOf(c)).toEqual([`Driver ${DRIVER}: 1`, 'Driver other.example.com: 1']);
  });

  test("for a missing Secret beside a node's broken plugin", () => {
    const c = new Cluster();
    failsToMount(c, 'x', c.a, UNREGISTERED);
    c.pod('y', secret('tls')).on(c.a).mountFails('tls', 'secret "tls" not found');
    expect(incidentsOf(c)).toEqual([`NodePlugin ${DRIVER} on node-a: 1`, 'Secret shop/tls: 1']);
  });

  test('for a fault that was there before its node died', () => {
    const c = new Cluster();
    failsToMount(c, 'x', c.a, 'the key is wrong');
    const web = runsOn(c, 'y', c.a);
    c.at(600).a.ready('Unknown');
    web.delete();
    expect(incidentsOf(c)).toEqual(['Node node-a: 1', 'Volume pv-x: 1']);
  });

  test('for an outage that begins hours after one volume began to hang', () => {
    const c = new Cluster();
    waitsToAttach(c, 'old', c.a);
    c.at(10_000);
    for (const name of ['x', 'y']) waitsToAttach(c, name, c.b);
    expect(incidentsOf(c)).toEqual([`Driver ${DRIVER}: 2`, 'Volume pv-old: 1']);
  });

  test('for a Secret that went missing just before its node died', () => {
    const c = new Cluster();
    const web = runsOn(c, 'x', c.a);
    c.at(70).pod('y', secret('tls')).on(c.a).mountFails('tls', 'secret "tls" not found');
    c.at(100).a.ready('Unknown');
    web.delete();
    expect(incidentsOf(c)).toEqual(['Node node-a: 1', 'Secret shop/tls: 1']);
  });

  test('for a silent snapshotter, and attaches that hang later', () => {
    const c = new Cluster();
    for (const name of ['p', 'q', 'r']) new Snapshot(c, name, c.volume(name)).accepted();
    c.at(900);
    for (const name of ['x', 'y']) waitsToAttach(c, name, c.a);
    expect(incidentsOf(c)).toEqual([`Driver ${DRIVER}: 2`, `Driver ${DRIVER}: 3`]);
  });

  test('for two NFS servers', () => {
    const c = new Cluster();
    for (const name of ['x', 'y'])
      failsToMount(
        c,
        name,
        c.a,
        `mount -t nfs ${name}.example.com:/data /mnt Output: mount.nfs: Connection timed out`,
      );
    expect(incidentsOf(c)).toHaveLength(2);
  });

  test('for a resize and an attach of one volume', () => {
    const c = new Cluster();
    const data = c.volume('data');
    c.pod('web', data).on(c.a);
    data.startAttach(c.a);
    data.fails('attach', c.a);
    data.request('2Gi');
    expect(incidentsOf(c)).toEqual(['Volume pv-data: 1', 'Volume pv-data: 1']);
  });
});

test('configured labels come from the claim, or else its namespace', () => {
  const alertLabels = ['team', 'example.com/tier', 'severity'];
  const c = new Cluster({ config: { alertLabels } });
  const labels = { team: 'shop', 'example.com/tier': 'gold', other: 'x' };
  new ApiObject(c, 'Namespace', 'shop').write({ metadata: { labels } });
  c.pendingClaim('data').claim.write({ metadata: { labels: { team: 'dba', severity: 'low' } } });
  c.tenMinutesOn();
  expect(c.finding('provision-stalled').labels).toEqual({
    cluster: 'default',
    rule: 'provision-stalled',
    volume: 'shop/data',
    namespace: 'shop',
    severity: 'warning',
    team: 'dba',
    example_com_tier: 'gold',
    label_severity: 'low',
  });
});
