// The inspector of `serve --kube`, on a real API server that withholds rights.
import { afterAll, beforeAll, expect } from '@jest/globals';
import { KINDS } from '../../schemas/kinds/index.js';
import { scratch, serve } from '../pipeline/program.js';
import { browserTest, findingRows, headline } from './browser.js';
import { type ControlPlane, startControlPlane } from './control-plane.js';

const ALL_CLEAR = 'No volume is stuck';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
}, 900_000);
afterAll(() => plane?.stop());

/** The page of a monitor whose account may list and watch every kind but these. */
async function pageWithout(name: string, withheld: string[], { inOneNamespace = false } = {}) {
  const rules = Object.entries(KINDS)
    .filter(([kind]) => !withheld.includes(kind))
    .map(([, { resource }]) => ({
      apiGroups: [resource.group],
      resources: [resource.plural],
      verbs: ['list', 'watch'],
    }));
  const roles = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
  await plane.call('POST', roles, { metadata: { name }, rules });
  await plane.kubectl('create', 'serviceaccount', name);
  await plane.kubectl(
    ...['create', inOneNamespace ? 'rolebinding' : 'clusterrolebinding', name],
    ...[`--clusterrole=${name}`, `--serviceaccount=default:${name}`],
  );
  const kubeconfig = plane.kubeconfigFor((await plane.kubectl('create', 'token', name)).trim());
  const config = plane.file(
    'volstate.yaml',
    '{ kube: { heartbeatInterval: 1s }, time: { silence: 10s, lateness: 1s } }',
  );
  const { url } = await serve(
    ...['--kube', '--kubeconfig', kubeconfig, '--config', config],
    ...['--store', scratch('volstate.db')],
  );
  return new URL('/', url).href;
}

browserTest('with every right, an empty cluster gets the all-clear', async ({ open }) => {
  const page = await open(await pageWithout('whole', []));
  await page.getByText(ALL_CLEAR).waitFor();
});

browserTest('without some kinds it gives none, and names them and the rules', async ({ open }) => {
  const page = await open(await pageWithout('partial', ['VolumeAttachment', 'Node']));
  const notJudged = page.getByRole('region', { name: 'Not judged' });
  await notJudged.getByText(/are forbidden/).waitFor();
  await headline(page, 'No open findings in what could be checked');
  const said = await notJudged.innerText();
  for (const words of [/VolumeAttachments/, /Nodes/, /detach-stalled/, /list and watch/])
    expect(said).toMatch(words);
  expect(await page.getByText(ALL_CLEAR).count()).toBe(0);
});

browserTest('with rights in one namespace alone it says what it lacks', async ({ open }) => {
  const page = await open(await pageWithout('local', [], { inOneNamespace: true }));
  const notJudged = page.getByRole('region', { name: 'Not judged' });
  await notJudged.getByText(/Pods.* are forbidden/).waitFor();
  // Its one heartbeat must not pass for a healthy collector's.
  await findingRows(page).getByText('source-silent').waitFor();
  await notJudged.getByText(/Pods.* are forbidden/).waitFor();
  expect(await page.getByText(ALL_CLEAR).count()).toBe(0);
});
