import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { runbookOf } from '../../machines/rules/index.js';
import { aimedAt, describeObject, quote, taintOutOfService } from '../../machines/rules/steps.js';
import { ruleSchema } from '../../schemas/rules.js';
import { explainRule, rulesPage } from '../../services/diagnosis/explain.js';
import { factsOf, findingsOf, RECORDINGS, recording, restsOnHistory } from '../monitor/support.js';
import { volstate } from '../pipeline/program.js';
import { INSTANCE_A, running, scheduled } from '../scenarios/cluster.js';

const recorded = (name, rule) =>
  findingsOf(factsOf(recording(name))).find((finding) => finding.rule === rule);

function told(cluster, rule) {
  cluster.tenMinutesOn();
  return [...cluster.findings.values()].find((finding) => finding.rule === rule);
}

test.each(RECORDINGS)('%s is explained the same hours later, if nothing has changed', (name) => {
  const records = recording(name);
  const toldAfter = (minutes) => {
    const at = Date.parse(records.at(-1).observedAt) + minutes * 60_000;
    const later = { observedAt: new Date(at).toISOString(), type: 'BOOKMARK', object: {} };
    return findingsOf(factsOf([...records, later]))
      .filter((finding) => finding.status === 'open' && !restsOnHistory(finding))
      .map(({ rule, heldBy, cause, nextSteps }) => ({ rule, heldBy, cause, nextSteps }));
  };
  expect(toldAfter(180)).toEqual(expect.arrayContaining(toldAfter(0)));
});

test('a pod that was deleted long before the finding is not its holder', () => {
  const records = recording('detach-never-completes');
  const at = Date.parse(records.at(-1).observedAt) + 3_600_000;
  const later = { observedAt: new Date(at).toISOString(), type: 'BOOKMARK', object: {} };
  const timeouts = { 'attached-elsewhere': '30m', 'detach-stalled': '30m' };
  const { heldBy, cause } = findingsOf(factsOf([...records, later]), { timeouts }).find(
    ({ rule }) => rule === 'attached-elsewhere',
  );
  expect(heldBy).toEqual({ node: 'node-a-11', instance: null, pods: [] });
  expect(cause).toContain('The detach from node-a-11 keeps failing');
});

describe('what only the sequence shows', () => {
  test('which of two attached nodes should have let go', () => {
    expect(recorded('detach-fails-double-attach', 'double-attach').heldBy.node).toBe('node-a-30');
  });

  test('a rollout that waits on its own old pod', () => {
    const { cause, nextSteps } = recorded('rollout-waits-on-itself', 'attached-elsewhere');
    expect(cause).toMatch(
      /keeps app-38\/web-\S+ until its replacement is ready.*never clear by itself/,
    );
    expect(nextSteps[1]).toEqual({
      text: expect.stringContaining('stops the running pod now'),
      command: expect.stringMatching(
        /^kubectl patch deployment\/web --namespace=app-38 '--patch=.*Recreate/,
      ),
      risk: expect.stringMatching(/^Stops a workload/),
    });
  });

  test('a holder that only an Event names is looked at before anything is stopped', () => {
    const events = recording('rollout-waits-on-itself').filter(
      ({ object }) => object?.kind === 'Event',
    );
    const { heldBy, nextSteps } = findingsOf(factsOf(events)).find(
      ({ rule }) => rule === 'attached-elsewhere',
    );
    const [namespace, name] = heldBy.pods[0].split('/');
    expect(nextSteps[0]).toEqual({
      text: expect.stringContaining('If it is gone or Terminating, skip the other steps'),
      command: `kubectl get pod/${name} --namespace=${namespace} --output=yaml`,
      risk: null,
    });
  });

  test('a dead holder whose pod is gone, and when the forced detach will come', () => {
    const records = recording('node-dies-force-detach').filter(
      ({ observedAt }) => observedAt < '2026-12-25T07:55',
    );
    const later = { observedAt: '2026-12-25T07:54:00Z', type: 'BOOKMARK', object: {} };
    const { cause } = findingsOf(factsOf([...records, later])).find(
      ({ rule }) => rule === 'attached-elsewhere',
    );
    expect(cause).toContain('Node node-a-14 is not Ready');
    expect(cause).toContain('force a detach at about 2026-12-25T07:55:03Z');
  });

  test('a dead holder whose pod is still there, so that none will', () => {
    const { c, a, b, data, web } = running();
    a.ready('Unknown');
    web.delete();
    c.pod('next', data).on(b).multiAttach(data, web);
    const { cause, nextSteps } = told(c, 'attached-elsewhere');
    expect(cause).toContain('No forced detach will come while pod shop/web exists');
    expect(nextSteps.map(({ command, risk }) => [command, risk !== null])).toEqual([
      ['kubectl describe node/node-a', false],
      ['kubectl taint node node-a node.kubernetes.io/out-of-service=nodeshutdown:NoExecute', true],
      ['kubectl delete pod/web --namespace=shop --force --grace-period=0', true],
    ]);
  });

  test('a force-deleted pod on a Ready node, with the log to fetch', () => {
    const { cause, nextSteps } = recorded('force-deleted-unstage-fails', 'unmount-stalled');
    expect(cause).toMatch(/app-13\/web was force-deleted.*no forced detach will come/);
    expect(nextSteps[0].text).toContain('kubelet log of node-a-13');
  });

  test('a pod deleted before its mount', () => {
    const { c, a, data, web } = scheduled();
    data.attach(a);
    web.forceDelete();
    expect(told(c, 'unmount-stalled').cause).toContain(
      'deleted after the attach but before its mount',
    );
  });

  test('a second attach after a failed detach', () => {
    expect(recorded('detach-fails-double-attach', 'double-attach').cause).toContain(
      'The detach from node-a-30 has not succeeded',
    );
  });
});

