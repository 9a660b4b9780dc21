// The table of ACLs in the docs, against Apache Kafka's own authorizer.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import kafkajs from 'kafkajs';
import { node, startFakeApiServer } from '../collector/fake-api-server.js';
import { ROOT, start, until } from '../pipeline/program.js';
import { type OwnBroker, startOwnBroker } from './broker.js';
import { type Deployment, deploy } from './deployment.js';
import { claim, HOUR_AGO, isReady, logOf, storageClass } from './kafka-support.js';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;

type Right = [resource: string, operation: string];

function documentedRights(command: string): Right[] {
  const page = readFileSync(join(ROOT, 'docs/kafka-security.md'), 'utf8');
  const rows = page.matchAll(new RegExp(`^\\| \`${command}\` \\| (.+) \\| (.+) \\|$`, 'gm'));
  return [...rows].flatMap(([, resource, operations]) =>
    operations.split(', ').map((operation) => [resource, operation]),
  );
}
const [SERVE, COLLECT] = ['serve', 'collect'].map(documentedRights);

const namesOf = (resource: string, { inputs, facts, findings, deadLetters, group }: Deployment) =>
  ({
    'Input topics': inputs,
    'Its topic': [inputs[0]],
    'Facts topic': [facts],
    'Findings topic': [findings],
    'Dead-letter topic': [deadLetters],
    '`GROUP.ingest`': [`${group}.ingest`],
    '`GROUP.monitor`': [`${group}.monitor`],
  })[resource];

let broker: OwnBroker;
beforeAll(async () => {
  broker = await startOwnBroker({
    listeners: { LOGIN: 'SASL_PLAINTEXT' },
    properties: {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      // The test's own clients, which use the listener without a login.
      'super.users': 'User:ANONYMOUS',
      'listener.name.login.sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.login.plain.sasl.jaas.config':
        'org.apache.kafka.common.security.plain.PlainLoginModule required user_volstate="secret";',
    },
  });
}, 300_000);
afterAll(() => broker?.stop());

/** Topics and groups of its own, on which volstate has just these rights. */
async function deployWith(rights: Right[], { hasTopics = true } = {}) {
  const deployment = await deploy(
    { ...broker, address: broker.nodes[0].addresses.LOGIN },
    {
      kafka: { sasl: { mechanism: 'plain', username: 'volstate', password: 'secret' } },
      time: { settle: '1s', lateness: '1s' },
    },
  );
  const acl = rights.flatMap(([resource, operation]) =>
    namesOf(resource, deployment).map((resourceName) => ({
      resourceType: AclResourceTypes[resource.includes('GROUP') ? 'GROUP' : 'TOPIC'],
      resourceName,
      resourcePatternType: ResourcePatternTypes.LITERAL,
      principal: 'User:volstate',
      host: '*',
      operation: AclOperationTypes[operation.toUpperCase()],
      permissionType: AclPermissionTypes.ALLOW,
    })),
  );
  await broker.withAdmin((admin) => admin.createAcls({ acl }));
  const { inputs, facts, findings, deadLetters } = deployment;
  if (hasTopics) await broker.createTopics([facts, findings, deadLetters]);
  // A record for each topic that `serve` writes to.
  broker.produce(inputs[0], ['{', storageClass(HOUR_AGO), claim('stuck', 'Pending', HOUR_AGO)], 0);
  return deployment;
}

const without = (rights: Right[], lacking: Right) =>
  rights.filter((right) => right.join() !== lacking.join());

/** With Describe left, the lack shows only when the right is used. */
const weakened = (rights: Right[], lacking: Right): Right[] => [
  ...without(rights, lacking),
  [lacking[0], 'Describe'],
];

const startServe = ({ flags }: Deployment) => start(['serve', '--port', '0', ...flags]);

async function startCollect({ flags, inputs }: Deployment) {
  const api = await startFakeApiServer();
  api.items.nodes = [node('node-a')];
  const given = ['--kafka', '--config'].flatMap((flag) => [flag, flags[flags.indexOf(flag) + 1]]);
  return start(['collect', '--kubeconfig', api.kubeconfig, '--topic', inputs[0], ...given]);
}

async function expectDenial(program: ReturnType<typeof start>, ...words: string[]) {
  await until(
    () => `the exit: ${program.output.stderr}`,
    () => program.child.exitCode !== null,
  );
  const { code, stderr } = await program.exited;
  for (const word of words) expect(stderr.split('\n').at(-2)).toContain(word);
  expect(code).toBe(2);
}

const CREATE: Right[] = ['Facts topic', 'Findings topic', 'Dead-letter topic'].map((topic) => [
  topic,
  'Create',
]);

test.each([
  ['', SERVE, true],
  [', and creates its topics with Create', [...SERVE, ...CREATE], false],
])('serve works with the documented rights%s', async (_name, rights, hasTopics) => {
  const deployment = await deployWith(rights, { hasTopics });
  const served = await deployment.start();
  await deployment.settle(served);
  expect(broker.consume(deployment.findings)).toHaveLength(1);
  expect(broker.consume(deployment.deadLetters)).toHaveLength(1);
  expect(await isReady(served)).toBe(true);
  expect((await served.stop()).code).toBe(0);
  expect(JSON.stringify(logOf(served))).not.toMatch(/authoriz|denied/i);
});

test('collect works with the documented rights', async () => {
  const deployment = await deployWith(COLLECT);
  const { output, stop } = await startCollect(deployment);
  await until(
    () => `the node's record: ${output.stderr}`,
    () => broker.consume(deployment.inputs[0]).some(({ value }) => value.includes('node-a')),
  );
  expect((await stop()).code).toBe(0);
});

function denialOf([resource, operation]: Right, deployment: Deployment) {
  const [name] = namesOf(resource, deployment);
  if (operation === 'Write') return [`cannot write to ${name}: Not authorized`];
  return [name, `Not authorized to access ${resource.includes('GROUP') ? 'group' : 'topics'}`];
}

test.each(SERVE)('%s without %s: serve ends, and names it', async (...right) => {
  const deployment = await deployWith(weakened(SERVE, right));
  await expectDenial(startServe(deployment), ...denialOf(right, deployment));
});

test.each(COLLECT)('%s without %s: collect ends, and names it', async (...right) => {
  const deployment = await deployWith(weakened(COLLECT, right));
  await expectDenial(await startCollect(deployment), ...denialOf(right, deployment));
});

test.each([
  ['Findings topic', 'Write'],
  ['`GROUP.monitor`', 'Read'],
])('%s without any right: serve ends, and names it', async (resource, operation) => {
  const deployment = await deployWith(without(SERVE, [resource, operation]));
  await expectDenial(startServe(deployment), namesOf(resource, deployment)[0]);
});

test('without Create, serve names the topics to create', async () => {
  const deployment = await deployWith(SERVE, { hasTopics: false });
  const { facts, findings, deadLetters } = deployment;
  await expectDenial(startServe(deployment), 'create these', facts, findings, deadLetters);
});
