import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { factSchema } from '../../schemas/fact.js';
import { TextReader } from '../../services/ingest/text/reader.js';

const NOW = Date.parse('2026-03-01T12:00:00Z');
const ago = (seconds) => NOW - seconds * 1000;
const PV = 'pvc-0a1b2c3d-1111-2222-3333-444455556666';
const FAILED = `MountVolume.SetUp failed for volume "${PV}" : rpc error: code = Internal desc = no luck`;

function read(text) {
  const result = { facts: [], unreadable: [], contentAt: 0 };
  const reader = new TextReader({
    onReading(reading, line) {
      const facts = reading.facts({ v: 1, cluster: 'c', at: NOW, source: 'paste', line });
      for (const fact of facts) factSchema.parse(fact);
      result.facts.push(...facts);
      result.contentAt = Math.max(result.contentAt, reading.contentAt() ?? 0);
    },
    onUnreadable: (line, reason) => result.unreadable.push([line, reason]),
    onOther() {},
  });
  for (const line of text.split('\n')) reader.push(line);
  reader.end();
  return result;
}
const factsOf = (text) => read(text).facts;
const kindsOf = (text) => factsOf(text).map(({ kind }) => kind);
const eachLine = (text, change) => text.split('\n').map(change).join('\n');

describe('Event rows', () => {
  const series = { firstAt: ago(600), lastAt: ago(120), count: 7 };
  const once = { firstAt: ago(120), lastAt: ago(120) };
  const named = { pod: { name: 'web' } };
  const nameless = { pod: { anonymous: 'paste:1' } };
  const node = { node: 'n1' };
  test.each([
    [
      '1.2',
      `10m  2m  7  web  Pod   Warning  FailedMount  {kubelet n1}  ${FAILED}`,
      [series, named, node],
    ],
    [
      '1.8',
      `2m 10m 7 web.15a1b2c3d4e5f607 Pod Warning FailedMount kubelet, n1 ${FAILED}`,
      [series, named, node],
    ],
    ['1.12', `2m   Warning   FailedMount   Pod   ${FAILED}`, [once, nameless]],
    ['current', `2m   Warning   FailedMount   pod/web   ${FAILED}`, [once, named]],
    [
      '-A',
      `shop  2m  Warning  FailedMount  pod/web  ${FAILED}`,
      [{ pod: { namespace: 'shop', name: 'web' } }],
    ],
    [
      'wide',
      `2m  Warning  FailedMount  pod/web    kubelet, n1  ${FAILED}   10m   7   web.15a1b2c3d4e5f607`,
      [series, named, node],
    ],
    [
      'kubectl events',
      `2m (x7 over 10m)  Warning  FailedMount  Pod/web  ${FAILED}`,
      [series, named],
    ],
    [
      'old describe',
      `  10m\t2m\t7\t{kubelet n1}\t\tWarning\tFailedMount\t${FAILED}`,
      [series, nameless, node],
    ],
    [
      'describe',
      `  Warning  FailedMount  2m (x7 over 10m)  kubelet, n1  ${FAILED}`,
      [series, nameless, node],
    ],
    [
      'clock skew',
      `Warning FailedMount <invalid> (x7 over 10m) kubelet ${FAILED}`,
      [{ firstAt: ago(600), lastAt: NOW }],
    ],
    [
      'dates, no Type',
      `Sun, 01 Mar 2026 11:50:00 +0000\tSun, 01 Mar 2026 11:58:00 +0000\t7\t{kubelet n1}\t\tfailedMount\t${FAILED}`,
      [series, node],
    ],
    ['Lens', `Warning\t${FAILED}\tshop\tPod: web\tkubelet n1\t7\t10m\t2m`, [series, named, node]],
    ['Rancher', `Warning FailedMount ${FAILED} 2 minutes ago`, [once]],
  ])('%s', (_, row, expected) => {
    const common = { via: 'event', step: 'mount', outcome: 'failed', text: FAILED };
    expect(factsOf(row)).toMatchObject([Object.assign(common, ...expected)]);
  });

  test('rows run together among prose', () => {
    const row = (name) => `2m 10m 7 ${name} Pod Warning FailedMount kubelet, n1 ${FAILED}`;
    expect(factsOf(`we see ${row('a')} ${row('b')}`)).toMatchObject([
      { pod: { name: 'a' }, text: FAILED },
      { pod: { name: 'b' }, text: FAILED },
    ]);
  });

  test.each([62, 75, 90])('a row that a terminal wrapped at column %d', (width) => {
    const row = `  Warning  FailedMount  2m (x7 over 10m)  kubelet  ${FAILED}`;
    const wrapped = row.match(new RegExp(`.{1,${width}}`, 'g')).join('\n');
    expect(factsOf(wrapped)).toMatchObject([{ volume: { specName: PV }, ...series }]);
  });

  test('any row can name the pod, and equal ages keep their order', () => {
    const [failed, scheduled] = factsOf(
      `Warning  FailedMount  5m  kubelet  ${FAILED}\nNormal  Scheduled  5m  default-scheduler  Successfully assigned shop/web to n1`,
    );
    expect(failed.pod).toEqual({ namespace: 'shop', name: 'web' });
    expect([failed.lastAt, scheduled.lastAt]).toEqual([ago(300) - 1, ago(300)]);
  });

  test('a command names the subject of one table, and its grep pattern is no message', () => {
    const table = `Events:\n  Warning  FailedMount  5m  kubelet  ${FAILED}`;
    const text = `$ journalctl | grep '${FAILED}'\nme@box:~$ kubectl -n shop describe po web\n${table}\n${table}`;
    expect(factsOf(text).map(({ pod }) => pod)).toEqual([
      { namespace: 'shop', name: 'web' },
      { anonymous: 'paste:6' },
    ]);
  });

  test('the rows of a nameless claim are about one volume', () => {
    const facts = factsOf(
      `Normal  Provisioning  9m  x.csi.io_a_b  External provisioner is provisioning volume for claim "shop/data"
Warning  ProvisioningFailed  8m  x.csi.io_a_b  failed to provision volume with StorageClass "fast": no room`,
    );
    const claim = { namespace: 'shop', name: 'data' };
    expect(facts.map(({ volume }) => volume.claim)).toEqual([claim, claim]);
  });
});

