import { expect, test } from '@jest/globals';
import { focusOn, formatVolumes } from '../../services/cli/check-kube.js';
import { parseObjectName } from '../../services/cli/object-name.js';
import { Fleet } from '../../services/monitor/index.js';
import { OPTIONAL, snapshot, startFakeApiServer } from '../collector/fake-api-server.js';
import { config, factsOf, newest, recording } from '../monitor/support.js';
import { volstate } from '../pipeline/program.js';

function focus(text, namespace?) {
  const records = ['stage-fails', 'healthy-image-pull-fails', 'detach-never-completes']
    .flatMap(recording)
    .sort((a, b) => a.observedAt.localeCompare(b.observedAt));
  const fleet = new Fleet(config);
  const findings = newest(factsOf(records).flatMap((fact) => fleet.apply(fact)));
  return focusOn(parseObjectName(text, namespace), fleet, findings);
}

test("a healthy pod's volumes are shown, without the findings of others", () => {
  const { volumes, findings } = focus('pod/web', 'app-34');
  expect(findings).toEqual([]);
  expect(formatVolumes(volumes)).toMatch(
    /^Volume pvc-\S+, claim app-34\/data: lifecycle\.bound, .*\n {2}on node node-a-34: controller\.attached, .*\n {2}in pod app-34\/web: lifecycle\.mounted\.steady, /,
  );
});

test('a claim is shown with its findings; without a namespace, every one of that name', () => {
  expect(focus('pvc/app-19/data').findings.map(({ rule }) => rule)).toEqual(['mount-stalled']);
  expect(focus('pvc/data').volumes).toHaveLength(3);
});

test('an object that is not there, or of a kind that is not taken, is an error', () => {
  expect(() => focus('pod/web', 'elsewhere')).toThrow(
    'pod/web was not found in namespace elsewhere',
  );
  expect(() => focus('node/a')).toThrow('node/a was not found');
  expect(() => focus('sts/web')).toThrow('no pod of statefulset/web was found in any namespace');
  expect(() => focus('service/a')).toThrow('expected KIND/NAME');
});

const STUCK_MOVE = ['attached-elsewhere', 'detach-stalled'];

test.each([
  ['node/node-a-11', 'app-11/data', STUCK_MOVE],
  ['no/node-b-11', 'app-11/data', STUCK_MOVE],
  ['nodes/node-a-34', 'app-34/data', []],
  ['pv/pvc-74e840e0-8fac-4527-a739-643cfaaa9abe', 'app-11/data', STUCK_MOVE],
  ['deployment.apps/web', 'app-11/data', STUCK_MOVE],
  ['deploy/app-11/web', 'app-11/data', STUCK_MOVE],
  ['namespace/app-19', 'app-19/data', ['mount-stalled']],
])('%s has the volume of %s, and its findings alone', (name, claim, rules) => {
  const { volumes, findings } = focus(name);
  expect(volumes.map(({ claim }) => claim)).toEqual([claim]);
  expect(findings.map(({ rule }) => rule).sort()).toEqual(rules);
});

test.each([
  [404, 'VolumeSnapshots, which the cluster does not serve', /^$/],
  [403, 'access to VolumeSnapshots', /^$/],
  [500, 'a complete list of VolumeSnapshots', /cannot list volumesnapshots: 500/],
])(
  'a cluster whose optional kinds answer %i passes, less one rule',
  async (status, needs, warning) => {
    const api = await startFakeApiServer();
    api.refuse = (plural) => OPTIONAL.includes(plural) && status;
    const { code, stdout, stderr } = await volstate(
      'check',
      '--kube',
      '--json',
      '--kubeconfig',
      api.kubeconfig,
    );
    expect(JSON.parse(stdout).notJudged).toEqual([{ rule: 'snapshot-stalled', needs }]);
    expect(stderr).toMatch(warning);
    expect(code).toBe(0);
  },
);

test('a stalled snapshot is found where only v1beta1 is served', async () => {
  const api = await startFakeApiServer();
  api.items.volumesnapshots = [snapshot('nightly')];
  api.refuse = (plural, _, version) =>
    plural.startsWith('volumesnapshot') && version !== 'v1beta1' && 404;
  const { code, stdout } = await volstate(
    'check',
    '--kube',
    '--json',
    '--kubeconfig',
    api.kubeconfig,
  );
  expect(JSON.parse(stdout)).toMatchObject({
    findings: [{ rule: 'snapshot-stalled' }],
    notJudged: [],
  });
  expect(code).toBe(1);
});
