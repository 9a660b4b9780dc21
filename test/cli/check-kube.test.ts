import { expect, test } from '@jest/globals';
import { focusOn, formatVolumes, parseObjectName } from '../../services/cli/check-kube.js';
import { Fleet } from '../../services/monitor/index.js';
import { config, factsOf, newest, recording } from '../monitor/support.js';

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