test("a cloud instance in the driver's error is named as its node", () => {
  const { c, b, data } = scheduled();
  c.pod('next', data)
    .on(b)
    .attachFails(
      data,
      `VolumeInUse: vol-1 is already attached to an instance. The volume is currently attached to instance "${INSTANCE_A}"`,
    );
  expect(told(c, 'attached-elsewhere').heldBy).toMatchObject({
    node: 'node-a',
    instance: INSTANCE_A,
  });
});

test('a missing Secret is named, with its namespace', () => {
  const { cause, nextSteps } = recorded('missing-secret-then-deleted', 'mount-stalled');
  expect(cause).toMatch(/^Secret no-such-secret does not exist in the pod's namespace\./);
  expect(nextSteps[0].command).toBe('kubectl describe secret/no-such-secret --namespace=app-15');
});

test('every finding has a cause, and its risky steps come last', () => {
  const findings = RECORDINGS.flatMap((name) => findingsOf(factsOf(recording(name))));
  expect(findings.length).toBeGreaterThan(15);
  for (const { cause, nextSteps } of findings) {
    expect(cause).toMatch(/\w/);
    expect(nextSteps.map(({ risk }) => (risk ? 'r' : 's')).join('')).toMatch(/^s+r*$/);
  }
});

describe('names in commands', () => {
  test.each(["a'b", '$(touch x)', '`id`', 'a b;c', '*', '~', '#x', ''])(
    '%j stays one word',
    (name) => {
      expect(execFileSync('sh', ['-c', `printf %s ${quote(name)}`], { encoding: 'utf8' })).toBe(
        name,
      );
    },
  );

  test('cannot become a flag, and give no command if they cannot be typed', () => {
    expect(describeObject('', 'pod', '--all').command).toBe('kubectl describe pod/--all');
    expect(describeObject('', 'pod', 'web\u001b[2J').command).toBeNull();
    for (const name of ['--all', 'key-', 'a=b:NoExecute', undefined])
      expect(taintOutOfService(name).command).toBeNull();
  });
});

test("a failed detach is quoted with its own error, and the waiting node's is called that", () => {
  expect(recorded('detach-never-completes', 'attached-elsewhere').cause).toBe(
    'The detach from node-a-11 keeps failing. The error is: could not detach volume: the volume is stuck in state "detaching"',
  );
  const { c, b, data, web } = running();
  web.forceDelete();
  c.pod('next', data)
    .on(b)
    .attachFails(data, 'rpc error: desc = volume v is already attached to node node-a');
  expect(told(c, 'attached-elsewhere').cause).toMatch(
    /still reports the volume in use\. The waiting node is refused with: volume v is already attached/,
  );
});

test('a PV that is gone is not offered for a patch', () => {
  const { c, data } = running();
  data.pv.gone();
  expect(told(c, 'volume-lost').nextSteps.flatMap(({ command }) => command ?? [])).toEqual([]);
});

test('a claim that does not go is the object to look at, not its PV', () => {
  const { c, a, data, web } = running();
  web.leave();
  data.release(a);
  data.claim.terminating();
  expect(told(c, 'delete-stalled').nextSteps[0].command).toBe(
    'kubectl describe pvc/data --namespace=shop',
  );
});

test('no step tells the reader to stop, delete or scale something without a risk line', () => {
  const steps = ruleSchema.options.flatMap((rule) => runbookOf(rule).steps({}));
  const harmful = steps.filter(({ text }) =>
    /(?:^|[,.:] |\b(?:or|and|then) )(?:stop|delete|scale|reboot|detach the|restart (?!kubelet)|remove|move pods)/i.test(
      text,
    ),
  );
  expect(harmful.length).toBeGreaterThan(3);
  expect(harmful.filter(({ risk }) => risk === null)).toEqual([]);
});

describe('the cluster that a command is for', () => {
  const commands = (settings) =>
    findingsOf(factsOf(recording('force-deleted-unstage-fails')), settings)
      .concat(findingsOf(factsOf(recording('rollout-waits-on-itself')), settings))
      .flatMap(({ nextSteps }) => nextSteps.flatMap(({ command }) => command ?? []));

  test.each([
    { clusters: { default: { context: "ops' east" } } },
    { kube: { context: "ops' east" } },
    { kube: { context: 'in-the-pod' }, clusters: { default: { context: "ops' east" } } },
  ])('is named in each kubectl command with %j', (settings) => {
    const plain = commands({});
    expect(new Set(plain.map((each) => each.split(' ')[0]))).toEqual(
      new Set(['journalctl', 'kubectl']),
    );
    expect(commands(settings)).toEqual(
      plain.map((each) =>
        each.startsWith('kubectl') ? `${each} '--context=ops'\\'' east'` : each,
      ),
    );
  });

  test("is never another cluster's", () => {
    const others = {
      cluster: 'east',
      kube: { context: 'e' },
      clusters: { west: { context: 'w' } },
    };
    expect(commands(others)).toEqual(commands({}));
  });

  test('leaves no command if it cannot be typed', () => {
    expect(aimedAt({ context: 'a\nb' }, describeObject('', 'pod', 'web')).command).toBeNull();
  });
});

test('commands are made in steps.ts alone, whose exports the system test runs', () => {
  const makers = ['machines/rules', 'services/diagnosis'].flatMap((path) => {
    const folder = new URL(`../../${path}/`, import.meta.url);
    return readdirSync(folder, { recursive: true }).filter(
      (file) =>
        file.endsWith('.ts') &&
        /(?:^ *|[{,] )command: (?!null|string)|['"`]kubectl /m.test(
          readFileSync(new URL(file, folder), 'utf8'),
        ),
    );
  });
  expect(makers).toEqual(['steps.ts']);
});

describe('the runbook', () => {
  test('docs/rules.md is current; run `npm run docs`', () => {
    expect(readFileSync(new URL('../../docs/rules.md', import.meta.url), 'utf8')).toBe(rulesPage());
  });

  test('`explain` prints one rule, lists them all, and refuses an unknown one', async () => {
    expect((await volstate('explain', 'double-attach')).stdout).toBe(explainRule('double-attach'));
    expect((await volstate('explain')).stdout.trim().split('\n')).toHaveLength(
      ruleSchema.options.length,
    );
    expect(await volstate('explain', 'stuck')).toMatchObject({ code: 2, stdout: '' });
  });
});