const DESCRIBED_POD = `Name:         web-5d8-x
Namespace:    shop
Node:         n1/192.0.2.1
Start Time:   Sun, 01 Mar 2026 12:50:00 +0100
Labels:       pod-template-hash=5d8
Status:       Terminating (lasts 3m)
Controlled By:  ReplicaSet/web-5d8
Containers:
  app:
    State:          Running
      Started:      Sun, 01 Mar 2026 12:51:00 +0100
    Environment:
      NOTE:  ${FAILED} hunter2
    Mounts:
      /data from data (rw)
Volumes:
  data:
    Type:       PersistentVolumeClaim (a reference to a PersistentVolumeClaim)
    ClaimName:  store
Events:
  Type    Reason     Age  From               Message
  ----    ------     ---  ----               -------
  Normal  Scheduled  10m  default-scheduler  Successfully assigned shop/web-5d8-x to n1`;

describe('describe and get', () => {
  test('a pod, dated by its Scheduled Event, without its env', () => {
    const { facts, contentAt } = read(DESCRIBED_POD);
    expect(facts).toMatchObject([
      {
        kind: 'Pod',
        node: 'n1',
        workload: 'Deployment/web',
        running: true,
        startedAt: ago(540),
        deletingAt: ago(180),
        volumes: [{ name: 'data', claim: 'store' }],
      },
      { step: 'schedule' },
    ]);
    expect(contentAt).toBe(NOW);
    expect(JSON.stringify(facts)).not.toContain('hunter2');
  });

  test.each([
    ['Used By:  <none>', []],
    ['Mounted By:  a\n             b', ['a', 'b']],
    ['', undefined],
  ])('a claim with %j', (users, usedBy) => {
    const [claim] = factsOf(`Name:  data\nStatus:  Bound\nVolume:  ${PV}\n${users}`);
    expect([claim.volumeName, claim.usedBy, claim.storageClass]).toEqual([PV, usedBy, undefined]);
  });

  test('a PV and an attachment', () => {
    expect(
      factsOf(`Name:  ${PV}\nStatus:  Released\nClaim:  shop/data\nSource:\n  Type:  CSI (a source)\n  Driver:  d\n  VolumeHandle:  h

Name:  csi-ab\nKind:  VolumeAttachment\nSpec:\n  Node Name:  n1\nStatus:\n  Attached:  true\n  Detach Error:\n    Message:  busy\n    Time:  2026-03-01T11:59:00Z`),
    ).toMatchObject([
      { phase: 'Released', claim: { name: 'data' }, uniqueName: 'kubernetes.io/csi/d^h' },
      { kind: 'VolumeAttachment', node: 'n1', attached: true },
      { step: 'detach', outcome: 'failed', text: 'busy', lastAt: ago(60) },
    ]);
  });

  test("a claim's conditions alone", () => {
    const date = 'Sun, 01 Mar 2026 11:50:00 +0000';
    const text = `Conditions:\n  ControllerResizeError  True  ${date}  ${date}   cannot grow volume "d-1"`;
    expect(factsOf(text)).toMatchObject([
      { step: 'resize', firstAt: ago(600), volume: { diskId: 'd-1' } },
    ]);
  });

  test.each([
    ['web  1/1  Running  2 (5m ago)  1h', { running: true, createdAt: ago(3600) }],
    [
      'shop  web  0/1  ImagePullBackOff  0  1h  10.0.0.1  n1  <none>',
      { namespace: 'shop', sandboxed: true, node: 'n1' },
    ],
    ['web  0/1  Completed  0  1h', { phase: 'Succeeded', terminated: true }],
    [`data  Bound  ${PV}  1Gi  RWO  fast  <unset>  1h`, { volumeName: PV, storageClass: 'fast' }],
    [
      'NAME  STATUS  VOLUME  AGE\ndata  Pending     fast  1h',
      { phase: 'Pending', storageClass: 'fast' },
    ],
    [
      `${PV}  1Gi  RWO  Delete  Released  shop/data  fast  1h`,
      { phase: 'Released', claim: { name: 'data' } },
    ],
    [`csi-ab12  d.csi.io  ${PV}  n1  true  1h`, { node: 'n1', attached: true }],
  ])('the row %j', (row, fact) => expect(factsOf(row)).toMatchObject([fact]));

  test('a Terminating pod runs only while it is ready, and a namespace is no claim', () => {
    const facts = factsOf(
      'a  0/1  Terminating  0  1h\nb  1/1  Terminating  0  1h\nshop  Terminating  5d',
    );
    expect(facts.map(({ running, deletingAt }) => [running, deletingAt])).toEqual([
      [undefined, NOW],
      [true, NOW],
    ]);
  });
});

