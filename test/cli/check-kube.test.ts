import { expect, test } from '@jest/globals';
import { focusOn, formatVolumes, parseObjectName } from '../../services/cli/check-kube.js';
import { Fleet } from '../../services/monitor/index.js';
import { OPTIONAL, snapshot, startFakeApiServer } from '../collector/fake-api-server.js';
import { config, factsOf, newest, recording } from '../monitor/support.js';
import { volstate } from '../pipeline/program.js';

function focus(text, namespace?) {
  const records = ['stage-fails', 'healthy-image-pull-fails']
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
  expect(focus('pvc/data').volumes).toHaveLength(2);
});

test('an object that is not there, or not a pod or claim, is an error', () => {
  expect(() => focus('pod/web', 'elsewhere')).toThrow(
    'pod/web was not found in namespace elsewhere',
  );
  expect(() => focus('node/a')).toThrow('expected pod/NAME or pvc/NAME');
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