const metadata = { name: 'web', namespace: 'shop', creationTimestamp: '2026-03-01T11:00:00Z' };
const pod = { kind: 'Pod', metadata, spec: { containers: [{ args: ['a\n\n```\nb'] }] } };
const event = {
  kind: 'Event',
  metadata,
  involvedObject: { kind: 'Pod', name: 'web' },
  message: FAILED,
};
const list = { apiVersion: 'v1', items: [event, { kind: 'Secret', metadata }, pod], kind: 'List' };

describe('objects', () => {
  test.each([
    ['YAML', dump(list, { noRefs: true })],
    ['YAML as kubectl indents it', dump(list, { noRefs: true, seqNoIndent: true })],
    ['JSON', JSON.stringify(list, null, 4)],
    ['JSON on one line', JSON.stringify(list)],
  ])('a List in %s, among prose', (_, text) => {
    expect(read(`Here it is:\n${text}\nAny ideas?`)).toMatchObject({
      facts: [
        { kind: 'Pod', via: 'snapshot' },
        { kind: 'List', of: 'Pod', namespace: 'shop' },
        { kind: 'Report' },
      ],
      unreadable: [],
    });
  });

  test('several documents, arrays, and items without a kind', () => {
    expect(kindsOf(`${dump(pod)}---\n${dump(pod)}${dump(pod)}`)).toEqual(['Pod', 'Pod', 'Pod']);
    expect(kindsOf(JSON.stringify([pod, pod], null, 2))).toEqual(['Pod', 'Pod']);
    expect(kindsOf(dump({ items: [{ metadata, spec: pod.spec }], kind: 'PodList' }))).toEqual([
      'Pod',
      'List',
    ]);
  });

  test('a manifest proves nothing, and a List that is cut short proves no absence', () => {
    expect(kindsOf(dump({ ...pod, metadata: { name: 'web' } }))).toEqual([]);
    const cut = JSON.stringify({ kind: 'List', items: [pod, pod] }, null, 2).slice(0, -40);
    expect(kindsOf(cut)).toEqual(['Pod']);
    expect(read(cut).unreadable[0][1]).toContain('cut short');
  });

  test.each([
    [`  a: ${'['.repeat(500)}`, 'deeper than the limit of 100'],
    [`  a: &a x\n  b: [${'*a, '.repeat(200)}]`, 'limit of 100 aliases'],
    ['  a: hunter2: "\n b: 1', 'not valid YAML'],
  ])('bad YAML is refused without being quoted (%#)', (rest, cause) => {
    const { unreadable } = read(`kind: Pod\nmetadata:\n${rest}`);
    expect(unreadable).toEqual([[expect.any(Number), expect.stringContaining(cause)]]);
    expect(unreadable[0][1]).not.toContain('hunter2');
  });

  test('a damaged record costs only its own line', () => {
    const record = JSON.stringify({ type: 'ADDED', object: pod });
    const { facts, unreadable } = read(
      `${record.slice(0, 26)}\n${record}\n${record.slice(0, 50)}\n${record}`,
    );
    expect(facts.map(({ line }) => line)).toEqual([2, 4]);
    expect(unreadable.map(([line]) => line)).toEqual([1, 3]);
  });
});

const LOGGED = `E0301 11:59:00.000000 1 operation_generator.go:1] MountVolume.SetUp failed for volume "${PV}" (UniqueName: "kubernetes.io/csi/d^h") pod "web" (UID: "0a1b2c3d-1111-2222-3333-444455550000") : no luck`;

describe('logs and prose', () => {
  const failure = { step: 'mount', outcome: 'failed', text: expect.stringContaining(PV) };
  test('a bare message', () => expect(factsOf(`It says ${FAILED}`)).toMatchObject([failure]));
  test('lines run together', () =>
    expect(factsOf(`${LOGGED} ${LOGGED}`)).toMatchObject([failure, failure]));
  test('a wrapped line', () =>
    expect(factsOf(LOGGED.match(/.{1,100}/g).join('\n'))).toMatchObject([failure]));
});

describe('the way that a paste was saved changes nothing', () => {
  const paste = `${DESCRIBED_POD}\n\n${dump(list, { noRefs: true, lineWidth: -1 })}\n${LOGGED}\nweb  1/1  Running  0  1h`;
  const meaning = (text) => factsOf(text).map(({ line, ...fact }) => fact);
  test.each([
    ['Windows', `\ufeff${paste.replaceAll('\n', '\r\n')}`],
    ['a title and a fence', `My notes\n\n\`\`\`text\n${paste}\n\`\`\``],
    ['CR alone', paste.replaceAll('\n', '\r')],
    ['quoted', eachLine(paste, (line) => `> > ${line}`)],
    ['indented', eachLine(paste, (line) => `    ${line}`)],
    ['coloured', eachLine(paste, (line) => `\u001b[31m${line}\u001b[0m`)],
    ['boxed', eachLine(paste, (line) => `│ ${line.padEnd(240)} │`)],
    ['non-breaking spaces', paste.replaceAll(' ', '\u00a0')],
    ['double spaced', paste.replaceAll('\n', '\n\n')],
  ])('%s', (_, saved) => {
    expect(meaning(saved)).toEqual(meaning(paste));
    expect(meaning(saved)).toHaveLength(7);
  });
});

describe('bad input', () => {
  const pieces = `${DESCRIBED_POD}\n${dump(list)}${JSON.stringify(list, null, 1)}\n${LOGGED}`.split(
    '\n',
  );

  test('shuffled and cut lines give valid facts or none', () => {
    const cut = fc
      .tuple(fc.constantFrom(...pieces), fc.nat(200))
      .map(([line, end]) => line.slice(0, end));
    const lines = fc.array(fc.oneof(cut, cut, fc.string({ unit: 'binary' })), {
      maxLength: 40,
      size: 'max',
    });
    fc.assert(
      fc.property(lines, (each) => {
        expect(JSON.stringify(read(each.join('\n')).unreadable)).not.toContain('hunter2');
      }),
      { seed: 4, numRuns: 300 },
    );
  });

  test.each([' ', '\t', '1m ', 'Warning Failed ', '"', '[', '`', '> ', 'a', '\\', '-'])(
    'a very long run of %j does not hide the next row',
    (unit) => {
      const text = `x${unit.repeat(300_000 / unit.length)}x\n\nweb  1/1  Running  0  1h`;
      expect(kindsOf(text)).toEqual(['Pod']);
    },
  );

  test('a line past the limit is refused', () => {
    expect(read('x'.repeat(5 * 1024 * 1024)).unreadable).toEqual([
      [1, expect.stringContaining('4 MiB')],
    ]);
  });
});
